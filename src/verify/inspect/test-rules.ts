// The rules on tests: a change must not weaken those that exist, nor add any that prove nothing.

import { without } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { pathsOf } from '../../repo/diff.ts';
import type { FileEdit, NumberedLine } from '../diff/edits.ts';
import { FIXTURES } from '../project/test-files.ts';
import { NAME_SEPARATOR } from '../reports/report.ts';
import { Skip } from '../syntax/grammar.ts';
import { hasCodeExtension, languageOf } from '../syntax/languages.ts';
import { type Assertion, wordsOf } from '../syntax/test-units.ts';
import { holdsSettings } from './dependencies.ts';
import { evidenceOf, quote, showEdit, showLines } from './evidence.ts';
import type { ChangeScan, InspectedChange } from './inspection.ts';
import { addedCode, type Delegation, type TestFile, type UnitInFile, type UnitPair } from './test-changes.ts';
import { MOST_SHOWN, shownTests } from './test-lookup.ts';

/** How much of a vanished test's data must turn up again. Not all of it: a rewrite drops labels and counters. */
const SHARE_KEPT = 0.8;

const keyOf = ({ key }: Assertion) => key;

/** What the change wrote into test files, which is where a lost assertion may have gone. */
type Written = { words: Set<string>; assertions: Assertion[]; callees: Set<string>; isExact: boolean };

function share(values: string[], found: (value: string) => boolean): number {
  const distinct = [...new Set(values)];
  return distinct.length === 0 ? 1 : distinct.filter(found).length / distinct.length;
}

/** Whether a vanished test was only renamed, split or put in a table, judging by whether its data and calls remain. */
function survives(test: UnitInFile, checks: Assertion[], written: Written): boolean {
  const isWritten = (value: string) => written.words.has(value);
  const callees = test.calls.map(({ name }) => name);
  const stillCalled = share(callees, (name) => written.callees.has(name) || isWritten(name));
  if (checks.length > 0 && written.assertions.length === 0 && test.values.length === 0) return false;
  if (!written.isExact && checks.some(({ exact }) => exact)) return false;
  const keepsData = [test, ...checks].every(({ values }) => share(values, isWritten) >= SHARE_KEPT);
  return keepsData && stillCalled > (test.values.length > 0 ? 0 : 0.5);
}

/** The assertions that a test lost, with nothing as strong in their place. */
function dropped(lost: Assertion[], gained: Assertion[], is: UnitInFile, written: Written): Assertion[] {
  const spare = new Set(gained);
  const kept = new Set(gained.length > 0 ? is.values : []);
  const pinsValues = (gained.length > 0 ? gained : is.assertions).some(({ exact }) => exact);
  const isKept = (value: string) => written.words.has(value) || kept.has(value);
  const missing = lost.filter(({ values, exact }) => {
    const isCarried = values.length > 0 ? values.every(isKept) : gained.length > 0;
    return !isCarried || (exact && !pinsValues);
  });
  // An assertion that was replaced, one for one, has a changed expectation: the run of the old tests judges that.
  const carried = lost.length - missing.length;
  return missing.filter((old) => {
    for (const next of spare.size > carried ? spare : []) {
      if ((next.exact || !old.exact) && next.words.some((word) => old.words.includes(word)))
        return !spare.delete(next);
    }
    return true;
  });
}

function linesAt(text: string[], parts: Pick<Assertion, 'lines'>[]): NumberedLine[] {
  const numbers = parts.flatMap(({ lines: [first, last] }) =>
    Array.from({ length: last - first + 1 }, (_, index) => first + index),
  );
  return [...new Set(numbers)].map((number) => ({ number, text: text[number - 1] ?? '' }));
}

const maySkip = (line: string) =>
  /skip|todo|fixme|fail|(dis|en)abled|ignore|assume|expected|should_panic|no_run|cfg|\bx\w+\(|build |#if|__test__/i.test(
    line,
  );

/** `verb` says what was done to the unit, and `edit` is the file that it is in now. */
type Weakening = { was: UnitInFile; edit: FileEdit; verb: string; lines: string };

function evidenceFor({ was, edit, verb, lines }: Weakening, isAmongFew: boolean): Evidence {
  const { is, name, file } = was;
  const what = {
    test: `the ${was.isExample ? 'doc test of' : 'test'} "${name}"`,
    helper: `the helper ${name}`,
    rest: 'the file',
  }[is];
  // Uses a moved test's old path. Otherwise, moving it into a sign-off's boundary would permit changing it.
  const evidence = evidenceOf('tests', { ...edit, path: file.edit.oldPath }, `${verb} ${what}`, lines);
  // A title that is filled in at run time cannot be matched with the names in a report.
  if (is !== 'test' || /[$%]/.test(name) || !isAmongFew) return evidence;
  // A report may count a test that holds others, which then goes or fails with them.
  const nest = name.split(' > ').map((_, index, parts) => parts.slice(0, index + 1).join(NAME_SEPARATOR));
  return { ...evidence, tests: shownTests(file.edit, nest) };
}

