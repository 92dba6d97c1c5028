// Delivers a message to a loop exactly once, and waits for what comes of it. A message has an id, so it can be resent
// until its receipt arrives.
import { randomUUID } from 'node:crypto';
import { UserError } from '../../errors.ts';
import type { OnProgress } from '../../home/tools.ts';
import { receive } from '../../loop/owner/messages.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import type { Message, MessageBody } from '../../loop/schema/message.ts';
import type { Ref } from '../../loop/schema/texts.ts';
import { allJobsOf } from '../../loop/state/jobs.ts';
import { isFinished } from '../../loop/state/phases.ts';
import { assertFitsPayload } from '../../loop/state/sizes.ts';
import type { RequestStatus } from '../../loop/status/status.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { openRepository } from '../../repo/repository.ts';
import { type ServiceConnection, signalLoop } from '../../service/connection.ts';
import { logFile } from '../../service/process/files.ts';
import { restartIfNeeded } from '../../service/runs.ts';
import { openStorage } from '../../storage/open.ts';
import { type LoopRef, type LoopStatus, loopStatus, mustBeRestored, statusFrom } from '../loops.ts';
import { lockName } from '../names.ts';
import { connectFor, keepServed, snapshots, startWorkflow, untilReceived } from './execution.ts';

const RESEND_MS = 3000;
const TIMEOUT_MS = 60_000;

type Receipt = Loop['receipts'][number];

/** Resolves once the loop has taken the message, and throws its refusal as a UserError. */
export async function send(loop: LoopRef, body: MessageBody, onProgress?: OnProgress): Promise<LoopStatus> {
  const { needsRestore, remote } = await loopStatus(loop);
  if (needsRestore) throw mustBeRestored(loop);
  assertFitsPayload('That message', body);
  await (await openStorage(loop.id)).push(body);
  const message = { ...body, id: randomUUID(), loopId: loop.id };
  let deadline: number | undefined;
  let lastError = '';
  while (deadline === undefined || performance.now() < deadline) {
    let receipt: Receipt | undefined;
    try {
      // Connecting afresh restarts a service that was killed meanwhile.
      await using service = await connectFor(loop.id, onProgress);
      deadline ??= performance.now() + TIMEOUT_MS;
      receipt = await deliver(service, loop, message);
    } catch (error) {
      const transient = transientCause(error);
      if (!transient) throw error;
      deadline ??= performance.now() + TIMEOUT_MS;
      lastError = ` The last try ended in: ${transient.message}.`;
    }
    const snapshot = receipt ? undefined : await untilReceived(loop, message.id, RESEND_MS);
    receipt ??= snapshot && receiptIn(snapshot, message);
    if (receipt?.refusal) throw new UserError(receipt.refusal);
    if (receipt) return snapshot ? statusFrom(loop, snapshot) : loopStatus(loop);
    const obstacle = snapshot?.pool?.unreachable ?? snapshot?.status.lag;
    if (obstacle) lastError = ` What may be in the way: ${obstacle}\n`;
  }
  throw new UserError(
    `Loop ${loop.name} has not confirmed this after ${TIMEOUT_MS / 1000} s, and may yet act on it.${lastError} ` +
      (remote
        ? `Check that a worker of this version serves ${remote}.`
        : `Run "handoff doctor", and see ${logFile('worker')}.`),
  );
}

const receiptIn = ({ receipts }: Pick<Loop, 'receipts'>, { id }: Message) =>
  receipts.find(({ message }) => message === id);

/** gRPC's codes for a call that was cancelled, ran out of time, met a rate limit, or lost its server. */
const TRANSIENT_CODES = [1, 4, 8, 14];

function transientCause(error: unknown): Error | null {
  if (!(error instanceof Error)) return null;
  const isTransient =
    TRANSIENT_CODES.includes(Object(error).code) || error.message.startsWith('Failed to connect');
  return isTransient ? error : transientCause(error.cause);
}

/** Gives a receipt only if the loop is finished and stays so, since no workflow will write one then. */
function deliver(service: ServiceConnection, loop: LoopRef, message: Message): Promise<Receipt | undefined> {
  const signal = () => signalLoop(service.client, loop.id, message, message.id);
  return service.client.withDeadline(Date.now() + 3 * RESEND_MS, async () => {
    if (await signal()) return undefined;
    // Keeps `remove` and `restore` out while the loop is reopened.
    using _held = await lockName(loop.name);
    const status = await loopStatus(loop);
    const repository = status.remote ?? loop.checkout;
    const health = await restartIfNeeded(service, { id: loop.id, repository });
    if (await signal()) return undefined;
    if (health.is === 'lost' && !isFinished(status))
      throw mustBeRestored(loop, `Temporal says: ${health.why}`);

    const last = await recordedLoop(await openRepository(loop.id));
    if (!last) throw mustBeRestored(loop);
    const next = receive(last, message, Date.now());
    if (isFinished(next) && allJobsOf(next).length === 0) return receiptIn(next, message);
    await startWorkflow(service, last, null, message);
    return undefined;
  });
}

/** `signal` stops the waiting. It does not cancel the request. */
export type WaitOptions = { onProgress?: OnProgress; signal?: AbortSignal };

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

type Task = { is: 'ask'; words: Ref<string> } | { is: 'tryMerge'; commit: string; full?: boolean };

/** Sends a request that takes time, and waits for the result. */
export async function runRequest(loop: LoopRef, task: Task, { onProgress, signal }: WaitOptions) {
  const request = randomUUID();
  await send(loop, { ...task, request }, onProgress);
  const ended = ({ errands }: LoopStatus): RequestStatus | undefined => {
    const found = errands.find(({ id }) => id === request);
    if (!found) return { id: request, end: 'failed', text: 'The loop was restored meanwhile. Try again.' };
    return found.end === null ? undefined : found;
  };
  return waitFor(loop, ended, signal);
}

/** Waits for the first record if the loop has only just started. */
export async function openRecordedLoop(loop: LoopRef) {
  const repo = await openRepository(loop.id);
  return { repo, recorded: await waitFor(loop, async () => (await recordedLoop(repo)) ?? undefined) };
}
