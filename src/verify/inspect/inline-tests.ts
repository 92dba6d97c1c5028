// Tests that live inside a source file, as Rust's do.
import { difference } from '../../lists.ts';
import type { FileEdit, NumberedLine } from '../diff/edits.ts';
import { type IsTest, roleOf } from '../project/test-files.ts';
import { grammarOf, parse } from '../syntax/languages.ts';
import { lineOf } from '../syntax/tree.ts';

export const mayHoldInlineTests = (path: string, isTest: IsTest): boolean =>
  grammarOf(path)?.inline !== undefined && roleOf(path, isTest) === 'source';

/** The lines of a file that are not blank, as tests and as code. */
async function split(path: string, text: string): Promise<{ tests: NumberedLine[]; code: NumberedLine[] }> {
  const tree = await parse(path, text);
  const spans = (tree?.grammar.inline?.nodes(tree.root) ?? []).map((node) => {
    const first = lineOf(node);
    return { first, last: first + node.text().trimEnd().split('\n').length - 1 };
  });
  const isInTests = ({ number }: NumberedLine) =>
    spans.some(({ first, last }) => first <= number && number <= last);
  const lines = text.split('\n').flatMap((text, index) => (text.trim() ? { number: index + 1, text } : []));
  const code = lines.filter((line) => !isInTests(line) && !/^\s*\/\//.test(line.text));
  return { tests: lines.filter(isInTests), code };
}

const trimmed = ({ text }: NumberedLine) => text.trim();
const differ = (was: NumberedLine[], is: NumberedLine[]) =>
  was.map(trimmed).join('\n') !== is.map(trimmed).join('\n');

/** An edit whose `added` and `removed` hold only the lines of its tests. */
export type InlineEdit = FileEdit & { hadTests: boolean; hasTests: boolean; changesCode: boolean };

/** Null unless this is a source file whose own tests change. */
export async function inlineEditOf(edit: FileEdit, isTest: IsTest): Promise<InlineEdit | null> {
  if (!mayHoldInlineTests(edit.path, isTest) || isTest(edit.oldPath)) return null;
  const [was, is] = [await split(edit.oldPath, edit.before), await split(edit.path, edit.after)];
  if (!differ(was.tests, is.tests)) return null;
  return {
    ...edit,
    ...difference(was.tests, is.tests, trimmed),
    hadTests: was.tests.length > 0,
    hasTests: is.tests.length > 0,
    changesCode: differ(was.code, is.code),
  };
}