/** Existing tests that the change deletes, skips, strips of assertions or loosens. */
export function weakenedTests(files: TestFile[], pairs: UnitPair[], delegated: Delegation): Evidence[] {
  const checksOf = (unit: UnitInFile | undefined, helpersAreExact = false): Assertion[] => {
    const calls = unit ? delegated(unit).filter(({ standsAlone }) => standsAlone) : [];
    return [...(unit?.assertions ?? []), ...calls.map((call) => ({ ...call, exact: helpersAreExact }))];
  };
  // A helper is trusted to be as strict as the assertion that it replaces.
  const strictChecksOf = (unit: UnitInFile | undefined) => checksOf(unit, true);
  const changed = pairs.flatMap(({ was, is }) => {
    if (was?.body === is?.body && was?.skip === is?.skip && was?.values.join() === is?.values.join())
      return [];
    const lost = without(checksOf(was), checksOf(is), keyOf);
    return { was, is, lost, gained: without(strictChecksOf(is), checksOf(was), keyOf) };
  });

  const touched = changed.flatMap(({ is }) => is ?? []);
  const written: Written = {
    words: new Set([
      ...files.flatMap(({ edit }) => addedCode(edit).flatMap(wordsOf)),
      ...changed.flatMap(({ was, is }) => without(is?.values ?? [], was?.values ?? [])),
    ]),
    assertions: changed.flatMap(({ gained }) => gained),
    callees: new Set(files.flatMap(({ edit }) => edit.after.match(/\b\w+(?=[(<])/g) ?? [])),
    isExact: touched.some((unit) => strictChecksOf(unit).some(({ exact }) => exact)),
  };
  const moved = new Set(written.assertions.map(keyOf));
  const texts = new Map<string, string[]>();
  const linesOf = (text: string) => texts.get(text) ?? texts.set(text, text.split('\n')).get(text) ?? [];

  const weakened = changed.flatMap(({ was, is, lost, gained }): Weakening[] => {
    if (!was) return [];
    const { edit } = is?.file ?? was.file;
    const show = (from: Pick<Assertion, 'lines'>[], to: typeof from) =>
      showLines(linesAt(linesOf(was.file.edit.before), from), linesAt(linesOf(edit.after), to));
    if (!is) {
      // Deleting a helper does not count by itself: any lost assertion shows up in its callers.
      const counts = (was.is === 'test' && !was.isExample) || (was.is !== 'helper' && lost.length > 0);
      if (!counts || survives(was, lost, written)) return [];
      return [{ was, edit, verb: 'deletes', lines: show([was], []) }];
    }
    const isIdle = was.isExample && was.assertions.length === 0;
    if (is.skip > was.skip && !isIdle) return [{ was, edit, verb: 'skips', lines: showEdit(edit, maySkip) }];
    const unmoved = lost.filter(({ key }) => !moved.has(key));
    const gone = dropped(unmoved, gained, is, written);
    if (gone.length === 0) return [];
    const verb = gained.length > 0 ? 'loosens or replaces assertions of' : 'takes assertions out of';
    return [{ was, edit, verb, lines: show(gone, is.tautologies > was.tautologies ? [is] : gained) }];
  });

  const evidence = weakened.map((one) => evidenceFor(one, weakened.length <= MOST_SHOWN));
  return [...evidence, ...files.flatMap((file) => unparsedLoss(file, written))];
}

/** Without a parser, all that can be told is that test code went and did not turn up again. */
function unparsedLoss({ edit, was }: TestFile, written: Written): Evidence[] {
  const isCode = hasCodeExtension(edit.oldPath) || edit.oldPath.endsWith('.bats');
  if (was || !isCode || FIXTURES.test(edit.oldPath)) return [];
  if (edit.status !== 'deleted' && !languageOf(edit.oldPath)) return [];
  const lost = edit.removed.flatMap(({ text }) => wordsOf(text));
  if (share(lost, (word) => written.words.has(word)) >= SHARE_KEPT) return [];
  const why =
    edit.status === 'deleted' ? 'deletes a test file' : 'takes lines out of a test file too long to parse';
  return [evidenceOf('tests', { path: edit.oldPath, blob: edit.blob }, why, showEdit(edit))];
}

function faultOf(was: UnitInFile | undefined, is: UnitInFile, delegated: Delegation): string | null {
  if (is.focused && !was?.focused)
    return 'is focused, which keeps the other tests from running. Remove the "only".';
  if (was || is.isExample) return null;
  if (is.skip === Skip.always)
    return 'is new and never runs, or may fail unnoticed. Make it run and pass, or leave it out.';
  if (is.opaque || is.assertions.length > 0 || delegated(is).length > 0) return null;
  return is.tautologies > 0
    ? 'has only assertions that cannot fail. Assert on what the code under test returns or does, where a failure is not caught or bypassed.'
    : 'asserts nothing. Assert on what the code under test returns or does; if the point is that it does not throw, assert on its result too.';
}

/** New tests that prove nothing, and tests that silence the others. */
export function emptyTests(pairs: UnitPair[], delegated: Delegation): string[] {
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

function grows({ was, is }: UnitPair): boolean {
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
export function testItemFaults(
  { files, isTest }: InspectedChange,
  scan: ChangeScan,
  pairs: UnitPair[],
): string[] {
  const isWiring = (path: string) => TEST_WIRING.test(path) || holdsSettings(path);
  const faults = pathsOf(files)
    .filter((path) => !(isTest(path) || scan.onlyInlineTests.has(path) || isWiring(path)))
    .map((path) => `${quote(path)}: ${STRAY}`);
  const addsTests = pairs.some(grows) || scan.testFiles.some(gainsCases);
  return addsTests ? faults : [...faults, NO_TESTS];
}
