// What follows the end of an item's pass.
import { afterSetback } from '../jobs/faults.ts';
import type { Loop } from '../schema/loop.ts';
import type { MissingPermission, PassResult, Reviewed, Worked } from '../schema/outcomes.ts';
import type { Permission } from '../schema/plan.ts';
import { itemOf, moveItem, startPass, updateItem, updateTrail } from '../state/items.ts';
import type { PassJob } from '../state/jobs.ts';
import { coversAll } from '../state/permissions.ts';
import { openQuestions, park, YES_OR_NO } from '../state/questions.ts';
import { addUsage } from '../state/usage.ts';
import { afterMisfire, failAttempt, parkStuck, remember } from './retries.ts';

const MOST_MORES = 10;
const MOST_SILENT_REVIEWS = 3;
export const PASSES_LOGGED = 200;

/** What a pass spent is counted even when its outcome no longer matters. */
export function charge(loop: Loop, job: PassJob, result: PassResult<{ is: string }>): Loop {
  const { usage, ...measures } = result.spent;
  const item = 'item' in job ? job.item : null;
  const outcome = result.is === 'ended' ? result.outcome.is : result.is;
  const record = { pass: job.pass, role: job.is, item, outcome, ...measures, usd: usage.usd };
  const passLog = [...loop.passLog, record].slice(-PASSES_LOGGED);
  const charged = { ...loop, passLog, usage: addUsage(loop.usage, usage) };
  return item ? updateItem(charged, item, (spender) => ({ usage: addUsage(spender.usage, usage) })) : charged;
}

export function afterPass<J extends PassJob, Outcome>(
  loop: Loop,
  job: J,
  result: PassResult<Outcome>,
  rule: (loop: Loop, outcome: Outcome, job: J) => Loop,
  now: number,
): Loop {
  switch (result.is) {
    case 'ended':
      return rule({ ...loop, setbacks: 0 }, result.outcome, job);
    case 'setback':
      return afterSetback(loop, job, result.setback, now);
    case 'interrupted':
      return loop;
  }
}

export function afterWork(loop: Loop, outcome: Worked, { item: id }: { item: string }): Loop {
  const { mores = 0, idled, unproven } = itemOf(loop, id).trail;
  const misfire = outcome.is === 'failed' ? outcome.misfire : null;
  // Whatever was established about the old work does not hold for the new.
  const next = updateTrail({ ...loop, misfires: misfire === null ? [] : loop.misfires }, id, {
    work: outcome.work,
    note: outcome.note,
    idled: outcome.is === 'more' && !outcome.changed,
    unproven: unproven && 'refused',
    proof: undefined,
    reviewed: undefined,
    objection: undefined,
    rejected: undefined,
    cutShort: undefined,
  });
  switch (outcome.is) {
    case 'done':
      return outcome.wanting ? seekLeave(next, id, outcome.wanting) : submit(next, id);
    case 'ask': {
      const { text, grant, call, options } = outcome;
      return park(next, id, { is: 'asked', text, grant, call }, grant || call ? YES_OR_NO : options);
    }
    case 'more': {
      const counted = updateTrail(next, id, { mores: mores + 1 });
      if (mores + 1 >= MOST_MORES)
        return parkStuck(counted, id, `It is not done after ${MOST_MORES} passes.`);
      if (idled && !outcome.changed) return failAttempt(counted, id, outcome.failure);
      return moveItem(counted, id, { is: 'open' });
    }
    case 'failed':
      if (misfire !== null) return afterMisfire(next, id, outcome.failure, misfire);
      return failAttempt(next, id, outcome.failure);
  }
}

/** A standing sign-off may have been given while the pass ran. */
export function seekLeave(loop: Loop, id: string, wanting: MissingPermission): Loop {
  if (coversAll(loop.signoffs, wanting.wanted)) return submit(loop, id);
  return park(loop, id, { is: 'leave', ...wanting }, YES_OR_NO);
}

/** A new standing sign-off frees every item that waits on the same thing. */
export function grantStanding(loop: Loop, leave: Permission[]): Loop {
  const signoffs = [...loop.signoffs, ...leave];
  return openQuestions(loop).reduce(
    (next, { item, topic }) =>
      item !== null && topic.is === 'leave' && coversAll(signoffs, topic.wanted) ? submit(next, item) : next,
    { ...loop, signoffs },
  );
}

/** Sends an item's kept work on its way: to the reviewer, and then to the landing line. */
export function submit(loop: Loop, id: string): Loop {
  const { kind, trail } = itemOf(loop, id);
  if (!trail.work) return moveItem(loop, id, { is: 'open' });
  const toReview = loop.terms.review && !trail.reviewed && kind !== 'study';
  return toReview ? startPass(loop, id, 'review') : moveItem(loop, id, { is: 'queued' });
}

export function afterReview(loop: Loop, outcome: Reviewed, { item: id }: { item: string }): Loop {
  switch (outcome.is) {
    case 'approved':
      return submit(updateTrail(loop, id, { reviewed: true }), id);
    case 'changes':
      if (!itemOf(loop, id).trail.search) return failAttempt(loop, id, outcome.failure);
      return moveItem(updateTrail(loop, id, { objection: outcome.failure }), id, { is: 'queued' });
    case 'silent': {
      const silentReviews = (itemOf(loop, id).trail.silentReviews ?? 0) + 1;
      const next = updateTrail(loop, id, { silentReviews });
      if (silentReviews < MOST_SILENT_REVIEWS) return submit(next, id);
      return parkStuck(remember(next, id, outcome.failure), id, 'The reviewer gave no verdict on it.');
    }
  }
}
