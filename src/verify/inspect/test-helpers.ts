import { listFiles } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { readEdits, without } from './edits.ts';
import { type Call, outline, type Unit } from './syntax/outline.ts';
import { languageOf } from './syntax/tree.ts';
import type { Pair, Placed } from './test-changes.ts';

const SUPPORT = /test(ing|util|helper|lib|kit|support)|test[_-]|(^|\/)(assert|matcher)\w*[./]/i;
const DEFINITION =
  /\b(?:def|function|func|const|let|var|define|void|int|bool|auto)(?: \([^)\n]*\))? +\*?(\w+)|\b(\w+) ?[:=]+ ?(?:async|function|func|\()|^[ \t]*(?:async |static )*(\w+)\(.*\{$/gm;
const DEEPEST_HELPER = 4;

const namesIn = (calls: Call[]) => calls.flatMap(({ name, handed }) => [name, ...handed]);

/** Those of `helpers` that assert, themselves or through one another. */
function asserting(helpers: Unit[], known: Set<string>): Set<string> {
  const names = new Set(known);
  for (let size = -1; size !== names.size; ) {
    size = names.size;
    for (const { name, assertions, calls } of helpers) {
      if (assertions.length > 0 || namesIn(calls).some((callee) => names.has(callee))) names.add(name);
    }
  }
  return names;
}

/** The helpers called `wanted`, and those that they call, from wherever a commit keeps its test code. */
async function findHelpers(
  repo: Repository,
  commit: string,
  wanted: Set<string>,
  searched: (path: string) => boolean,
): Promise<Unit[]> {
  const files = (await listFiles(repo, commit)).filter(({ path }) => searched(path));
  const read = (some: typeof files) =>
    readEdits(
      repo,
      some.map((file) => ({
        ...file,
        oldPath: file.path,
        status: 'added',
        oldBlob: '',
        oldMode: '',
        mode: '',
      })),
    );
  const defined = new Map<string, string[]>();
  for await (const { path, after } of read(files)) {
    defined.set(path, [
      ...new Set([...after.matchAll(DEFINITION)].map((match) => match[1] ?? match[2] ?? match[3] ?? '')),
    ]);
  }
  const helpers: Unit[] = [];
  let names = wanted;
  for (let depth = 0; depth < DEEPEST_HELPER; depth++) {
    for await (const { path, after } of read(
      files.filter(({ path }) => defined.get(path)?.some((name) => names.has(name))),
    )) {
      defined.delete(path);
      const file = await outline(path, after);
      const units = (await file?.units(new Set(file.signatures))) ?? [];
      helpers.push(...units.filter(({ is }) => is === 'helper'));
    }
    names = new Set(namesIn(helpers.filter(({ name }) => names.has(name)).flatMap(({ calls }) => calls)));
  }
  return helpers;
}

/** The calls of a unit that assert through a helper. */
export type Delegation = (unit: Placed) => Call[];

/** Other files are read only for the calls that decide something: in a test with no assertion, or in place of one. */
export async function findDelegation(
  repo: Repository,
  commit: string,
  pairs: Pair[],
  isTest: (path: string) => boolean,
): Promise<Delegation> {
  const delegation = (foreign: Set<string>): Delegation => {
    const known = new Map<Unit[], Set<string>>();
    const assertingAmong = (units: Unit[]) => {
      const helpers = units.filter(({ is }) => is === 'helper');
      const own = new Set(helpers.map(({ name }) => name));
      return asserting(helpers, new Set([...foreign].filter((name) => !own.has(name))));
    };
    return ({ calls, neighbours }) => {
      const names = known.get(neighbours) ?? assertingAmong(neighbours);
      known.set(neighbours, names);
      return calls.filter((call) => namesIn([call]).some((name) => names.has(name)));
    };
  };
  const local = delegation(new Set());
  const open = pairs.flatMap(({ was, is }) => {
    if (was?.body === is?.body) return [];
    const assertsLess = is && is.assertions.length < (was?.assertions.length ?? Number(is.is !== 'helper'));
    if (assertsLess && local(is).length === 0)
      return [{ ...is, calls: [...is.calls, ...(was?.calls ?? [])] }];
    return was && is && is.calls.length < was.calls.length
      ? [{ ...was, calls: without(was.calls, is.calls, ({ key }) => key) }]
      : [];
  });
  const nearby = [...new Set(open.map(({ file }) => file))].flatMap(
    (file) => file.is?.filter(({ is }) => is === 'helper') ?? [],
  );
  const wanted = new Set([...open, ...nearby].flatMap(({ calls }) => namesIn(calls)));
  if (wanted.size === 0) return local;
  const languages = new Set(open.map(({ file }) => languageOf(file.edit.path)));
  const searched = (path: string) => languages.has(languageOf(path)) && (isTest(path) || SUPPORT.test(path));
  return delegation(asserting(await findHelpers(repo, commit, wanted, searched), new Set()));
}
