// Applies the owner's messages. Each has an id, is applied once, and leaves a receipt for its sender to find.

import { UserError } from '../../errors.ts';
import { addFollowUp } from '../items/follow-ups.ts';
import { restartQueue } from '../items/merge-queue.ts';
import { queueMerge } from '../items/owner-commits.ts';
import { afterSteering, changePlan, NO_CHANGE } from '../items/plan-changes.ts';
import { markAccepted } from '../phases/delivery.ts';
import { extend } from '../phases/extension.ts';
import { requestFullGates } from '../phases/full-gates.ts';
import { retryPullRequest, startFollowing } from '../phases/pull-request.ts';
import { startTrial } from '../phases/signoff-round.ts';
import type { Loop, LoopConfig, Topic } from '../schema/loop.ts';
import type { Message, MessageOf } from '../schema/message.ts';
import { allGates, updateChecks } from '../state/checks.ts';
import { takePass } from '../state/items.ts';
import { isFinished, roundOf, stop } from '../state/phases.ts';
import { followed } from '../state/pull-request.ts';
import { reopenStart, startQuestion, withdraw } from '../state/questions.ts';
import { abortRequests, addRequest } from '../state/requests.ts';
import { shortError } from '../state/sizes.ts';
import { awaitBranchCheck, endWaits, isFault, setWait } from '../state/waits.ts';
import { answer } from './verdicts.ts';

const RECEIPTS_KEPT = 200;

/** Never throws: a message that cannot be applied is refused. `malformed` says why it failed its schema, if it did. */
export function receive(loop: Loop, message: Message, now: number, malformed?: string): Loop {
  if (message.loopId !== loop.id || loop.receipts.some((receipt) => receipt.message === message.id))
    return loop;
  const withReceipt = (next: Loop, refusal: string | null): Loop => ({
    ...next,
    receipts: [...loop.receipts, { message: message.id, refusal }].slice(-RECEIPTS_KEPT),
  });
  try {
    if (malformed) throw new UserError(`Loop ${loop.name} cannot read that message: ${malformed}`);
    const next = apply(loop, message, now);
    // An owner who has been at the keyboard may have committed to the loop's branch.
    return withReceipt(roundOf(loop) ? next : awaitBranchCheck(next), null);
  } catch (error) {
    const why =
      error instanceof UserError ? error.message : `A bug in Handoff kept that from working: ${error}`;
    return withReceipt(loop, shortError(why));
  }
}

function assertTakes(loop: Loop, { is }: Message): void {
  const isStopped = loop.phase.is === 'stopped';
  const taken = ['extend', 'accept', 'ask', 'tryMerge', 'rewrite', ...(isStopped ? ['resume', 'stop'] : [])];
  if (!isFinished(loop) || taken.includes(is)) return;
  const command = `handoff ${isStopped ? 'resume' : 'extend'} ${loop.name}`;
  throw new UserError(`Loop ${loop.name} is ${loop.phase.is}. "${command}" opens it again.`);
}

function apply(loop: Loop, message: Message, now: number): Loop {
  assertTakes(loop, message);
  switch (message.is) {
    case 'verdict':
    case 'answer':
      return answer(loop, message, now);
    case 'steer':
      return steer(loop, message, now);
    case 'change':
      return changePlan(armed(loop), message.change);
    case 'revise':
      return addFollowUp(armed(loop), message.followUp);
    case 'pause':
      return setWait(loop, 'paused', loop.phase.is !== 'delivered' || followed(loop) !== null);
    case 'stop':
      return stop(abortRequests(withdraw(loop, isProposal), 'The loop was stopped.'));
    case 'resume':
      return resume(retryPullRequest(loop), message);
    case 'hours':
      return setWait(loop, 'offHours', !message.open);
    case 'sync':
      return queueMerge(armed(loop), message.commit, 'base');
    case 'rewrite':
      if (loop.rewrite) throw new UserError(`Loop ${loop.name} is taking in another rewrite. Try again.`);
      return { ...armed(loop), rewrite: message.rewrite };
    case 'extend':
      return extend(loop, message);
    case 'ask': {
      const [counted, pass] = takePass(loop);
      return addRequest(counted, message.request, { is: 'ask', pass, words: message.words });
    }
    case 'tryMerge':
      if (message.full) return requestFullGates(loop, message.request, message.commit);
      return addRequest(loop, message.request, { is: 'acceptance', commit: message.commit });
    case 'accept':
      return loop.phase.is === 'delivered' && message.commit === loop.tip ? markAccepted(loop) : loop;
    case 'follow':
      return startFollowing(loop, message);
    case 'look':
      return loop;
  }
}

/** A proposed change of plan would keep a stopped loop from being extended. */
const isProposal = ({ is }: Topic) => is === 'steer';

function armed(loop: Loop): Loop {
  if (roundOf(loop) === null) return loop;
  throw new UserError(
    `Loop ${loop.name} is not armed yet. Finish its sign-off round first: "handoff questions".`,
  );
}

function steer(loop: Loop, { words }: MessageOf<'steer'>, now: number): Loop {
  const start = startQuestion(loop);
  // Before the start, steering is a verdict on the plan, which is then revised.
  if (start && loop.discovered) {
    const given = { question: start.id, words, saysMore: true, choice: null, always: false };
    return answer(reopenStart(loop), given, now);
  }
  const [counted, pass] = takePass(armed(loop));
  const next = { ...counted, steering: [...loop.steering, { pass, words }] };
  if (loop.config.conversational) return next;
  return afterSteering(next, { is: 'proposed', change: NO_CHANGE, summary: null }, { pass, words });
}

function resume(loop: Loop, { settings, budget }: MessageOf<'resume'>): Loop {
  let next: Loop = {
    ...setWait(endWaits(loop, isFault), 'paused', false),
    faults: { ...loop.faults, backoffs: 0, crashes: undefined, launches: [], records: null },
    raisedBudget: { ...loop.raisedBudget, ...budget },
  };
  if (settings && settings.stored !== loop.settings)
    next = restartQueue({ ...withConfig(next, settings.config), settings: settings.stored });

  const phase = loop.phase.is === 'stopped' ? loop.phase.during : loop.phase;
  if (!phase) return { ...next, phase: { is: 'running', task: null } };
  if (!('round' in phase) || (phase.is === 'discovering' && phase.task.is === 'discovery'))
    return { ...next, phase };
  // The owner may have fixed the environment, so the base is tried again.
  return loop.phase.is === 'signoff' && settings === undefined ? next : startTrial(next);
}

/** A gate that the owner has rewritten or removed is as they now say, even if it was off or an item was to fix it. */
function withConfig(loop: Loop, config: LoopConfig): Loop {
  const isUnchanged = (name: string) => allGates(loop.config)[name] === allGates(config)[name];
  const overrides = Object.entries(loop.checks.overrides).filter(([name]) => isUnchanged(name));
  const items = loop.items.map((item) => {
    const gates = Object.entries(item.gates).filter(
      ([name]) => isUnchanged(name) || loop.checks.overrides[name] !== null,
    );
    return { ...item, gates: Object.fromEntries(gates) };
  });
  return updateChecks(
    { ...loop, config, items },
    { overrides: Object.fromEntries(overrides), deferred: loop.checks.deferred?.filter(isUnchanged) },
  );
}
