// When a narrow run may stand in for the whole gate. A test may fail only for being run alone, so a narrow red counts
// only against a control: the same narrow run on another commit, where it agrees with the whole gate.
import { without } from '../../lists.ts';
import { ownName, testNames } from '../reports/report.ts';
import type { Selection } from '../selection/narrow.ts';
import { failuresOf, type Gate, type GateRun, type Subject, WHOLE_GATE } from './gate.ts';
import { narrowGate, outcomeOf, runSelected } from './narrowing.ts';
import type { GateRunner } from './runner.ts';

export type NarrowRun = GateRun & { selection: Selection; whole: GateRun };

/** Runs some tests where the whole gate's result is known. Null unless some pass, and none does what it did not there. */
export async function controlRun(
  runner: GateRunner,
  subject: Subject,
  whole: GateRun,
  selection: Selection,
): Promise<NarrowRun | null> {
  const gate = await narrowGate(runner.context.repo, subject.commit, whole.gate, selection);
  if (!gate || (gate.mayAdd && !whole.result.report)) return null;
  const result = await runner.result(subject, gate);
  const passed = testNames(result.report, 'passed');
  const failsAsWhole =
    without(failuresOf(result), testNames(whole.result.report, 'failed'), ownName).length === 0;
  const adds = gate.mayAdd && without(passed, testNames(whole.result.report, 'passed'), ownName).length > 0;
  if (!failsAsWhole || adds || (passed.length === 0 && outcomeOf(result) !== 'passed')) return null;
  // Time limits are worked out from this, and on another commit there may be as much to build as for the whole gate.
  return { gate, result: { ...result, ms: Math.max(result.ms, whole.result.ms) }, selection, whole };
}

/** The gate for `tests` alone. Null if they do not account for the failure, or cannot be run alone. */
export async function gateForCases(
  { context }: GateRunner,
  { commit }: Subject,
  gate: Gate,
  tests: string[],
) {
  if (tests.includes(WHOLE_GATE) || gate.whole) return null;
  return narrowGate(context.repo, commit, gate, { cases: tests });
}

type Suspects = { gate: Gate; tests: string[]; failsOn: Subject; passesOn?: Subject; times?: number };

/** Those of `tests` that fail each time that they are run alone on one commit, and pass alone on the other. */
export async function failingAlone(
  runner: GateRunner,
  { gate, tests, failsOn, passesOn, times = 1 }: Suspects,
) {
  const narrow = await gateForCases(runner, failsOn, gate, tests);
  let failing = narrow ? tests : [];
  for (let count = 0; narrow && count < times && failing.length > 0; count++) {
    const failed = testNames((await runner.rerun(failsOn, narrow)).report, 'failed');
    failing = failing.filter((name) => failed.includes(name));
  }
  if (!passesOn || failing.length === 0) return failing;
  const control = await runSelected(runner, passesOn, gate, { cases: tests });
  const passed = testNames(control?.result.report, 'passed');
  return failing.filter((name) => passed.includes(name));
}
