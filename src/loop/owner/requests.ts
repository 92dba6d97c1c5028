// What the owner asks for and then waits for. An errand changes nothing in the plan, so it runs whatever the loop is
// doing, and when it goes wrong the owner is told at once: nothing is held or tried again.

import { UserError } from '../../errors.ts';
import type { Loop, OwnerRequest } from '../schema/loop.ts';
import type { Delivered, Replied } from '../schema/outcomes.ts';
import { takePass } from '../state/items.ts';

const MOST_ERRANDS = 20;

type Running = { errand: string };

function addErrand(loop: Loop, id: string, task: OwnerRequest['task']): Loop {
  const ended = loop.errands.filter(({ end }) => end !== null).slice(-MOST_ERRANDS);
  const open = loop.errands.filter(({ end }) => end === null);
  if (open.length >= MOST_ERRANDS) {
    throw new UserError(
      `Loop ${loop.name} has ${open.length} such requests under way. Try again when they end.`,
    );
  }
  return { ...loop, errands: [...ended, ...open, { id, task, end: null }] };
}

export function inquire(loop: Loop, id: string, words: string): Loop {
  const [counted, pass] = takePass(loop);
  return addErrand(counted, id, { is: 'ask', pass, words });
}

/** Gates a merge that `accept` has built. The loop's tip stays where it is. */
export const tryMerge = (loop: Loop, id: string, commit: string): Loop =>
  addErrand(loop, id, { is: 'acceptance', commit });

function endErrand(loop: Loop, id: string, end: OwnerRequest['end']): Loop {
  return { ...loop, errands: loop.errands.map((errand) => (errand.id === id ? { ...errand, end } : errand)) };
}

export const giveUpErrand = (loop: Loop, { errand }: Running, why: string): Loop =>
  endErrand(loop, errand, { is: 'failed', why: why.slice(0, 2000) });

export const giveUpErrands = (loop: Loop, why: string): Loop =>
  loop.errands.reduce((next, { id, end }) => (end ? next : giveUpErrand(next, { errand: id }, why)), loop);

export const afterReply = (loop: Loop, outcome: Replied, job: Running): Loop =>
  outcome.is === 'failed' ? giveUpErrand(loop, job, outcome.why) : endErrand(loop, job.errand, outcome);

export const afterAcceptance = (loop: Loop, outcome: Delivered, { errand }: Running): Loop =>
  endErrand(loop, errand, outcome.is === 'green' ? outcome : { is: 'red', text: outcome.detail });
