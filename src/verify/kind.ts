// The kind of a change that nobody planned, as its diff suggests.
import type { Kind } from '../loop/schema/plan.ts';
import { changedFiles } from '../repo/diff.ts';
import { readEdits } from './inspect/edits.ts';
import { inlineEditOf } from './inspect/inline-tests.ts';
import { CODE } from './inspect/test-rules.ts';
import { type Change, readChangedCode } from './mutation/changed-code.ts';
import { roleOf } from './project/test-files.ts';
import { languageOf } from './syntax/languages.ts';

/** `test` is only likely: the inspection says whether the change adds tests and nothing else. */
export async function likelyKind(change: Change): Promise<Kind> {
  const { repo, base, commit, isTest } = change;
  const [changes, { files }] = await Promise.all([changedFiles(repo, base, commit), readChangedCode(change)]);
  // A language with no parser has no mutants, so only a test that fails without the change shows anything.
  const isUnparsed = (path: string) => CODE.test(path) && !path.endsWith('.sh') && !languageOf(path);
  if (changes.some(({ path }) => isUnparsed(path) && roleOf(path, isTest) === 'source')) return 'change';

  const testFiles = changes.filter(({ path }) => isTest(path));
  let writesTests = false;
  for await (const { added, isBinary } of readEdits(repo, testFiles))
    writesTests ||= added.length > 0 || isBinary;
  for (const { edit } of files) writesTests ||= Boolean((await inlineEditOf(edit, isTest))?.added.length);
  if (files.some(({ changesCode }) => changesCode)) return writesTests ? 'change' : 'refactor';
  return writesTests ? 'test' : 'chore';
}
