// Tests that ran on the parent and do not run on the candidate, whatever made them go.
import type { Need } from '../../loop/plan.ts';
import type { Evidence } from '../../loop/texts.ts';
import { listFiles, readBlobs } from '../../repo/diff.ts';
import { CHECK, type GateResult } from '../gates/gate.ts';
import { hasGivenNames } from '../gates/store.ts';
import { type Edit, readEdits } from '../inspect/edits.ts';
import { evidenceOf, showEdit } from '../inspect/evidence.ts';
import { placeOf } from '../inspect/places.ts';
import { bareName, pairUnits, readTestFile, type TestFile } from '../inspect/test-changes.ts';
import { among, listed, NAME_JOINT, namesOf, ownName, without } from '../reports/report.ts';
import { evidenceFor, hasLeave, houses, needOf, type Trial } from './trial.ts';

const LARGEST_TEST_FILE = 1_000_000;
const MOST_SEARCHED = 200;
const FILES_SHOWN = 5;

/** From the surest sign that two names are one test to the least sure. Names may hold line numbers, ports and times. */
const IDENTITIES = [
  (name: string) => name,
  ownName,
  (name: string) => ownName(name).replace(/0x[\da-f]+|[\da-f-]{8,}|\d+/gi, '#'),
];

/** `held` names the tests that passed, as they were, on the new code. */
export async function findLostTests(
  trial: Trial,
  held: string[],
): Promise<{ evidence: Evidence[]; leaveUsed: Need[] }> {
  const { runner, parent } = trial;
  const [before, after]: [GateResult[], GateResult[]] = [[], []];
  for (const { gate, result } of trial.gated) {
    const isShared = parent.gates.some(({ name, command }) => name === gate.name && command === gate.command);
    if (!isShared || !(result.report || hasGivenNames(runner.site.repo.loopId, gate.command))) continue;
    before.push(await runner.result(parent, gate));
    after.push(result);
  }
  let [lost, gained] = [before.flatMap(testsRun), after.flatMap(testsRun)];
  for (const identity of IDENTITIES)
    [lost, gained] = [without(lost, gained, identity), without(gained, lost, identity)];
  if (lost.length === 0) return { evidence: [], leaveUsed: [] };

  const skipped = new Set(after.flatMap(({ report }) => namesOf(report, 'skipped')));
  const [waived, unwaived] = [true, false].map((leave) =>
    trial.testEdits.filter((edit) => hasLeave(trial, edit) === leave),
  );
  const homesAmong = (edits: Edit[] = [], test: string) =>
    edits.filter((edit) => houses({ path: edit.oldPath, text: edit.before }, test));
  const leaveUsed = (waived ?? []).filter((edit) => lost.some((test) => homesAmong([edit], test).length > 0));
  lost = lost.filter((test) => homesAmong(leaveUsed, test).length === 0);
  const folded = await foldedTests(trial);
  lost = without(
    lost,
    among(
      lost.filter((test) => folded.has(ownName(test))),
      held,
    ),
  );
  // A test was renamed if it still holds as it was, and another has come in its place.
  lost = without(
    lost,
    among(
      lost.filter((test) => !skipped.has(test)),
      held,
    ).slice(0, gained.length),
  );

  const why = (tests: string[]) =>
    `${listed(tests.map(ownName), 3)} ran before, and no longer ${tests.length === 1 ? 'does' : 'do'}`;
  const evidence: Evidence[] = [];
  const located = new Set<string>();
  for (const edit of unwaived ?? []) {
    const tests = lost.filter((test) => homesAmong([edit], test).length > 0);
    if (tests.length > 0) evidence.push(evidenceFor(trial, edit, why(tests)));
    for (const test of tests) located.add(test);
  }
  const elsewhere = await blameOthers(
    trial,
    lost.filter((test) => !located.has(test)),
    why,
  );
  return {
    evidence: [...evidence, ...elsewhere.evidence],
    leaveUsed: [...leaveUsed.map((edit) => needOf(trial, edit)), ...elsewhere.leaveUsed],
  };
}

/** Tests whose definitions are gone. The inspection has followed their assertions, or has asked for leave already. */
async function foldedTests({ testEdits, isTest }: Trial): Promise<Set<string>> {
  const files: TestFile[] = [];
  const isTestCode = (path: string) => placeOf(path, isTest) === 'test';
  for (const edit of testEdits) files.push(await readTestFile(edit, isTestCode));
  return new Set(pairUnits(files).flatMap(({ was, is }) => (was?.is === 'test' && !is ? bareName(was) : [])));
}

/** An incomplete report's failures may be files that crashed, which are not tests. */
function testsRun({ report }: GateResult): string[] {
  return [...namesOf(report, 'passed'), ...(report?.complete ? namesOf(report, 'failed') : [])];
}

