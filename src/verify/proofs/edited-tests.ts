// Which tests a change adds, and which existing ones it changes, for the owner's review. A file that only gains tests,
// and the imports that they need, changes none.
import { difference, without } from '../../lists.ts';
import type { EditedTest, TestPlace } from '../../loop/schema/texts.ts';
import { type FileEdit, type NumberedLine, readEdits } from '../diff/edits.ts';
import { quote, showEdit, showLines } from '../inspect/evidence.ts';
import { pairUnits, readTestFile, type TestFile, type UnitPair } from '../inspect/test-changes.ts';
import { isTestCode } from '../project/test-files.ts';
import { type TestUnit, wordsOf } from '../syntax/test-units.ts';
import type { ProofContext } from './context.ts';

const MOST_KEPT = 100;

/** An entry gains a comma when another is added after it. */
const lineKey = ({ text }: NumberedLine) => text.trim().replace(/,$/, '');

function linesOf({ lines: [first, last] }: TestUnit, text: string): NumberedLine[] {
  const lines = text.split('\n').slice(first - 1, last);
  return lines.map((text, index) => ({ number: first + index, text }));
}

function placeOf({ edit }: TestFile, { name, lines }: TestUnit): TestPlace {
  return { path: edit.path, line: lines[0], name: quote(name.replace(/\s+/g, ' ')) };
}

/** `new` also stands for a test that keeps all that it had, and checks more. */
function classify({ was, is }: UnitPair): { new?: TestPlace; edited?: Omit<EditedTest, 'permitted'> } {
  if (!was) return is?.is === 'test' ? { new: placeOf(is.file, is) } : {};
  const before = linesOf(was, was.file.edit.before);
  if (!is) {
    const place = { ...placeOf(was.file, was), path: was.file.edit.oldPath };
    return { edited: { ...place, oldPath: place.path, removed: true, lines: showLines(before, []) } };
  }
  const values = difference(was.values, is.values);
  const isSame = was.body === is.body && was.skip === is.skip;
  if (isSame) return values.added.length > 0 ? { new: placeOf(is.file, is) } : {};

  const { added, removed } = difference(before, linesOf(is, is.file.edit.after), lineKey);
  const checks = difference(was.assertions, is.assertions, ({ key }) => key);
  const keepsAll = removed.length + checks.removed.length === 0 && was.skip === is.skip;
  if (is.is === 'test' && keepsAll && checks.added.length + values.added.length > 0)
    return { new: placeOf(is.file, is) };
  const place = { ...placeOf(is.file, is), line: added[0]?.number ?? is.lines[0] };
  const lines = showLines(removed, added) || showEdit(is.file.edit);
  const keepsAssertions =
    was.assertions.length > 0 && checks.removed.length + values.removed.length === 0 && was.skip === is.skip;
  return { edited: { ...place, oldPath: was.file.edit.oldPath, lines, keepsAssertions } };
}

const IMPORT = /^\s*(import|from|use|using|#\s*include)\b|\brequire\(/;
const COMMENT = /^\s*(\/\/|\/?\*|# )/;

/** A test that loses this mark is reported as removed. */
const TEST_MARK = /^\s*(#\[(\w+::)?test\]|@Test)\s*$/;

const tokensOf = (text: string) =>
  (text.match(/"[^"]*"|'[^']*'|[\w.]+/g) ?? []).map((token) => token.replace(/["']/g, ''));

/** Whether an import that is gone from `edit` is back, with more names or on more lines. */
function isWidened({ text }: NumberedLine, added: NumberedLine[]): boolean {
  const runs: string[][] = [];
  for (const [index, line] of added.entries()) {
    if (line.number - 1 !== added[index - 1]?.number) runs.push([]);
    runs.at(-1)?.push(...tokensOf(line.text));
  }
  return IMPORT.test(text) && runs.some((run) => without(tokensOf(text), run).length === 0);
}

/** What changed outside the file's tests and helpers. That is all of a fixture, or of a language with no parser. */
function restOf({ edit, was, is }: TestFile): Omit<EditedTest, 'permitted'>[] {
  const file = { path: edit.path, oldPath: edit.oldPath, name: null };
  const reachesOthers = edit.status === 'added';
  if (reachesOthers || edit.isBinary)
    return edit.blob === edit.oldBlob ? [] : [{ ...file, lines: showEdit(edit) }];
  const outside = (lines: NumberedLine[], units: TestUnit[] | null) => {
    const named = units?.filter((unit) => unit.is !== 'rest') ?? [];
    const isCode = (text: string) =>
      units?.length ? wordsOf(text).length > 0 && !COMMENT.test(text) : text.trim();
    return lines.filter(
      ({ number, text }) =>
        isCode(text) && !named.some(({ lines: [first, last] }) => first <= number && number <= last),
    );
  };
  const { added, removed } = difference(outside(edit.removed, was), outside(edit.added, is), lineKey);
  const lost = removed.filter((line) => !isWidened(line, edit.added) && !TEST_MARK.test(line.text));
  if (edit.status === 'deleted') {
    const hadTests = was?.some((unit) => unit.is === 'test');
    return hadTests ? [] : [{ ...file, removed: true, lines: showEdit(edit) }];
  }
  return lost.length > 0 ? [{ ...file, line: added[0]?.number, lines: showLines(lost, added) }] : [];
}

/** `edited` are the existing tests, helpers and fixtures that the change alters or removes. */
export async function testsOfChange({ repo, changes, testEdits, inlineEdits, isTest }: ProofContext) {
  const edits = new Map<string, FileEdit>([...inlineEdits, ...testEdits].map((edit) => [edit.path, edit]));
  const others = changes.filter(({ path }) => isTestCode(path, isTest) && !edits.has(path));
  for await (const edit of readEdits(repo, others)) edits.set(edit.path, edit);
  const files: TestFile[] = [];
  for (const edit of edits.values()) files.push(await readTestFile(edit, isTest));

  const classified = pairUnits(files).flatMap((pair) =>
    (pair.was ?? pair.is)?.is === 'rest' ? [] : classify(pair),
  );
  const existing = new Set(testEdits.map(({ path }) => path));
  const rests = files.flatMap((file) => (existing.has(file.edit.path) ? restOf(file) : []));
  const named = classified.flatMap((one) => one.new ?? []);
  const edited = [...classified.flatMap((one) => one.edited ?? []), ...rests];
  // Where tests cannot be told apart, as the rows of a table cannot, their file stands for them.
  const known = new Set([...named, ...edited].map(({ path }) => path));
  const unread = files.flatMap(({ edit: { path, added, removed }, is }) => {
    const change = difference(removed, added, lineKey);
    const first = change.added.find(
      ({ text }) => wordsOf(text).length > 0 && !IMPORT.test(text) && !COMMENT.test(text),
    );
    const grew = !is?.length || (!known.has(path) && change.removed.every(({ text }) => IMPORT.test(text)));
    return first && grew && isTestCode(path, isTest) ? [{ path, line: first.number, name: null }] : [];
  });
  return { added: [...named, ...unread].slice(0, MOST_KEPT), edited };
}

/** For the proof. The most serious come first, in case there are too many to keep. */
export function withPermission(
  edited: Omit<EditedTest, 'permitted'>[],
  used: { path: string }[],
): EditedTest[] {
  const marked = edited.map((test) => ({
    ...test,
    permitted: used.some(({ path }) => path === test.oldPath),
  }));
  const weight = (test: EditedTest) => (test.permitted ? 2 : 0) + (test.keepsAssertions ? 0 : 1);
  return marked.sort((a, b) => weight(b) - weight(a)).slice(0, MOST_KEPT);
}
