// Sends a loop a request that takes time, and waits for the result.
import { randomUUID } from 'node:crypto';
import { UserError } from '../../errors.ts';
import type { OnProgress } from '../../home/tools.ts';
import { assertFewWords } from '../../loop/owner/verdicts.ts';
import type { RequestStatus } from '../../loop/status/status.ts';
import { type LoopRef, type LoopStatus, mustBeRestored, statusFrom } from '../loops.ts';
import { keepServed } from './execution.ts';
import { send } from './send.ts';
import { snapshots } from './snapshots.ts';

/** `signal` stops the waiting. It does not cancel the request. */
export type WaitOptions = { onProgress?: OnProgress; signal?: AbortSignal };

export function assertWords(words: string, example: string): void {
  if (words.trim() === '') throw new UserError(`No words were given. For example: ${example}`);
  assertFewWords(words);
}

/** Watches the loop's status until `find` gives a value. Keeps the service running meanwhile. */
export async function waitFor<Found>(
  loop: LoopRef,
  find: (status: LoopStatus) => Found | undefined | Promise<Found | undefined>,
  signal?: AbortSignal,
): Promise<Found> {
  for await (const snapshot of snapshots(loop, 1000, signal)) {
    const status = await statusFrom(loop, snapshot);
    const found = await find(status);
    if (found !== undefined) return found;
    if (status.needsRestore) throw mustBeRestored(loop);
    await keepServed(status);
  }
  throw signal?.reason;
}

export async function runRequest(
  loop: LoopRef,
  task: { is: 'ask'; words: string } | { is: 'tryMerge'; commit: string },
  { onProgress, signal }: WaitOptions,
): Promise<RequestStatus> {
  const errand = randomUUID();
  await send(loop, { ...task, errand }, onProgress);
  const ended = ({ errands }: LoopStatus): RequestStatus | undefined => {
    const found = errands.find(({ id }) => id === errand);
    if (!found) return { id: errand, end: 'failed', text: 'The loop was restored meanwhile. Try again.' };
    return found.end === null ? undefined : found;
  };
  return waitFor(loop, ended, signal);
}
