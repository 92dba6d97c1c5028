// When a run continues as new. An activity cannot outlive its run, so running jobs must first end or be interrupted.
import type { Batch } from '../loop/jobs/activities.ts';

/** Quick jobs end in this time. Waiting for a slow one would leave every other slot idle. */
const DRAIN_MS = 20_000;

/**
 * Returns a function that gives the time at which running jobs are to be interrupted, or null while the run goes on.
 * Once Temporal suggests a new run, the loop takes the first moment at which no job runs. If there has been none by the
 * time the history has doubled, which is still below the size at which Temporal warns, it drains.
 */
export function watchHistory(): (history: Batch['history'], now: number, isIdle: boolean) => number | null {
  let suggested: Batch['history'] | undefined;
  let deadline: number | null = null;
  return (history, now, isIdle) => {
    if (deadline !== null || !history.isLong) return deadline;
    suggested ??= history;
    const hasDoubled = history.length > 2 * suggested.length || history.size > 2 * suggested.size;
    if (isIdle || hasDoubled) deadline = now + DRAIN_MS;
    return deadline;
  };
}
