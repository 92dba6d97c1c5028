// The runs of the gates that `accept` waits for.

import { UserError } from '../../errors.ts';
import { wasDelivered } from '../../loop/state/phases.ts';
import { shortId } from '../../text.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { runRequest, type WaitOptions } from '../workflow/send.ts';

/** What a red gate said, or null. */
async function run(loop: LoopRef, task: { commit: string; full?: boolean }, options: WaitOptions) {
  const { end, text } = await runRequest(loop, { is: 'tryMerge', ...task }, options);
  if (end === 'green' || end === 'red') return end === 'red' ? text : null;
  throw new UserError(`The gates could not run, so nothing was changed. ${text}`);
}

async function runFull(loop: LoopRef, { fullGates }: LoopStatus, commit: string, options: WaitOptions) {
  if (!fullGates) return null;
  const isKnown = fullGates.last?.commit === commit && fullGates.last.red === null;
  if (!isKnown) options.onProgress?.(`Waiting for the full gates on ${shortId(commit)}`);
  const failure = isKnown ? null : await run(loop, { commit, full: true }, options);
  const { questions } = await loopStatus(loop);
  const asked = questions.find(
    ({ topic, signoff, answer }) => topic === 'knownReds' && !signoff && answer === null,
  );
  if (failure !== null || !asked) return failure;
  throw new UserError(
    `A full gate has tests that already fail on the base, so nothing was changed. Answer ${asked.id} first: "handoff questions ${loop.name}".`,
  );
}

/** Runs the gates on a fresh checkout of `commit`, and then the full gates. Null if all pass. */
export async function failureAt(loop: LoopRef, status: LoopStatus, commit: string, options: WaitOptions) {
  return (await run(loop, { commit }, options)) ?? runFull(loop, status, commit, options);
}

/** A delivered tip has passed the full gates, or else the owner chose to have it red. */
export async function assertFullyGreen(loop: LoopRef, status: LoopStatus, options: WaitOptions) {
  if (wasDelivered(status)) return;
  const failure = await runFull(loop, status, status.tip, options);
  if (failure === null) return;
  throw new UserError(
    `A full gate is red on what has landed, so nothing was changed. Accept again once the loop has repaired it: "handoff status ${loop.name}".\n\n${failure}`,
  );
}
