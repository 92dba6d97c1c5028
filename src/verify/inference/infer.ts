// With no settings and no discovery, set-up and the gates are inferred from the repository's manifests.

import { basename, dirname, relative } from 'node:path/posix';
import { findOnPath } from '../../home/tools.ts';
import type { Gates } from '../../loop/schema/settings.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { listFiles, listPaths, readTextBlobs } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import { shellQuote } from '../../text.ts';
import { COMPILED_ECOSYSTEMS } from './compiled.ts';
import { node } from './node.ts';
import type { Ecosystem, Project } from './project.ts';
import { isPythonTest, python } from './python.ts';

const ECOSYSTEMS = [node, python, ...COMPILED_ECOSYSTEMS];
const READ = new Set([...ECOSYSTEMS.flatMap(({ manifests }) => manifests), 'CMakePresets.json', 'Makefile']);
const LARGEST_MANIFEST = 1_000_000;
const MOST_PROJECTS = 8;
const NOT_THE_PRODUCT =
  /(^|\/)(\.[^/]*|docs?|examples?|samples?|demos?|tests?|testdata|fixtures|bench\w*|vendor|third_party|node_modules)(\/|$)/i;

export type InferenceOptions = {
  hasSetup: boolean;
  /** Where the loop was started, relative to the root. */
  folder?: string | undefined;
  canRun?(program: string): boolean;
};

/** `files` has every path of the repository, and the text of its manifests. */
export function inferChecks(files: Map<string, string>, options: InferenceOptions): Checks {
  const { folder: started = '', hasSetup, canRun = (program) => findOnPath(program) !== null } = options;
  const all = [...files.keys()];

  function projectAt(folder: string): Project {
    const prefix = folder && `${folder}/`;
    const paths = all.flatMap((path) => (path.startsWith(prefix) ? [path.slice(prefix.length)] : []));
    const text = (path: string) => files.get(prefix + path) ?? '';
    return { paths, text, has: (path) => files.has(prefix + path), canRun, hasSetup };
  }
  const isProject = (folder: string, { manifests }: Ecosystem) =>
    manifests.some((name) => files.has(folder ? `${folder}/${name}` : name));

  /** The checks of each project in `folders`, except one that a project above it covers, as a workspace does its members. */
  const checksIn = (folders: string[]) =>
    ECOSYSTEMS.flatMap((ecosystem) => {
      const projects = folders.filter((folder) => isProject(folder, ecosystem));
      const covers = (outer: string, folder: string) =>
        ancestorsOf(folder).slice(0, -1).includes(outer) &&
        (ecosystem.covers?.(projectAt(outer), relative(outer, folder)) ?? true);
      return projects
        .filter((folder) => !projects.some((outer) => covers(outer, folder)))
        .flatMap((folder) => within(folder, ecosystem.checks(projectAt(folder))));
    });

  const hasTests = (found: Checks[]) =>
    found.some(({ gates }) => Object.keys(gates).some((name) => /\btest$/.test(name)));
  const byMake = () =>
    ancestorsOf(started).flatMap((folder) => {
      const makefile = projectAt(folder).text('Makefile');
      const target = ['test', 'check'].find((name) => new RegExp(`^${name}\\s*:`, 'm').test(makefile));
      return within(folder, target ? { setup: null, gates: { test: `make ${target}` } } : null);
    });
  let found = checksIn(ancestorsOf(started));
  if (!hasTests(found)) found = [...found, ...byMake().slice(-1)];
  if (!hasTests(found)) {
    // A repository whose projects lie side by side, such as web/ and api/.
    const below = all.filter((path) => READ.has(basename(path))).map(dirname);
    const isNear = (folder: string) => /^[^/.][^/]*(\/[^/]+)?$/.test(relative(started, folder));
    const near = [...new Set(below)].filter(
      (folder) => isNear(folder) && !NOT_THE_PRODUCT.test(relative(started, folder)),
    );
    const more = checksIn([...ancestorsOf(started), ...near]);
    if (hasTests(more) && more.length <= MOST_PROJECTS) found = more;
  }
  return combined(found);
}

/** From the root, which is "", down to the folder itself. */
function ancestorsOf(folder: string): string[] {
  const parts = folder.split('/').filter((part) => part !== '' && part !== '.');
  return ['', ...parts.map((_, at) => parts.slice(0, at + 1).join('/'))];
}

/** The same commands, run from the root. */
function within(folder: string, checks: Checks | null): Checks[] {
  if (!checks || folder === '') return checks ? [checks] : [];
  const enter = `cd ${shellQuote(folder.startsWith('-') ? `./${folder}` : folder)}`;
  const label = folder
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .slice(-40)
    .replace(/^-/, '');
  const gates = Object.entries(checks.gates).map(([name, command]) => [
    `${label} ${name}`.trim(),
    `${enter} && ${command}`,
  ]);
  return [{ setup: checks.setup && `(${enter} && ${checks.setup})`, gates: Object.fromEntries(gates) }];
}

function combined(found: Checks[]): Checks {
  const gates: Gates = {};
  for (const [name, command] of found.flatMap((checks) => Object.entries(checks.gates)))
    gates[name in gates ? `${name} ${Object.keys(gates).length + 1}` : name] = command;
  return { setup: found.flatMap((checks) => checks.setup ?? []).join(' && ') || null, gates };
}

export async function checksAt(repo: Repository, commit: string, options: InferenceOptions): Promise<Checks> {
  const files = await listFiles(repo, commit);
  const manifests = files.flatMap(({ path, blob }) => (READ.has(basename(path)) ? [blob] : []));
  const texts = await readTextBlobs(repo, manifests, LARGEST_MANIFEST);
  return inferChecks(new Map(files.map(({ path, blob }) => [path, texts.get(blob) ?? ''])), options);
}

/** For tests with no manifest beside them. Null if there are none that a runner is known for. */
export async function checksOfBareTests(repo: Repository, tree: string, hasSetup: boolean) {
  const paths = await listPaths(repo, tree);
  if (paths.some((path) => /(^|\/)test\/.*\.[cm]?js$|[._-]test\.[cm]?js$/.test(path))) {
    // From Node 23 on, the default reporter gives no names that can be read.
    return { setup: null, gates: { test: 'node --test --test-reporter=tap' } };
  }
  return paths.some(isPythonTest) ? inferChecks(new Map([['pytest.ini', '']]), { hasSetup }) : null;
}
