// New tests on old code: the proof that a change does something, and that its tests would notice if it stopped.

import { among, without } from '../../lists.ts';
import { overlay } from '../../repo/commits.ts';
import { changedFiles, type FileChange, pathsOf } from '../../repo/diff.ts';
import { counted, listed } from '../../text.ts';
import { failingAlone, type NarrowRun } from '../gates/control-runs.ts';
import { flakyAmong, knownFlakes, recordFlakes } from '../gates/flakes.ts';
import { CHECK, failuresOf, type GateRun, oldCodeTimeout, type Subject, WHOLE_GATE } from '../gates/gate.ts';
import { narrowGate, outcomeOf } from '../gates/narrowing.ts';
import { mayBuild, runsTests } from '../gates/purpose.ts';
import { GateRunner } from '../gates/runner.ts';
import { buildsProject, isBuildFile } from '../project/build-files.ts';
import { testNames } from '../reports/report.ts';
import type { ProofContext, ProofResult } from './context.ts';
import { newTestRuns } from './selections.ts';
import { type Graft, newInlineTests } from './test-overlay.ts';

/** A gate with its result on the new code, whole or narrowed to the new tests. */
type Tester = GateRun | NarrowRun;

/** These toolchains notice that a file is gone, or build nothing from it. */
const NEVER_STALE = /\.(py|go|rs|md)$/;

export const NO_CHECK = ', and the item has no check';

const ADVICE =
  'So nothing shows that the change works. Add a test that fails without it, in a file that a gate runs.';

export async function proveChange(context: ProofContext): Promise<ProofResult> {
  const { repo, subject, proofBase, isTest } = context;
  const changes = await changedFiles(repo, proofBase, subject.commit);
  const inline = await newInlineTests(repo, changes, isTest);
  const testFiles = changes.filter(({ path, blob, oldBlob }) => isTest(path) && blob && blob !== oldBlob);
  const written = [...testFiles, ...inline.written];
  const check = context.gated.filter(({ gate }) => gate.name === CHECK);
  const gates = context.gated.filter(({ gate }) => gate.name !== CHECK);
  // A gate that names its tests gives the better proof.
  const named = gates.filter(runsTests).sort((a, b) => Number(!a.result.report) - Number(!b.result.report));
  const testers = [...check, ...named];

  // A change is also proven by anything else that was red before it.
  const standing = context.bringsGates ? [] : gates;
  const others = written.length > 0 ? standing.filter((one) => !runsTests(one)) : [...check, ...standing];
  const files = { changes, written: written.map(({ path }) => path), texts: inline.grafts };
  const byTests = written.length > 0 ? await tryNewTests(context, files, testers) : null;
  const text = byTests ?? (await firstFailure(context, { ...subject, commit: proofBase }, others));
  if (text) return { is: 'found', text, byTests: byTests !== null && check.length === 0 };

  if (check.length + written.length === 0)
    return { is: 'unproven', text: `It adds or changes no test file${NO_CHECK}.` };
  if (testers.length === 0) return { is: 'unproven', text: 'No gate runs its tests.' };
  for (const one of testers)
    if (await addsOnlySkippedTests(context, one))
      return { is: 'unproven', text: 'Its new tests are skipped here.' };
  const paths = listed(written.map(({ path }) => path));
  const passing = check.map(({ gate }) => `The item's check (${gate.command}) passes on the old code too.`);
  if (paths) passing.unshift(`The new or changed tests (${paths}) pass on the old code too.`);
  return { is: 'refused', text: passing.join(' '), advice: ADVICE };
}

type NewTests = { changes: FileChange[]; written: string[]; texts: Graft[] };

/** Runs the change's tests on the old code, and says how they fail there. Only whole gates can show that none does. */
async function tryNewTests(context: ProofContext, { changes, written, texts }: NewTests, whole: GateRun[]) {
  const { runner, repo, subject, proofBase, isTest } = context;
  const tests = changes.filter(({ path }) => isTest(path));
  const builds = changes.filter(({ path }) => !isTest(path) && isBuildFile(path));
  const oldCodeWith = async (files: FileChange[]): Promise<Subject> => {
    const commit = await overlay(repo, {
      onto: proofBase,
      from: subject.commit,
      paths: pathsOf(files),
      texts,
    });
    return { ...subject, commit };
  };
  const old = await oldCodeWith(context.bringsGates ? [...tests, ...builds] : tests);
  const attempt = async (testers: Tester[], fresh?: GateRunner) => {
    const text = await firstFailure(context, old, testers, fresh);
    if (text || builds.length === 0) return text;
    // A new test may run only once a build file lists it. But a build file may also be the fix, so this comes second.
    const unsure: Tester[] = [];
    for (const one of testers) {
      const gate = await gateOn(context, old, one);
      const report = gate && (await runner.result(old, gate)).report;
      if (!report || without(testNames(one.result.report), testNames(report)).length > 0) unsure.push(one);
    }
    return firstFailure(context, await oldCodeWith([...tests, ...builds]), unsure, fresh);
  };
  // A build tool does not notice that a file is gone, and runs what it built from the new code.
  const isGone = ({ status, path }: FileChange) => status !== 'modified' && !isTest(path);
  const mayCopy = subject.gates.some(mayBuild) || buildsProject(subject.setup ?? '');
  const mayBeStale = changes.some((file) => isGone(file) && (mayCopy || !NEVER_STALE.test(file.path)));
  const narrow = await newTestRuns(context, whole, written);
  const checks = whole.filter(({ gate }) => gate.name === CHECK);
  await using fresh = new GateRunner(runner.context, 'fresh');
  for (const testers of narrow.length > 0 ? [[...checks, ...narrow], whole] : [whole]) {
    const text = (await attempt(testers)) ?? (mayBeStale ? await attempt(testers, fresh) : null);
    if (text) return text;
  }
  return null;
}

