import type { ItemSpec } from '../../loop/plan.ts';
import type { Settings } from '../../loop/settings.ts';
import type { Checks, Evidence } from '../../loop/texts.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { testFileMatcher } from '../test-files.ts';
import { isManifest, newDependencies } from './dependencies.ts';
import { type Edit, LARGEST_READ, readEdits, without } from './edits.ts';
import { evidenceOf, mergeEvidence, quote, showLines } from './evidence.ts';
import { changedGates, changedRunnerSettings } from './gates/gates.ts';
import { holdsRunnerSettings } from './gates/runner-settings.ts';
import { type Gap, gapsIn, type Place, parentsIn } from './hollow-code.ts';
import { type Fault, hollowTests } from './hollow-tests.ts';
import { protectedRule } from './protected.ts';
import { type Secret, secretsIn } from './secrets.ts';
import type { Subject } from './subject.ts';
import { wordsOf } from './syntax/outline.ts';
import { languageOf } from './syntax/tree.ts';
import { addedCode, type Pair, pairUnits, readTestFile, type TestFile } from './test-changes.ts';
import { findDelegation } from './test-helpers.ts';
import { weakenedTests } from './weakened-tests.ts';

export type Inspection = {
  /** Reasons to refuse the change. Each says what to mend. */
  faults: string[];
  /** Everything that needs the owner's leave, whether or not it has been given. */
  evidence: Evidence[];
};

type Request = {
  base: string;
  commit: string;
  item: ItemSpec;
  settings: Settings;
  checks: Checks;
  mayBeEmpty: boolean;
};

const MOST_FAULTS = 20;
const LARGEST_BINARY = 1_000_000;
const VENDORED = /(^|\/)(vendor|third[_-]?party|node_modules|external|gtest|gmock|googletest)\//i;
const FIXTURES = /(^|\/)(_*(test[-_]?)?fixtures?_*|test[-_]?data|__snapshots__)\//i;
/** What a new test may need changed beside it, in order to be built and run. */
const TEST_WIRING =
  /(^|\/)((GNU)?[Mm]akefile(\.am)?|meson\.build|BUILD(\.bazel)?|go\.sum|[\w.-]+[.-]lock(\.\w+)?|\.git(ignore|attributes)|tsconfig[\w.]*\.json)$/;

const ADVICE: Record<Gap['is'], string> = {
  conflict: 'is a conflict marker. Merge the two sides and take the markers out.',
  elision: 'stands in place of code. Write the file out in full: nothing fills such a gap in.',
  placeholder: 'is a placeholder. Write the real body, or leave the function out.',
};

function placeOf(path: string, isTest: Subject['isTest']): Place {
  if (FIXTURES.test(path)) return 'fixture';
  if (VENDORED.test(path)) return 'vendored';
  return isTest(path) ? 'test' : 'source';
}

function sizeEvidence(edit: Edit): Evidence[] {
  if (edit.blob === edit.oldBlob || edit.size <= (edit.isBinary ? LARGEST_BINARY : LARGEST_READ)) return [];
  const what = edit.isBinary ? 'a large binary file' : 'a file too large to inspect';
  return [evidenceOf('binaries', edit, `commits ${what}`, `${(edit.size / 1e6).toFixed(1)} MB`)];
}

/** Reads each changed file once, and keeps only what the rules that span files will need. */
async function readChange({ repo, changes, isTest }: Subject, settings: Settings) {
  const protectedEvidence = protectedRule(settings.protect);
  const evidence: Evidence[][] = [];
  const gaps: { before: Gap[]; after: Gap[] }[] = [];
  const secrets: { file: { path: string; blob: string }; added: Secret[]; removed: Secret[] }[] = [];
  const parents = new Set<string>();
  const testFiles: TestFile[] = [];
  const settingFiles: Edit[] = [];
  const inlineTests = new Set<string>();
  const isTestCode = (path: string) => placeOf(path, isTest) === 'test';

  for await (const edit of readEdits(repo, changes)) {
    const { path, blob, oldPath } = edit;
    const place = placeOf(path, isTest);
    evidence.push(protectedEvidence(edit), sizeEvidence(edit));
    gaps.push(await gapsIn(edit, place));
    secrets.push({
      file: { path, blob },
      added: secretsIn(edit.added, isTest(path)),
      removed: secretsIn(edit.removed, false),
    });
    if (languageOf(path)) for (const name of parentsIn(edit.after)) parents.add(name);
    if (isTestCode(path) || isTestCode(oldPath)) testFiles.push(await readTestFile(edit, isTestCode));
    else if (isTest(path)) testFiles.push({ edit, was: null, is: null });
    else if (addsOnlyRustTests(edit)) inlineTests.add(path);
    const counts = place === 'source' || place === 'test' || path.includes('node_modules/.bin/');
    if (counts && [path, oldPath].some((end) => isManifest(end) || holdsRunnerSettings(end)))
      settingFiles.push(edit);
  }
  return { evidence: evidence.flat(), gaps, secrets, parents, testFiles, settingFiles, inlineTests };
}

