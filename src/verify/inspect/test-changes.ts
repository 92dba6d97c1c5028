import { difference, grouped } from '../../lists.ts';
import { type IsTest, isTestCode } from '../project/test-files.ts';
import { outline, type Unit, wordsOf } from '../syntax/outline.ts';
import { languageOf } from '../syntax/tree.ts';
import type { Edit } from './edits.ts';

/** A changed test file with its units, before and after. Both are null if it is too long, or has no parser. */
export type TestFile = { edit: Edit; was: Unit[] | null; is: Unit[] | null };

export type UnitInFile = Unit & { file: TestFile; neighbours: Unit[] };

/** A unit before and after the change. It is new if `was` is missing, and gone if `is` is. */
export type Pair = { was?: UnitInFile; is?: UnitInFile };

export async function readTestFile(edit: Edit, isTest: IsTest): Promise<TestFile> {
  // A file that becomes a test, or ceases to be one, has no tests on its other side.
  const read = (path: string, text: string, other: string) =>
    isTestCode(path, isTest) && languageOf(path) ? outline(path, text) : outline(other, '');
  const was = await read(edit.oldPath, edit.before, edit.path);
  const is = await read(edit.path, edit.after, edit.oldPath);
  if (!was || !is) return { edit, was: null, is: null };
  const { added, removed } = difference(was.signatures, is.signatures);
  const touched = new Set([...added, ...removed]);
  const untouched = new Set(was.signatures.filter((signature) => !touched.has(signature)));
  return { edit, was: await was.units(untouched), is: await is.units(untouched) };
}

export const bareName = ({ name }: Unit): string => name.replace(/^.* > /s, '');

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
export function pairUnits(files: TestFile[]): Pair[] {
  const placed = (side: 'was' | 'is') =>
    files.flatMap((file) => file[side]?.map((unit, _, neighbours) => ({ ...unit, file, neighbours })) ?? []);
  const [olds, news] = [new Set(placed('was')), new Set(placed('is'))];
  const pairs: Pair[] = [];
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
export function addedCode({ added }: Edit): string[] {
  return added
    .map(({ text }) => text)
    .filter((text) => wordsOf(text).length > 0 && !/^\s*(\/\/|\/?\*|# )/.test(text));
}
