// Finds the first commit at which a full gate's failing tests fail, running only those tests where it can.
import { commitsIn } from '../../repo/history.ts';
import { GateRunner } from '../gates/runner.ts';
import type { RunContext } from '../workbench/workbench.ts';
import { type FullRun, failingAmong, fullSubject, onlyTests } from './run.ts';

type Bisection =
  | { is: 'found'; commit: string; item: string | null }
  /** `notInWarm`: they pass at the red commit itself, in a reused workspace. `tooSlow`: the gate hit a limit. */
  | { is: 'onBase' | 'notInWarm' | 'tooSlow' };

/** It takes about log₂ n runs for n commits. Each is stored, so a bisection that is interrupted goes on where it was. */
export async function bisectFailure(
  context: RunContext,
  run: FullRun & { name: string; gate: string; tests: string[] },
): Promise<Bisection> {
  await using runner = new GateRunner(context, 'gate');
  const subject = fullSubject(context, run);
  const whole = subject.gates.find(({ name }) => name === run.gate);
  if (!whole) throw new Error(`There is no full gate "${run.gate}".`);
  const gate = onlyTests(whole, run.tests);
  const resultAt = (commit: string) => runner.result({ ...subject, commit }, gate);
  const failsAt = async (commit = run.base) => failingAmong(run.tests, await resultAt(commit)).length > 0;

  if ((await resultAt(run.commit)).end === 'timeout') return { is: 'tooSlow' };
  if (!(await failsAt(run.commit))) return { is: 'notInWarm' };
  const commits = await commitsIn(context.repo, run.commit, [run.base], ['--first-parent']);
  /** The index of the first commit that fails, between one that is taken to pass and one that fails. */
  async function search(good: number, bad: number): Promise<number> {
    if (bad - good <= 1) return bad;
    const middle = (good + bad) >> 1;
    return (await failsAt(commits[middle]?.commit)) ? search(good, middle) : search(middle, bad);
  }
  const green = commits.findIndex(({ commit }) => commit === run.lastGreen);
  let first = await search(Math.min(green, commits.length - 2), commits.length - 1);
  // The tests may have begun to fail for an outside reason, and then they fail at the last green commit too.
  if (first > 0 && (await failsAt(commits[first - 1]?.commit))) first = await search(-1, first - 1);
  const culprit = commits[first];
  if (!culprit || (first === 0 && (await failsAt(run.base)))) return { is: 'onBase' };
  return { is: 'found', commit: culprit.commit, item: (culprit.loop === run.name && culprit.item) || null };
}
