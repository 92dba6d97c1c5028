import { isManifest } from './dependencies.ts';
import { without } from './edits.ts';
import { quote } from './evidence.ts';
import { holdsRunnerSettings } from './gates/runner-settings.ts';
import type { Reading } from './reading.ts';
import type { Subject } from './subject.ts';
import { wordsOf } from './syntax/outline.ts';
import { addedCode, type Pair, type TestFile } from './test-changes.ts';

/** What a new test may need changed beside it, in order to be built and run. */
const TEST_WIRING =
  /(^|\/)((GNU)?[Mm]akefile(\.am)?|meson\.build|BUILD(\.bazel)?|go\.sum|[\w.-]+[.-]lock(\.\w+)?|\.git(ignore|attributes)|tsconfig[\w.]*\.json)$/;

/** An item of kind `test` adds tests, and changes nothing else. */
export function testItemFaults(
  { changes, isTest }: Subject,
  { testFiles, inlineTests }: Reading,
  pairs: Pair[],
): string[] {
  const mayChange = (path: string) =>
    isTest(path) ||
    inlineTests.has(path) ||
    TEST_WIRING.test(path) ||
    isManifest(path) ||
    holdsRunnerSettings(path);
  const strays = new Set(
    changes.flatMap(({ path, oldPath }) => [path, oldPath || path]).filter((path) => !mayChange(path)),
  );
  const grows = ({ was, is }: Pair) =>
    is !== undefined &&
    ((is.is === 'test' &&
      (!was || is.skip < was.skip || without(is.values, was.values, String).length > 0)) ||
      (is.is !== 'helper' && is.assertions.length > (was?.assertions.length ?? 0)));
  // Beside tests that are already there, a new line may be a row of their table or a call of their helper.
  const gainsCases = ({ edit, was }: TestFile) =>
    addedCode(edit).flatMap(wordsOf).length >
      (was ? edit.removed.flatMap(({ text }) => wordsOf(text)).length : 0) &&
    (!was || was.some(({ is, assertions }) => is === 'test' || assertions.length > 0));
  const addsTests = inlineTests.size > 0 || pairs.some(grows) || testFiles.some(gainsCases);
  return [
    ...[...strays].map(
      (path) =>
        `${quote(path)}: this item may only add tests, and this is not a test file. Undo the change to it; if the code is wrong, say so in your report.`,
    ),
    ...(addsTests
      ? []
      : ['This item is to add tests, but the change adds none. Add tests that the gates run.']),
  ];
}
