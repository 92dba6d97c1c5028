import type { JournalEntry } from '../journal/entries.ts';

const TICK_MS = 100;
/** A longer gap between two ticks means that the machine slept. */
const MAX_GAP_MS = 5000;

/** Counts a pass's working time, over all its attempts. Time spent paused, dead or asleep is left out. */
export function startClock(entries: JournalEntry[], limitMs: number) {
  const workedAt = (entry: JournalEntry) => ('workedMs' in entry && entry.workedMs) || 0;
  let worked = entries.reduce((most, entry) => Math.max(most, workedAt(entry)), 0);
  let last = performance.now();
  const expiry = new AbortController();
  const expired: AbortSignal = expiry.signal;

  function workedMs() {
    const now = performance.now();
    worked += Math.min(now - last, MAX_GAP_MS);
    last = now;
    if (worked >= limitMs) expiry.abort();
    return Math.round(worked);
  }

  const timer = setInterval(workedMs, TICK_MS);
  return { workedMs, expired, [Symbol.dispose]: () => clearInterval(timer) };
}

export function formatDuration(ms: number): string {
  return ms < 120_000 ? `${Number((ms / 1000).toFixed(1))} s` : `${Math.round(ms / 60_000)} min`;
}

export const outOfTime = (limitMs: number) => `The pass ran out of time after ${formatDuration(limitMs)}.`;