/** A narrow gate holds the text of the scripts that it sees through, which the change may have edited. */
async function gateOn({ repo }: ProofContext, { commit }: Subject, tester: Tester) {
  return 'whole' in tester ? narrowGate(repo, commit, tester.whole.gate, tester.selection) : tester.gate;
}

/** Describes the first gate that fails on `old`. With `fresh`, each gate is rerun there, replacing its stored result. */
async function firstFailure(context: ProofContext, old: Subject, gated: Tester[], fresh?: GateRunner) {
  for (const tester of gated) {
    const { result } = tester;
    const gate = await gateOn(context, old, tester);
    if (!gate) continue;
    if (fresh) await context.runner.store(old, gate, await fresh.rerun(old, gate));
    const mayHang = old.commit !== context.proofBase || gate.name === CHECK;
    const timeoutMs = mayHang ? oldCodeTimeout(result.ms, context.runner.context.gateTimeoutMs) : undefined;
    const text = await failsOn(context, old, { ...tester, gate: { ...gate, timeoutMs } });
    if (text) return text;
  }
  return null;
}

async function addsOnlySkippedTests({ runner, parent }: ProofContext, { gate, result }: GateRun) {
  const skipped = testNames(result.report, 'skipped');
  if (skipped.length === 0) return false;
  const added = without(testNames(result.report), testNames((await runner.result(parent, gate)).report));
  return added.length > 0 && without(added, skipped).length === 0;
}

/** Says how a gate fails on the old code where it does not on the new, or returns null. */
async function failsOn(context: ProofContext, old: Subject, tester: Tester) {
  const { runner, repo, subject } = context;
  const { gate, result } = tester;
  const untouched = old.commit === context.proofBase;
  const before = await runner.result(old, gate);
  // Unless set-up compiles the new tests, its failure is a package registry's fault and proves nothing.
  if (before.end === 'setup' && (untouched || !buildsProject(old.setup ?? ''))) return null;
  if ('whole' in tester && outcomeOf(before) !== 'failed') {
    // Finding no test is no failure of one. Nor is a red with every test passing, as for a coverage threshold.
    const unmet = without(testNames(result.report, 'passed'), testNames(before.report, 'passed'));
    if (outcomeOf(before) === 'empty' || (before.report && unmet.length === 0)) return null;
  }
  const stillSkipped = testNames(result.report, 'skipped');
  let fixed = without(failuresOf(before), [...failuresOf(result), ...stillSkipped]);
  // A test that never runs shows nothing by failing to import the new code.
  const neverRuns =
    fixed.length > 0 &&
    !untouched &&
    (await addsOnlySkippedTests(context, 'whole' in tester ? tester.whole : tester));
  if (neverRuns) fixed = among(fixed, testNames(result.report, 'passed'));
  if (fixed.length === 0) return null;
  const flakes = await knownFlakes(repo, gate, old.commit);
  if (untouched && gate.name !== CHECK && before.end === 'exit') {
    // A flake that happened to fail last time must not be taken for a red test that the change fixed.
    const steady = await failingAlone(runner, { gate, tests: fixed, failsOn: old, passesOn: subject });
    const found = steady.length === fixed.length ? [] : flakyAmong([before, await runner.rerun(old, gate)]);
    await recordFlakes(repo, { gate: gate.name, tests: found, commit: old.commit });
    flakes.push(...found);
  }
  // A whole gate that is flaky may also fail for good reason, which a second failure shows well enough.
  const isFlaky = async (name: string) =>
    flakes.includes(name) && (name !== WHOLE_GATE || untouched || (await runner.rerun(old, gate)).green);
  const proving: string[] = [];
  for (const name of fixed) if (!(await isFlaky(name))) proving.push(name);
  if (proving.length === 0) return null;

  const fails = before.end === 'timeout' ? `does not finish in ${Math.round(before.ms / 1000)} s` : 'fails';
  if (gate.name === CHECK) return `the item's check ${fails} on the old code`;
  const tests = counted(proving.length, 'test fails', 'tests fail');
  if (!proving.includes(WHOLE_GATE)) return `${tests} on the old code: ${listed(proving, 3)}`;
  if (untouched) return `the gate "${gate.name}" turned green`;
  return `with the new tests, the gate "${gate.name}" ${fails} on the old code`;
}
