// Sends a loop a request that takes time, and waits for the result.

import { randomUUID } from 'node:crypto';
import { UserError } from '../../errors.ts';
import type { OnProgress } from '../../home/tools.ts';
import { assertFewWords } from '../../loop/owner/intent.ts';
import type { Ref } from '../../loop/schema/texts.ts';
import type { RequestStatus } from '../../loop/status/status.ts';
import { putText } from '../../repo/records/texts.ts';
import { openRepository } from '../../repo/repository.ts';
import { type LoopRef, type LoopStatus, mustBeRestored, statusFrom } from '../loops.ts';
import { keepServed } from './execution.ts';
import { send } from './send.ts';
import { snapshots } from './snapshots.ts';

/** `signal` stops the waiting. It does not cancel the request. */
export type WaitOptions = { onProgress?: OnProgress; signal?: AbortSignal };

/** Stores the owner's words, which then travel by reference. `example` is shown if there are none. */
export async function storeWords(loop: LoopRef, words: string, example: string): Promise<Ref<string>> {
  if (words.trim() === '') throw new UserError(`No words were given. For example: ${example}`);
  assertFewWords(words);
  return putText(await openRepository(loop.id), words);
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
  task: { is: 'ask'; words: Ref<string> } | { is: 'tryMerge'; commit: string },
  { onProgress, signal }: WaitOptions,
): Promise<RequestStatus> {
  const request = randomUUID();
  await send(loop, { ...task, request }, onProgress);
  const ended = ({ errands }: LoopStatus): RequestStatus | undefined => {
    const found = errands.find(({ id }) => id === request);
    if (!found) return { id: request, end: 'failed', text: 'The loop was restored meanwhile. Try again.' };
    return found.end === null ? undefined : found;
  };
  return waitFor(loop, ended, signal);
}
