// The tests that changed files affect, for the runners that can work that out by themselves.

import { dirname, join } from 'node:path/posix';
import { foldersOf } from '../../repo/git/objects.ts';
import { shellQuote } from '../../text.ts';
import { unquoted } from './shell.ts';
import { parseArgs, type ReadFile, type TestRunner, unique } from './test-runner.ts';

/** `args` are those for the whole gate, as a narrow run would give them. `changed` are relative to its folder. */
type Call = { launch: string[]; args: string[]; changed: string[]; read: ReadFile };
type Affected = (call: Call) => string[] | null | Promise<string[] | null>;

const absolute = (paths: string[]) => paths.map((path) => `"$PWD"/${shellQuote(path)}`);
/** A filter of the gate's own cannot go with a list of source files. */
const hasFilter = ([first = '-']: string[]) => !first.startsWith('-');

const vitest: Affected = ({ launch, args, changed }) => {
  const options = args.filter((word, at) => at > 0 || word !== 'run');
  const program = launch.at(-1) === 'run' ? launch.slice(0, -1) : launch;
  if (hasFilter(options)) return null;
  return [...program, 'related', ...absolute(changed), '--run', '--passWithNoTests', ...options];
};

const jest: Affected = ({ launch, args, changed }) =>
  hasFilter(args) || args.some((word) => word.startsWith('--testPathPattern'))
    ? null
    : [...launch, ...args, '--passWithNoTests', '--findRelatedTests', ...absolute(changed)];

/** One line for each package and each of its dependencies, itself included. A test's package is named "x.test". */
const GO_EDGES = `'{{$p := .ImportPath}}{{$p}} {{$p}}{{range .Deps}}{{"\\n"}}{{$p}} {{.}}{{end}}'`;
const GO_USERS = `'index(changed, " " $2 " ") { sub(/\\.test$/, "", $1); print $1 }'`;

/** The changed packages, and those that import them. A file that is not Go belongs to the package above it. */
const go: Affected = async ({ launch, args, changed, read }) => {
  const [, module] = /^module\s+"?([^\s"]+)/m.exec((await read('go.mod')) ?? '') ?? [];
  const patterns = args.filter((word) => /^\.(\/|$)/.test(unquoted(word)));
  if (!module || !patterns.some((word) => word.includes('...'))) return null;
  const folders = changed.flatMap((path) => {
    if (path.endsWith('.go') || /^go\.(mod|sum)$/.test(path)) return [dirname(path)];
    return foldersOf(path);
  });
  const packages = shellQuote(` ${unique(folders.map((folder) => join(module, folder))).join(' ')} `);
  const tags = parseArgs(args, /^--?tags$/).values(/^--?tags$/);
  const flags = [
    '-e',
    '-test',
    ...tags.map((tag) => `-tags=${shellQuote(tag)}`),
    '-f',
    GO_EDGES,
    ...patterns,
  ];
  const list = `go list ${flags.join(' ')} | awk -v changed=${packages} ${GO_USERS} | sort -u`;
  const options = args.filter((word) => !patterns.includes(word) && !word.startsWith('-run='));
  return [`( packages=$(${list}); [ -z "$packages" ] ||`, ...launch, ...options, '$packages )'];
};

/** The changed members of a workspace. */
const cargo: Affected = async ({ launch, args, changed, read }) => {
  const isAll = (word: string) => /^--(workspace|all)$/.test(word);
  if (!args.some(isAll) || args.some((word) => /^(-p|--(exclude|package))/.test(word))) return null;
  const crateOf = async (path: string) => {
    for (const folder of ['.', ...foldersOf(path)].reverse()) {
      const manifest = (await read(join(folder, 'Cargo.toml'))) ?? '';
      const [, name] = /^\[package\][\s\S]*?^name\s*=\s*["']([\w-]+)/m.exec(manifest) ?? [];
      if (name) return [name];
    }
    return [];
  };
  const code = changed.filter((path) => /\.rs$/.test(path) && !/(^|\/)(fixtures|fuzz|testdata)\//.test(path));
  const crates = unique((await Promise.all(code.map(crateOf))).flat());
  if (crates.length === 0) return null;
  return [...launch, ...crates.flatMap((name) => ['-p', name]), ...args.filter((word) => !isAll(word))];
};

const BY_RUNNER = Object.entries({ vitest, jest, 'go test': go, 'cargo test': cargo });

/** Null where the runner has no such means, or the gate's arguments rule them out. */
export async function affectedCommand(runner: TestRunner, call: Call): Promise<string | null> {
  const [, affected] = BY_RUNNER.find(([name]) => runner.call.test(name)) ?? [];
  if (!affected || call.changed.length === 0) return null;
  // Any case will do for Go, which keeps the gate's packages only if it is given one.
  const cases = affected === go ? ['any'] : [];
  const whole = await runner.narrow({ args: call.args, files: [], cases, read: call.read, named: true });
  const [args] = whole?.runs ?? [];
  return (args && (await affected({ ...call, args }))?.join(' ')) ?? null;
}
