// The way from finished work to the merge queue: the precheck, one free pass for surviving mutants, and the review.
import type { Failure, Loop } from '../schema/loop.ts';
import type { Prechecked, Reviewed } from '../schema/outcomes.ts';
import {
  enqueue,
  itemOf,
  openItem,
  startPass,
  startPrecheck,
  updateHistory,
  updateItem,
  updateLatest,
  updateRetries,
} from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { KINDS } from '../state/kinds.ts';
import { budgetOf, spentBudget } from '../state/limits.ts';
import { afterConflict, failAttempt, parkStuck, remember } from './retries.ts';

const MOST_SILENT_REVIEWS = 3;

/** Sends the item's latest work to the next step that it has not passed: precheck, review or the merge queue. */
export function submit(loop: Loop, id: string): Loop {
  const { kind, latest } = itemOf(loop, id);
  if (!latest.work) return openItem(loop, id);
  if (latest.work.needsPrecheck && !latest.prechecked) return startPrecheck(loop, id);
  const toReview = loop.config.review && !latest.reviewed && KINDS[kind].lands;
  return toReview ? startPass(loop, id, 'review') : enqueue(loop, id, latest.work);
}

/** precheck → review, queued, open, or a failed attempt */
export function afterPrecheck(loop: Loop, outcome: Prechecked, { item: id, work }: JobOf<'precheck'>): Loop {
  if (outcome.is === 'red') return (outcome.withOthers ? afterConflict : failWork)(loop, id, outcome.failure);
  const { mutants } = outcome;
  const next = updateLatest(loop, id, { prechecked: true, mutants });
  const { latest, history } = itemOf(next, id);
  if (!outcome.sendsBack || history.sentBack || history.search || !hasPassToSpare(loop))
    return submit(next, id);
  const fallback = { work, note: latest.note, mutants };
  const urgent = updateItem(next, id, () => ({ urgent: true }));
  return openItem(updateHistory(urgent, id, { sentBack: true, fallback }), id);
}

/** Mutants must not use up a budget that the plan needs, or the loop would wait for its owner because of them. */
function hasPassToSpare(loop: Loop): boolean {
  const needed = loop.items.filter(({ stage }) => stage.is === 'open' || stage.is === 'parked').length;
  const hasRoom = loop.counters.workPasses + needed < budgetOf(loop).passes;
  return hasRoom && !spentBudget(loop, loop.clock.workingSince ?? 0);
}

/** The pass for surviving mutants did no good, so the work from before it goes on, at no attempt. */
export function fallBack(loop: Loop, id: string): Loop {
  const { fallback } = itemOf(loop, id).history;
  const restored = updateItem(loop, id, () => ({ latest: { ...fallback, prechecked: true } }));
  return submit(dropFallback(restored, id), id);
}

export const dropFallback = (loop: Loop, id: string): Loop =>
  updateHistory(loop, id, { fallback: undefined });

/** A failed attempt, unless it only answered mutants. A model may mend that once, since its new test may have found a bug. */
export function failWork(loop: Loop, id: string, failure: Failure): Loop {
  const { history, retries } = itemOf(loop, id);
  const { conversational, attempts } = loop.config;
  const mayMend = conversational && failure.cause !== 'agent' && !retries.failed && attempts > 1;
  return history.fallback && !mayMend ? fallBack(loop, id) : failAttempt(loop, id, failure);
}

/** review → queued, another review, or a failed attempt */
export function afterReview(loop: Loop, outcome: Reviewed, { item: id }: JobOf<'review'>): Loop {
  const { latest, retries, history } = itemOf(loop, id);
  switch (outcome.is) {
    case 'approved':
      return submit(
        updateLatest(loop, id, {
          reviewed: true,
          reasons: outcome.reasons,
          mutants: outcome.mutants ?? latest.mutants,
        }),
        id,
      );
    case 'unfounded': {
      // The reviewer may have other reasons, so it is told once. A second such test is no objection either.
      const overruled = latest.unfounded !== undefined;
      return submit(updateLatest(loop, id, { unfounded: outcome.why, reviewed: overruled, overruled }), id);
    }
    case 'changes': {
      const handedIn = outcome.test && [...(history.reviewerTests ?? []), { test: outcome.test }];
      // The work from before the mutants has the same faults, and no review.
      const next = updateHistory(dropFallback(loop, id), id, handedIn ? { reviewerTests: handedIn } : {});
      if (!history.search || !latest.work) return failAttempt(next, id, outcome.failure);
      // A search scores every attempt by its gates, even one that cannot land.
      return enqueue(updateLatest(next, id, { objection: outcome.failure }), id, latest.work);
    }
    case 'silent': {
      const silentReviews = (retries.silentReviews ?? 0) + 1;
      const next = updateRetries(loop, id, { silentReviews });
      if (silentReviews < MOST_SILENT_REVIEWS) return submit(next, id);
      return parkStuck(remember(next, id, outcome.failure), id, 'The reviewer gave no verdict on it.');
    }
  }
}
