// The kind of a change that nobody planned, as its diff suggests.
import type { Kind } from '../loop/schema/plan.ts';
import { changedFiles } from '../repo/diff.ts';
import { type FileEdit, readEdits } from './diff/edits.ts';
import { inlineEditOf } from './inspect/inline-tests.ts';
import { addedCode } from './inspect/test-changes.ts';
import { readChangedCode, type SourceChange } from './mutation/changed-code.ts';
import { UNPARSED_LANGUAGE } from './syntax/languages.ts';

/** `test` is only likely: the inspection says whether the change adds tests and nothing else. */
export async function likelyKind(change: SourceChange): Promise<Kind> {
  const { repo, base, commit, isTest } = change;
  const [changes, { files }] = await Promise.all([changedFiles(repo, base, commit), readChangedCode(change)]);
  // A language with no parser has no mutants, so only a test that fails without the change shows anything.
  if (files.some(({ edit, changesCode }) => changesCode && UNPARSED_LANGUAGE.test(edit.path)))
    return 'change';

  const tests = changes.filter(({ path }) => isTest(path));
  const testEdits: FileEdit[] = [];
  for await (const edit of readEdits(repo, tests)) testEdits.push(edit);
  for (const { edit } of files) {
    const inline = await inlineEditOf(edit, isTest);
    if (inline) testEdits.push(inline);
  }
  // Tests that are only reworded follow a clean-up. If they were edited to fit new behaviour, the old ones fail.
  if (files.some(({ changesCode }) => changesCode)) return testEdits.some(grows) ? 'change' : 'refactor';
  return testEdits.some(({ added, isBinary }) => added.length > 0 || isBinary) ? 'test' : 'chore';
}

const grows = (edit: FileEdit) =>
  edit.isBinary || addedCode(edit).length > addedCode({ ...edit, added: edit.removed }).length;
