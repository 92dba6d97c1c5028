// Tests that a change only appears to add.

import { without } from '../../lists.ts';
import { pathsOf } from '../../repo/diff.ts';
import { Skip } from '../syntax/grammar.ts';
import { wordsOf } from '../syntax/outline.ts';
import type { Delegation } from './delegated-assertions.ts';
import { quote } from './evidence.ts';
import { type Change, type ChangeScan, holdsSettings } from './scan.ts';
import { addedCode, type Pair, type TestFile, type UnitInFile } from './test-changes.ts';

function faultOf(was: UnitInFile | undefined, is: UnitInFile, delegated: Delegation): string | null {
  if (is.focused && !was?.focused)
    return 'is focused, which keeps the other tests from running. Remove the "only".';
  if (was) return null;
  if (is.skip === Skip.always)
    return 'is new and never runs, or may fail unnoticed. Make it run and pass, or leave it out.';
  if (is.opaque || is.assertions.length > 0 || delegated(is).length > 0) return null;
  return is.tautologies > 0
    ? 'has only assertions that cannot fail. Assert on what the code under test returns or does, where a failure is not caught or bypassed.'
    : 'asserts nothing. Assert on what the code under test returns or does; if the point is that it does not throw, assert on its result too.';
}

/** New tests that prove nothing, and tests that silence the others. */
export function emptyTests(pairs: Pair[], delegated: Delegation): string[] {
  return pairs.flatMap(({ was, is }) => {
    const fault = is?.is === 'test' && faultOf(was, is, delegated);
    return fault ? `${quote(is.file.edit.path)}:${is.lines[0]}: the test "${quote(is.name)}" ${fault}` : [];
  });
}

/** What a new test may need changed beside it, in order to be built and run. */
const TEST_WIRING =
  /(^|\/)((GNU)?[Mm]akefile(\.am)?|meson\.build|BUILD(\.bazel)?|go\.sum|[\w.-]+[.-]lock(\.\w+)?|\.git(ignore|attributes)|tsconfig[\w.]*\.json)$/;
const STRAY =
  'this item may only add tests, and this is not a test file. Undo the change to it; if the code is wrong, say so in your report.';
const NO_TESTS = 'This item is to add tests, but the change adds none. Add tests that the gates run.';

function grows({ was, is }: Pair): boolean {
  if (!is || is.is === 'helper') return false;
  if (is.assertions.length > (was?.assertions.length ?? 0)) return true;
  return is.is === 'test' && (!was || is.skip < was.skip || without(is.values, was.values).length > 0);
}

/** Beside tests that are already there, a new line may be a row of their table or a call of their helper. */
function gainsCases({ edit, was }: TestFile): boolean {
  const added = addedCode(edit).flatMap(wordsOf).length;
  if (!was) return added > 0;
  const removed = edit.removed.flatMap(({ text }) => wordsOf(text)).length;
  return added > removed && was.some(({ is, assertions }) => is === 'test' || assertions.length > 0);
}

/** An item of kind `test` adds tests, and changes nothing else. */
export function testItemFaults({ files, isTest }: Change, scan: ChangeScan, pairs: Pair[]): string[] {
  const isWiring = (path: string) => TEST_WIRING.test(path) || holdsSettings(path);
  const faults = pathsOf(files)
    .filter((path) => !(isTest(path) || scan.inlineTests.has(path) || isWiring(path)))
    .map((path) => `${quote(path)}: ${STRAY}`);
  const addsTests = scan.inlineTests.size > 0 || pairs.some(grows) || scan.testFiles.some(gainsCases);
  return addsTests ? faults : [...faults, NO_TESTS];
}
