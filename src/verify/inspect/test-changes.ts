// Follows the tests and helpers of a change, and finds which helpers assert.

import { difference, grouped, without } from '../../lists.ts';
import { listFiles } from '../../repo/files.ts';
import { type FileEdit, readTexts } from '../diff/edits.ts';
import { type IsTest, isTestCode } from '../project/test-files.ts';
import { definedNames, languageOf } from '../syntax/languages.ts';
import { type CallSite, parseTestUnits, type TestUnit, wordsOf } from '../syntax/test-units.ts';
import { mayHoldInlineTests } from './inline-tests.ts';
import type { InspectedChange } from './inspection.ts';

/** A changed test file with its units, before and after. Both are null if it is too long, or has no parser. */
export type TestFile = { edit: FileEdit; was: TestUnit[] | null; is: TestUnit[] | null };

export type UnitInFile = TestUnit & { file: TestFile; neighbours: TestUnit[] };

/** A unit before and after the change. It is new if `was` is missing, and gone if `is` is. */
export type UnitPair = { was?: UnitInFile; is?: UnitInFile };

export async function readTestFile(edit: FileEdit, isTest: IsTest): Promise<TestFile> {
  // A file that becomes a test, or ceases to be one, has no tests on its other side.
  const read = (path: string, text: string, other: string) => {
    if (mayHoldInlineTests(path, isTest)) return parseTestUnits(path, text, false);
    return isTestCode(path, isTest) && languageOf(path)
      ? parseTestUnits(path, text)
      : parseTestUnits(other, '');
  };
  const was = await read(edit.oldPath, edit.before, edit.path);
  const is = await read(edit.path, edit.after, edit.oldPath);
  if (!was || !is) return { edit, was: null, is: null };
  const { added, removed } = difference(was.signatures, is.signatures);
  const touched = new Set([...added, ...removed]);
  const untouched = new Set(was.signatures.filter((signature) => !touched.has(signature)));
  return { edit, was: await was.units(untouched), is: await is.units(untouched) };
}

export const bareName = ({ name }: TestUnit): string => name.replace(/^.* > /s, '');

/** Ways to match an old unit with a new one, from the most reliable to the least. */
const IDENTITIES: ((unit: UnitInFile) => string | null)[] = [
  (unit) => `${unit.file.edit.path}\0${unit.name}\0${unit.body}`,
  (unit) => `${bareName(unit)}\0${unit.body}`,
  (unit) => `${unit.file.edit.path}\0${unit.name}`,
  (unit) => unit.body,
  (unit) => (unit.is === 'rest' ? null : unit.name),
  (unit) => (unit.is === 'rest' ? null : `${unit.file.edit.path}\0${bareName(unit)}`),
];

/** Follows each test and helper through moves and renames, across all the files of a change. */
export function pairUnits(files: TestFile[]): UnitPair[] {
  const placed = (side: 'was' | 'is') =>
    files.flatMap((file) => file[side]?.map((unit, _, neighbours) => ({ ...unit, file, neighbours })) ?? []);
  const [olds, news] = [new Set(placed('was')), new Set(placed('is'))];
  const pairs: UnitPair[] = [];
  for (const identity of IDENTITIES) {
    const keyOf = (unit: UnitInFile) => identity(unit)?.concat(unit.is);
    const waiting = grouped([...news].reverse(), keyOf);
    for (const was of olds) {
      const is = keyOf(was) && waiting.get(keyOf(was))?.pop();
      if (!is) continue;
      pairs.push({ was, is });
      olds.delete(was);
      news.delete(is);
    }
  }
  return [...pairs, ...[...olds].map((was) => ({ was })), ...[...news].map((is) => ({ is }))];
}

/** The lines that an edit adds, without those that only comment code out. */
export function addedCode({ added }: FileEdit): string[] {
  const texts = added.map(({ text }) => text);
  return texts.filter((text) => wordsOf(text).length > 0 && !/^\s*(\/\/|\/?\*|# )/.test(text));
}

const SUPPORT = /test(ing|util|helper|lib|kit|support)|test[_-]|(^|\/)(assert|matcher)\w*[./]/i;
const DEEPEST_HELPER = 4;

const helpersAmong = (units: TestUnit[]) => units.filter(({ is }) => is === 'helper');
const namesIn = (calls: CallSite[]) => calls.flatMap(({ name, handed }) => [name, ...handed]);

/** Those of `helpers` that assert, themselves or through one another. */
function asserting(helpers: TestUnit[], known: string[]): Set<string> {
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
async function findHelpers({ repo, commit, isTest }: InspectedChange, wanted: Set<string>, near: TestFile[]) {
  const languages = new Set(near.map(({ edit }) => languageOf(edit.path)));
  const inLanguages = (await listFiles(repo, commit)).filter(({ path }) => languages.has(languageOf(path)));
  const files = inLanguages.filter(
    ({ path }) => isTest(path) || SUPPORT.test(path) || mayHoldInlineTests(path, isTest),
  );
  const defined = new Map<string, string[]>();
  for await (const { path, text } of readTexts(repo, files)) defined.set(path, definedNames(path, text));
  const helpers: TestUnit[] = [];
  let names = wanted;
  for (let depth = 0; depth < DEEPEST_HELPER; depth++) {
    const definers = files.filter(({ path }) => defined.get(path)?.some((name) => names.has(name)));
    for await (const { path, text } of readTexts(repo, definers)) {
      defined.delete(path);
      const file = await parseTestUnits(path, text, isTest(path) || SUPPORT.test(path));
      helpers.push(...helpersAmong((await file?.units(new Set(file.signatures))) ?? []));
    }
    names = new Set(namesIn(helpers.filter(({ name }) => names.has(name)).flatMap(({ calls }) => calls)));
  }
  return helpers;
}

/** The calls of a unit that assert through a helper. A test that makes one counts as asserting. */
export type Delegation = (unit: UnitInFile) => CallSite[];

/** `foreign` names the helpers in other files that assert. A file's own helper of the same name hides one. */
function delegation(foreign: string[]): Delegation {
  const known = new Map<TestUnit[], Set<string>>();
  const assertingAmong = (helpers: TestUnit[]) => {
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
export async function findDelegation(change: InspectedChange, pairs: UnitPair[]): Promise<Delegation> {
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