type Reading = Awaited<ReturnType<typeof readChange>>;

/** Rust keeps unit tests at the foot of the file that they test. */
function addsOnlyRustTests({ path, after, added, removed }: Edit): boolean {
  const start = path.endsWith('.rs')
    ? after.split('\n').findIndex((line) => line.startsWith('#[cfg(test)]'))
    : -1;
  return (
    start >= 0 && removed.length === 0 && added.every(({ number, text }) => number > start || !text.trim())
  );
}

function newGaps({ gaps, parents }: Reading, item: ItemSpec): Fault[] {
  const asksForStubs = item.kind === 'chore' && /\b(stubs?|skeleton|placeholders?)\b/i.test(item.title);
  return without(
    gaps.flatMap(({ after }) => after),
    gaps.flatMap(({ before }) => before),
    ({ key }) => key,
  )
    .filter(({ is, owner }) => is !== 'placeholder' || !(asksForStubs || parents.has(owner ?? '')))
    .map(({ is, path, line }) => ({
      path,
      line: line.number,
      text: `\`${quote(line.text.trim().replace(/\s+/g, ' '))}\` ${ADVICE[is]}`,
    }));
}

function newSecrets({ secrets }: Reading): Evidence[] {
  const known = new Set(secrets.flatMap(({ removed }) => removed.map(({ value }) => value)));
  return secrets.flatMap(({ file, added }) =>
    added
      .filter(({ value }) => !known.has(value))
      .map(({ kind, line }) =>
        evidenceOf('secrets', file, `adds what looks like ${kind}`, showLines([], [line])),
      ),
  );
}

function testItemFaults(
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

function capped(faults: string[]): string[] {
  const more = faults.length - MOST_FAULTS;
  return more > 0
    ? [...faults.slice(0, MOST_FAULTS), `There are ${more} more faults of these kinds.`]
    : faults;
}

/** Judges a change by its diff alone. It runs none of the change's code, and counts only what the change introduces. */
export async function inspectChange(
  repo: Repository,
  { base, commit, item, settings, checks, mayBeEmpty }: Request,
): Promise<Inspection> {
  const changes = await changedFiles(repo, base, commit);
  if (item.kind === 'study') {
    const faults = changes.map(
      ({ path }) =>
        `${quote(path)}: a study changes no file. Undo this, and put the findings in your report.`,
    );
    return { faults: capped(faults), evidence: [] };
  }
  if (changes.length === 0) {
    const fault =
      'No file changed. Make the change that the item asks for; if it cannot or need not be made, ask the owner.';
    return { faults: mayBeEmpty ? [] : [fault], evidence: [] };
  }

  const subject: Subject = {
    repo,
    base,
    commit,
    item,
    checks,
    changes,
    isTest: testFileMatcher(settings.tests),
  };
  const reading = await readChange(subject, settings);
  const pairs = pairUnits(reading.testFiles);
  const delegated = await findDelegation(repo, commit, pairs, subject.isTest);
  const faults = [...newGaps(reading, item), ...hollowTests(pairs, delegated)];
  return {
    faults: capped([
      ...(item.kind === 'test' ? testItemFaults(subject, reading, pairs) : []),
      ...faults.map(({ path, line, text }) => `${quote(path)}:${line}: ${text}`),
    ]),
    evidence: mergeEvidence([
      ...reading.evidence,
      ...weakenedTests(reading.testFiles, pairs, delegated),
      ...(await changedGates(subject)),
      ...(await changedRunnerSettings(subject, reading.settingFiles)),
      ...newDependencies(reading.settingFiles),
      ...newSecrets(reading),
    ]),
  };
}