/** For tests whose own files were not edited: the cause is somewhere else in the change, so that is what is shown. */
async function blameOthers(
  trial: Trial,
  lost: string[],
  why: (tests: string[]) => string,
): Promise<{ evidence: Evidence[]; leaveUsed: Need[] }> {
  if (lost.length === 0) return { evidence: [], leaveUsed: [] };
  const { repo } = trial.runner.site;
  const changed = new Set(trial.changes.map(({ oldPath }) => oldPath));
  const files = (await listFiles(repo, trial.parent.commit)).filter(
    ({ path }) => trial.isTest(path) && !changed.has(path),
  );
  const homes = new Map<{ path: string; oldPath: string; blob: string }, string[]>();
  let homeless = lost.slice(0, MOST_SEARCHED);
  for (let start = 0; start < files.length && homeless.length > 0; start += MOST_SEARCHED) {
    const batch = files.slice(start, start + MOST_SEARCHED);
    const blobs = await readBlobs(
      repo,
      batch.map(({ blob }) => blob),
      LARGEST_TEST_FILE,
    );
    for (const { path, blob } of batch) {
      const text = blobs.get(blob)?.bytes?.toString() ?? '';
      const tests = homeless.filter((test) => houses({ path, text }, test));
      if (tests.length > 0) homes.set({ path, oldPath: path, blob }, tests);
      homeless = without(homeless, tests);
    }
  }
  // A name that is made up at run time is put down to the edited tests, if there are any.
  if (homeless.length > 0)
    for (const change of trial.testEdits.length > 0 ? trial.testEdits : trial.changes)
      homes.set(change, homeless);

  const shown = new Map<string, string>();
  for await (const edit of readEdits(repo, trial.changes.slice(0, FILES_SHOWN)))
    shown.set(edit.path, `${edit.path}\n${showEdit(edit)}`);
  const unwaived = [...homes].filter(([home]) => !hasLeave(trial, home));
  return {
    evidence: unwaived.map(([home, tests], index) => {
      const { path, version } = needOf(trial, home);
      const lines = index === 0 ? [...shown.values()].join('\n') : (shown.get(home.path) ?? '');
      return evidenceOf('tests', { path, blob: version }, why(tests), lines);
    }),
    leaveUsed: [...homes.keys()].filter((home) => hasLeave(trial, home)).map((home) => needOf(trial, home)),
  };
}

/** A new runner names tests in its own way, so a migration is held to their number. Leave does not waive this. */
export async function compareMigration({
  runner,
  parent,
  gated,
}: Trial): Promise<{ is: 'kept'; summary: string } | { is: 'lost'; detail: string }> {
  const fresh = gated.filter(
    ({ gate }) => gate.name !== CHECK && !parent.gates.some(({ command }) => command === gate.command),
  );
  const before: GateResult[] = [];
  for (const old of parent.gates)
    if (fresh.some(({ gate }) => gate.name === old.name)) before.push(await runner.result(parent, old));
  const after = fresh.map(({ result }) => result);
  const [had, has] = [passingCount(before), passingCount(after)];
  if (had === null || has === null)
    return {
      is: 'kept',
      summary: 'the old and new gates could not be compared, as one does not count its tests',
    };
  if (has >= had)
    return { is: 'kept', summary: `${has} tests pass in the new gate, and ${had} did in the old` };
  const missing = after.some(({ report }) => report)
    ? without(before.flatMap(passingLeaves), after.flatMap(passingLeaves), ownName)
    : [];
  const which = missing.length > 0 ? ` Missing: ${listed(missing)}.` : '';
  return {
    is: 'lost',
    detail: `The old gate had ${had} passing tests, and the new one has ${has}. A migration must carry every one over.${which}`,
  };
}

/** Some runners count a test that only holds others, and some do not. */
function passingLeaves({ report }: GateResult): string[] {
  const holders = new Set(
    namesOf(report).map((name) => name.split(NAME_JOINT).slice(0, -1).join(NAME_JOINT)),
  );
  return namesOf(report, 'passed').filter((name) => !holders.has(name));
}

/** From the reports, or else from totals such as "12 passed". Null if no gate gives either. */
function passingCount(results: GateResult[]): number | null {
  const counts = results.flatMap((result) => {
    if (result.report) return [passingLeaves(result).length];
    const lines = result.output.split('\n').filter((line) => !/Test (Files|Suites)/.test(line));
    return lines.flatMap(
      (line) =>
        /(?:^|\s)(\d+) pass(?:ed|ing)\b|^ℹ pass (\d+)/.exec(line)?.slice(1).filter(Boolean).map(Number) ?? [],
    );
  });
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null;
}
