// Finds the helper functions that assert, so that a test which calls one counts as asserting.
import { without } from '../../lists.ts';
import { listFiles } from '../../repo/diff.ts';
import { type Call, outline, type Unit } from '../syntax/outline.ts';
import { languageOf } from '../syntax/tree.ts';
import { readTexts } from './edits.ts';
import type { Change } from './scan.ts';
import type { Pair, TestFile, UnitInFile } from './test-changes.ts';

const SUPPORT = /test(ing|util|helper|lib|kit|support)|test[_-]|(^|\/)(assert|matcher)\w*[./]/i;
const DEFINITION =
  /\b(?:def|function|func|const|let|var|define|void|int|bool|auto)(?: \([^)\n]*\))? +\*?(\w+)|\b(\w+) ?[:=]+ ?(?:async|function|func|\()|^[ \t]*(?:async |static )*(\w+)\(.*\{$/gm;
const DEEPEST_HELPER = 4;

const helpersAmong = (units: Unit[]) => units.filter(({ is }) => is === 'helper');
const namesIn = (calls: Call[]) => calls.flatMap(({ name, handed }) => [name, ...handed]);

/** Those of `helpers` that assert, themselves or through one another. */
function asserting(helpers: Unit[], known: string[]): Set<string> {
  const names = new Set(known);
  for (let size = -1; size !== names.size; ) {
    size = names.size;
    for (const { name, assertions, calls } of helpers) {
      if (assertions.length > 0 || namesIn(calls).some((callee) => names.has(callee))) names.add(name);
    }
  }
  return names;
}

/** The helpers called `wanted`, and those that they call, from all the test code in the languages of `near`. */
async function findHelpers({ repo, commit, isTest }: Change, wanted: Set<string>, near: TestFile[]) {
  const languages = new Set(near.map(({ edit }) => languageOf(edit.path)));
  const files = (await listFiles(repo, commit)).filter(
    ({ path }) => languages.has(languageOf(path)) && (isTest(path) || SUPPORT.test(path)),
  );
  const defined = new Map<string, string[]>();
  for await (const { path, text } of readTexts(repo, files)) {
    const names = [...text.matchAll(DEFINITION)].map((match) => match[1] ?? match[2] ?? match[3] ?? '');
    defined.set(path, [...new Set(names)]);
  }
  const helpers: Unit[] = [];
  let names = wanted;
  for (let depth = 0; depth < DEEPEST_HELPER; depth++) {
    const definers = files.filter(({ path }) => defined.get(path)?.some((name) => names.has(name)));
    for await (const { path, text } of readTexts(repo, definers)) {
      defined.delete(path);
      const file = await outline(path, text);
      helpers.push(...helpersAmong((await file?.units(new Set(file.signatures))) ?? []));
    }
    names = new Set(namesIn(helpers.filter(({ name }) => names.has(name)).flatMap(({ calls }) => calls)));
  }
  return helpers;
}

/** The calls of a unit that assert through a helper. */
export type Delegation = (unit: UnitInFile) => Call[];

/** `foreign` names the helpers in other files that assert. A file's own helper of the same name hides one. */
function delegation(foreign: string[]): Delegation {
  const known = new Map<Unit[], Set<string>>();
  const assertingAmong = (helpers: Unit[]) => {
    const own = helpers.map(({ name }) => name);
    return asserting(helpers, without(foreign, own));
  };
  return ({ calls, neighbours }) => {
    const names = known.get(neighbours) ?? assertingAmong(helpersAmong(neighbours));
    known.set(neighbours, names);
    return calls.filter((call) => namesIn([call]).some((name) => names.has(name)));
  };
}

/** Reads other files only for the calls that matter: those in a test with no assertion, or that replace an assertion. */
export async function findDelegation(change: Change, pairs: Pair[]): Promise<Delegation> {
  const local = delegation([]);
  const open = pairs.flatMap(({ was, is }) => {
    if (!is || was?.body === is.body) return [];
    const assertsLess = is.assertions.length < (was?.assertions.length ?? Number(is.is !== 'helper'));
    if (assertsLess && local(is).length === 0) return { ...is, calls: [...is.calls, ...(was?.calls ?? [])] };
    if (!was || is.calls.length >= was.calls.length) return [];
    return { ...was, calls: without(was.calls, is.calls, ({ key }) => key) };
  });
  const files = [...new Set(open.map(({ file }) => file))];
  const nearby = files.flatMap((file) => helpersAmong(file.is ?? []));
  const wanted = new Set([...open, ...nearby].flatMap(({ calls }) => namesIn(calls)));
  if (wanted.size === 0) return local;
  return delegation([...asserting(await findHelpers(change, wanted, files), [])]);
}
