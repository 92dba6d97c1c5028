// What follows a job that could not do its work, through no fault of an item: a rate limit, an outage, a lapsed login,
// or an error in the engine. Each adds its own wait, so that none hides another.
import { afterNotifying } from '../owner/notices.ts';
import { endRequest } from '../owner/requests.ts';
import type { Loop } from '../schema/loop.ts';
import type { StoredSetback } from '../schema/outcomes.ts';
import { type Job, jobsOf } from '../state/jobs.ts';
import { shortError } from '../state/sizes.ts';
import { addWait, isFault, type WaitOf } from '../state/waits.ts';

const LONGEST_BACKOFF = 15 * 60_000;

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

/** Its activity kept throwing. The owner is shown why, and it is tried again within a minute. */
export function afterActivityError(loop: Loop, job: Job, cause: string, now: number): Loop {
  const error = shortError(cause);
  if ('request' in job) return endRequest(loop, job.request, { is: 'aborted', error });
  if (job.is === 'notify') return afterNotifying(loop, { error });
  const until = now + Math.min(backoffOf(loop), 60_000);
  return block(loop, job, { is: 'stepFailed', step: job.is, error, until, spared: [] });
}

/** A rule would throw again on the same input, so the loop waits for its owner instead of retrying. */
export const afterRuleError = (loop: Loop, error: unknown): Loop =>
  addWait(loop, { is: 'ruleFailed', error: shortError(`${error}`) });
