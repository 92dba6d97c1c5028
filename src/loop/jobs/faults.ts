// What follows a job that could not do its work: a rate limit, an outage, a lapsed login, or an error in the engine.
// Each adds its own wait, so that none hides another.

import { parkStuck } from '../items/retries.ts';
import { afterNotifying } from '../owner/notices.ts';
import { afterPullRequestError } from '../phases/pull-request.ts';
import type { Loop } from '../schema/loop.ts';
import type { ErrorDetails, StoredSetback } from '../schema/outcomes.ts';
import { awaitingFullGates } from '../state/full-runs.ts';
import { itemOf, openItem, updateLatest, updateRetries } from '../state/items.ts';
import { type Job, jobsOf } from '../state/jobs.ts';
import { spentBudget } from '../state/limits.ts';
import { endRequest } from '../state/requests.ts';
import { shortError } from '../state/sizes.ts';
import { addWait, hasWait, isFault, type WaitOf } from '../state/waits.ts';

const LONGEST_BACKOFF = 15 * 60_000;
/** Each has already outlasted Temporal's retries of the activity. */
const MOST_ERRORS = 2;
const ITEM_BACKOFF = 2000;
const MOST_CRASH_WAITS = 5;

const backoffOf = ({ faults }: Loop): number => Math.min(2000 * 2 ** faults.backoffs, LONGEST_BACKOFF);

/** The other jobs that are running may finish. `job` itself waits, even if an earlier wait spared it. */
function block(loop: Loop, job: Job, wait: WaitOf<'model' | 'stepFailed'>): Loop {
  const without = (keys: string[]) => keys.filter((key) => key !== job.key);
  const waits = loop.waits.map((old) => ('spared' in old ? { ...old, spared: without(old.spared) } : old));
  const backoffs = loop.faults.backoffs + (waits.some(isFault) ? 0 : 1);
  const spared = without(jobsOf(loop).map(({ key }) => key));
  return addWait({ ...loop, waits, faults: { ...loop.faults, backoffs } }, { ...wait, spared });
}

export function afterSetback(
  loop: Loop,
  job: Job,
  { cause, detail, waitMs }: StoredSetback,
  now: number,
): Loop {
  if ('request' in job) return endRequest(loop, job.request, { is: 'failed', text: detail });
  // A provider that keeps saying "retry in 0 s" must not cause a busy loop.
  const ms = Math.ceil(Math.max(waitMs ?? backoffOf(loop), backoffOf(loop) / 20));
  const until = cause === 'limit' || cause === 'outage' ? now + ms : null;
  return block(loop, job, { is: 'model', cause, detail, until, spared: [] });
}

/**
 * Its activity kept throwing. A fault of the machine is waited out, and costs no attempt. An error that belongs to one
 * item parks that item, so that the others go on.
 */
export function afterActivityError(
  loop: Loop,
  job: Job,
  cause: string,
  now: number,
  { isLocal, ranAgent, crashed }: ErrorDetails = {},
): Loop {
  const error = shortError(cause);
  if ('request' in job) return endRequest(loop, job.request, { is: 'aborted', error });
  const [awaiting] = job.is === 'fullGates' ? awaitingFullGates(loop) : [];
  if (awaiting) return endRequest(loop, awaiting.id, { is: 'aborted', error });
  if (job.is === 'notify') return afterNotifying(loop, { error });
  if (job.is === 'poll' || job.is === 'push' || job.is === 'reply')
    return afterPullRequestError(loop, error, now);
  const retryAt = (next: Loop, until: number | null) =>
    block(next, job, { is: 'stepFailed', step: job.is, error, until, spared: [] });

  const later = now + Math.min(backoffOf(loop), 60_000);
  // A crash ends every step that is running, and may have come from outside. So it parks no item.
  if (crashed) {
    const crashes = (loop.faults.crashes ?? 0) + Number(!hasWait(loop, 'stepFailed'));
    return retryAt(
      { ...loop, faults: { ...loop.faults, crashes } },
      crashes < MOST_CRASH_WAITS ? later : null,
    );
  }
  if (isLocal && 'item' in job) {
    const errors = (itemOf(loop, job.item).retries.errors ?? 0) + 1;
    if (errors < MOST_ERRORS && !ranAgent)
      return retryAt(updateRetries(loop, job.item, { errors }), now + ITEM_BACKOFF);
    return parkStuck(keepCheckpoint(loop, job), job.item, `Its ${job.is} step cannot finish (${error}).`);
  }
  // With no item to park, only the owner can keep the agent from being run for ever.
  if (isLocal && ranAgent && loop.faults.backoffs + 1 >= loop.config.attempts) return retryAt(loop, null);
  const counted = ranAgent && job.is === 'work' ? countRerun(loop, job, now) : loop;
  return retryAt(counted, later);
}

const keepCheckpoint = (loop: Loop, job: Job): Loop =>
  job.is === 'work' ? updateLatest(loop, job.item, { interruptedPass: job.pass }) : loop;

/** Each further run of the agent counts against `budget.passes`. If that is spent, the item waits like any other. */
function countRerun(loop: Loop, job: Job & { item: string }, now: number): Loop {
  if (spentBudget(loop, now)) return openItem(keepCheckpoint(loop, job), job.item);
  return { ...loop, counters: { ...loop.counters, workPasses: loop.counters.workPasses + 1 } };
}

/** Only errors in a row count towards parking an item. */
export const forgetErrors = (loop: Loop, job: Job): Loop =>
  'item' in job && itemOf(loop, job.item).retries.errors
    ? updateRetries(loop, job.item, { errors: 0 })
    : loop;

/** A rule would throw again on the same input, so the loop waits for its owner instead of retrying. */
export const afterRuleError = (loop: Loop, error: unknown): Loop =>
  addWait(loop, { is: 'ruleFailed', error: shortError(`${error}`) });
