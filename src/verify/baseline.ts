import type { Baseline, Checks, GateBaseline } from '../loop/schema/texts.ts';
import { succeeded } from '../sandbox/shell.ts';
import { tryProject } from './canary/project.ts';
import { withCurrentCopy } from './canary/records.ts';
import { failingAlone } from './gates/control-runs.ts';
import { failedSetup } from './gates/execution.ts';
import { describeFailure, explanation } from './gates/failure.ts';
import { flakyAmong, recordFlakes } from './gates/flakes.ts';
import { failuresOf, type Gate, type GateRun, type Subject, subjectOf, WHOLE_GATE } from './gates/gate.ts';
import { testersAmong } from './gates/purpose.ts';
import { GateRunner } from './gates/runner.ts';
import { forgetRedGates } from './gates/store.ts';
import { testNames } from './reports/report.ts';
import { beginSeed, makeSeed } from './workbench/warm-start.ts';
import type { RunContext } from './workbench/workbench.ts';

/** `isOwners`: no agent's code is in the commit, or has run in the loop. */
type Base = { commit: string; checks: Checks; isOwners?: boolean };

/** Runs set-up and every gate on the base, ignoring stored results: the owner may have fixed something since. */
export async function measureBaseline(context: RunContext, base: Base) {
  const { commit, checks } = base;
  const maySeed = base.isOwners && (await beginSeed(context, checks));
  await forgetRedGates(context.repo.loopId);
  await using runner = new GateRunner(context, 'gate');
  const subject = subjectOf(commit, withCurrentCopy(context.repo.loopId, checks));
  const workbench = await runner.workbenchAt(subject, true, maySeed ? checks : undefined);
  const baseline: Baseline = { commit, setup: null, gates: [] };
  if (checks.setup !== null && workbench.setup) {
    const green = succeeded(workbench.setup);
    const gate = { name: 'set-up', command: checks.setup };
    const failure = { gate, result: failedSetup(workbench, workbench.setup), failures: [] };
    const output = green ? '' : describeFailure(failure);
    baseline.setup = { command: checks.setup, green, ms: workbench.setup.ms, output };
    if (!green) return baseline;
  }
  const gated: GateRun[] = [];
  for (const gate of subject.gates) {
    const { result, measured } = await measureGate(runner, subject, gate);
    gated.push({ gate, result });
    baseline.gates.push(measured);
  }
  // Before the canaries, which leave broken builds. A loop can do without a seed.
  const isWhole = gated.every(({ result }) => result.end === 'exit');
  const warn = (error: unknown) => console.warn(`Could not keep the trial's caches: ${error}`);
  if (maySeed) await makeSeed(workbench, commit, checks, isWhole).catch(warn);
  const testers = testersAmong(gated);
  // A test gate that is red as a whole is asked about anyway, and each change gets its canary once that is mended.
  const isAllGreen = gated.length > 0 && gated.every(({ result }) => result.green);
  const mayTry = testers.length > 0 || (isAllGreen && !checks.fullGates);
  const canaries = mayTry ? await tryProject({ runner, subject, testers }) : null;
  return canaries ? { ...baseline, canaries } : baseline;
}

export async function measureGate(runner: GateRunner, subject: Subject, gate: Gate) {
  const first = await runner.rerun(subject, gate);
  // A flake must not be taken for a known red, which would excuse it from then on.
  const tests = first.end === 'exit' ? failuresOf(first) : [];
  const isSteady = (await failingAlone(runner, { gate, tests, failsOn: subject })).length === tests.length;
  const second = isSteady ? first : await runner.rerun(subject, gate);
  const flaky = flakyAmong([first, second]);
  await recordFlakes(runner.context.repo, { gate: gate.name, tests: flaky, commit: subject.commit });
  const result = failuresOf(second).length < failuresOf(first).length ? second : first;
  await runner.store(subject, gate, result);

  const { green, report } = result;
  const failure = { gate, result, failures: failuresOf(result) };
  const [passed, skipped] = [testNames(report, 'passed').length, testNames(report, 'skipped').length];
  const counts = report?.complete ? { passed, skipped, red: testNames(report, 'failed') } : null;
  const describe = failure.failures.includes(WHOLE_GATE) ? describeFailure : explanation;
  const output = green ? '' : describe(failure);
  const measured: GateBaseline = {
    ...gate,
    green,
    ms: first.ms,
    cpuMs: first.cpuMs,
    tests: counts,
    output,
    flaky,
  };
  return { result, measured: { ...measured, rewrote: first.rewrote } };
}
