// Waiting that is no item's fault: limits, outages, lapsed logins, and trouble in the engine.
import { giveUpErrand } from '../owner/requests.ts';
import type { Hold, Loop } from '../schema/loop.ts';
import { type Job, jobsOf } from '../state/jobs.ts';
import type { Setback } from '../state/usage.ts';
import { afterNotifying } from '../status/notices.ts';

const LONGEST_BACKOFF = 15 * 60_000;
const LONGEST_DETAIL = 4000;

const backoff = ({ setbacks }: Loop): number => Math.min(2000 * 2 ** setbacks, LONGEST_BACKOFF);

/** One hold serves the whole loop. Of two, the longer stands. */
function hold(loop: Loop, next: Omit<Hold, 'spared'>, spared: string[]): Loop {
  const end = ({ until }: Pick<Hold, 'until'>) => until ?? Number.POSITIVE_INFINITY;
  const longer = loop.hold && end(loop.hold) >= end(next) ? loop.hold : next;
  const holds = loop.hold?.holds === 'everything' ? 'everything' : next.holds;
  return {
    ...loop,
    hold: { ...longer, detail: longer.detail.slice(0, LONGEST_DETAIL), holds, spared },
    setbacks: loop.setbacks + (loop.hold ? 0 : 1),
  };
}

const othersThan = (loop: Loop, job: Job): string[] =>
  jobsOf(loop)
    .map(({ key }) => key)
    .filter((key) => key !== job.key);

export function holdForOwner(loop: Loop, detail: string): Loop {
  return hold(loop, { reason: 'owner', detail, until: null, holds: 'models' }, []);
}

export function afterSetback(loop: Loop, job: Job, setback: Setback, now: number): Loop {
  if ('errand' in job) return giveUpErrand(loop, job, setback.detail);
  const reason = setback.is === 'outage' ? 'provider' : setback.is;
  // A reset of zero, over and over, must not become a busy loop.
  const wait = 'waitMs' in setback ? Math.max(setback.waitMs ?? backoff(loop), backoff(loop) / 20) : null;
  const until = wait === null ? null : now + Math.ceil(wait);
  return hold(loop, { reason, detail: setback.detail, until, holds: 'models' }, othersThan(loop, job));
}

/** An activity kept throwing, as it does on a full disk. The owner is told, and it is tried again by itself. */
export function afterTrouble(loop: Loop, job: Job, cause: string, now: number): Loop {
  if ('errand' in job) return giveUpErrand(loop, job, cause);
  if (job.is === 'notify') return afterNotifying(loop, { trouble: cause.slice(0, LONGEST_DETAIL) });
  const detail = `The ${job.is} step failed, and will be tried again: ${cause}`;
  const until = now + Math.min(backoff(loop), 60_000);
  return hold(loop, { reason: 'owner', detail, until, holds: 'everything' }, othersThan(loop, job));
}

export function afterFailedRecord(loop: Loop, cause: string): Loop {
  if (loop.oldRun) return loop;
  const failures = (loop.unrecorded?.failures ?? 0) + 1;
  return { ...loop, unrecorded: { failures, cause: cause.slice(0, LONGEST_DETAIL) } };
}

export function releaseHold(loop: Loop, now: number): Loop {
  return loop.hold?.until != null && loop.hold.until <= now ? { ...loop, hold: null } : loop;
}
