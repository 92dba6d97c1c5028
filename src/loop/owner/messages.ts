// The owner's messages. Each has an id, is applied once, and leaves a receipt for the sender to find.

import { UserError } from '../../errors.ts';
import { restartLine } from '../items/merge-queue.ts';
import { queueMerge } from '../items/owner-commits.ts';
import { afterSteering, changePlan, NO_CHANGE } from '../items/plan-changes.ts';
import { type Extension, extend } from '../phases/extension.ts';
import { startTrial } from '../phases/signoff-round.ts';
import type { Budget, Loop, LoopConfig, PlanChange } from '../schema/loop.ts';
import type { Settings } from '../schema/settings.ts';
import type { Ref } from '../schema/texts.ts';
import { takePass } from '../state/items.ts';
import { isFinished } from '../state/phases.ts';
import { openQuestions, REJECT } from '../state/questions.ts';
import { giveUpErrands, inquire, tryMerge } from './requests.ts';
import { type Answer, answer, assertFewWords } from './verdicts.ts';

export type MessageBody =
  /** A `verdict` is given in the sign-off round, and an `answer` after it. */
  | ({ is: 'verdict' | 'answer' } & Answer)
  | { is: 'steer'; words: string }
  | { is: 'change'; change: PlanChange }
  | { is: 'pause' | 'stop' }
  /** Only the owner's own `resume` brings settings; a timed one has none. */
  | { is: 'resume'; settings?: { stored: Ref<Settings>; terms: LoopConfig }; budget?: Partial<Budget> }
  | { is: 'hours'; open: boolean }
  /** `commit` is the head of the base branch, already in the engine's repository. */
  | { is: 'sync'; commit: string }
  | ({ is: 'extend' } & Extension)
  /** The sender names the `errand`, and finds its end in the status. */
  | { is: 'ask'; errand: string; words: string }
  | { is: 'tryMerge'; errand: string; commit: string }
  /** `commit` has been merged into the base branch. */
  | { is: 'accept'; commit: string }
  /** Look at the loop's branch now: the owner may have committed to it, or left it. */
  | { is: 'look' };

export type Message = MessageBody & { id: string; loop: string };

const RECEIPTS_KEPT = 200;

export function receive(loop: Loop, message: Message, now: number): Loop {
  if (message.loop !== loop.id || loop.receipts.some((receipt) => receipt.message === message.id))
    return loop;
  const withReceipt = (next: Loop, refusal: string | null): Loop => ({
    ...next,
    receipts: [...loop.receipts, { message: message.id, refusal }].slice(-RECEIPTS_KEPT),
  });
  try {
    const next = apply(loop, message, now);
    // An owner who has been at the keyboard may have committed to the loop's branch.
    return withReceipt({ ...next, lookAtBranch: loop.round ? null : loop.revision + 1 }, null);
  } catch (error) {
    if (error instanceof UserError) return withReceipt(loop, error.message);
    throw error;
  }
}

function apply(loop: Loop, message: Message, now: number): Loop {
  const isTaken = ['extend', 'accept', 'ask', 'tryMerge'].includes(message.is);
  if (
    isFinished(loop) &&
    !isTaken &&
    !(loop.phase === 'stopped' && ['resume', 'stop'].includes(message.is))
  ) {
    const way = loop.phase === 'stopped' ? 'resume' : 'extend';
    throw new UserError(`Loop ${loop.name} is ${loop.phase}. "handoff ${way} ${loop.name}" opens it again.`);
  }
  if ('words' in message) assertFewWords(message.words);
  switch (message.is) {
    case 'verdict':
    case 'answer':
      return answer(loop, message, now);
    case 'steer':
      return steer(loop, message.words, now);
    case 'change':
      return changePlan(armed(loop), message.change);
    case 'pause':
      return { ...loop, paused: loop.phase !== 'delivered' };
    case 'stop':
      return { ...giveUpErrands(loop, 'The loop was stopped.'), phase: 'stopped' };
    case 'resume':
      return resume(loop, message);
    case 'hours':
      return { ...loop, offHours: !message.open };
    case 'sync':
      return queueMerge(armed(loop), message.commit, 'base');
    case 'extend':
      return extend(loop, message);
    case 'ask':
      return inquire(loop, message.errand, message.words);
    case 'tryMerge':
      return tryMerge(loop, message.errand, message.commit);
    case 'accept':
      return loop.phase === 'delivered' && message.commit === loop.tip
        ? { ...loop, phase: 'accepted' }
        : loop;
    case 'look':
      return loop;
  }
}

function armed(loop: Loop): Loop {
  if (loop.round === null) return loop;
  throw new UserError(
    `Loop ${loop.name} is not armed yet. Finish its sign-off round first: "handoff questions".`,
  );
}

function steer(loop: Loop, words: string, now: number): Loop {
  const start = openQuestions(loop).find(({ topic }) => topic.is === 'start');
  // Before the start, steering is a verdict on the plan, which is then revised.
  if (start && loop.discovered) {
    return answer(loop, { question: start.id, words, choice: REJECT, always: false }, now);
  }
  const [counted, pass] = takePass(armed(loop));
  const next = { ...counted, steering: [...loop.steering, { pass, words }] };
  if (loop.terms.conversational) return next;
  return afterSteering(next, { is: 'proposed', change: NO_CHANGE, summary: null }, { pass, words });
}

function resume(loop: Loop, { settings, budget }: Message & { is: 'resume' }): Loop {
  const raisedBudget = { ...loop.raisedBudget, ...budget };
  let next: Loop = {
    ...loop,
    paused: false,
    hold: null,
    unrecorded: undefined,
    setbacks: 0,
    misfires: [],
    raisedBudget,
  };
  const changed = settings !== undefined && settings.stored !== loop.settings;
  if (settings && changed)
    next = restartLine({ ...withTerms(next, settings.terms), settings: settings.stored });

  if (next.round === null) return next.phase === 'stopped' ? { ...next, phase: 'running' } : next;
  if (next.task?.is === 'discovery') return { ...next, phase: 'discovering' };
  // The owner may have mended the environment, so the base is tried again.
  return next.phase === 'signoff' && settings === undefined ? next : startTrial(next);
}

/** A gate that the owner has rewritten or removed is as they now say, even one that was off or waits to be mended. */
function withTerms(loop: Loop, terms: LoopConfig): Loop {
  const before = loop.terms.gates;
  const stands = (name: string) => before[name] === terms.gates[name];
  const gateChanges = Object.fromEntries(Object.entries(loop.gateChanges).filter(([name]) => stands(name)));
  const items = loop.items.map((item) => {
    const gates = Object.entries(item.gates).filter(
      ([name]) => stands(name) || loop.gateChanges[name] !== null,
    );
    return { ...item, gates: Object.fromEntries(gates) };
  });
  return { ...loop, terms, gateChanges, items };
}
