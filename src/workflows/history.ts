// When a run of the workflow makes way for the next. An activity cannot outlive its run, so it is let end or cut short.
import { workflowInfo } from '@temporalio/workflow';
import type { Loop } from '../loop/schema/loop.ts';

/** Quick jobs end in this time. To wait for a slow one would leave every other slot idle. */
const DRAIN_MS = 20_000;

/**
 * Gives a function that tells when the jobs still running are to be cut short, or null while the run goes on.
 * Once Temporal suggests a new run, the loop takes the first moment at which no job runs. If none has come when the
 * history has doubled, which is still under the size at which Temporal warns, it drains.
 */
export function watchHistory({ oldRun }: Loop): (isIdle: boolean) => number | null {
  let suggested: { historyLength: number; historySize: number } | undefined;
  let cutAt: number | null = null;
  return (isIdle) => {
    const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
    if (cutAt !== null || !continueAsNewSuggested) return cutAt;
    suggested ??= { historyLength, historySize };
    const hasDoubled = historyLength > 2 * suggested.historyLength || historySize > 2 * suggested.historySize;
    if (oldRun) cutAt = Number.POSITIVE_INFINITY;
    else if (isIdle || hasDoubled) cutAt = Date.now() + DRAIN_MS;
    return cutAt;
  };
}
