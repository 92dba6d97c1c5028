import { withMutex } from '../home/mutex.ts';
import { POOL_QUEUE, stepQueue } from '../loop/state/names.ts';
import type { Status } from '../loop/status/status.ts';
import type { Waiting } from '../loop/status/waiting.ts';
import { changeOrigin, openRepository } from '../repo/repository.ts';
import { connectToPool, nullIfGone } from '../service/connection.ts';
import { stateOf, unrecordedWait } from '../service/workflow-state.ts';
import { pull } from './mirror.ts';
import type { Remote } from './remote.ts';
import { NotOnRemote } from './transport.ts';

/** A command asks for the status several times over. */
const FRESH_MS = 200;
/** Passes send their transcripts about this often, and that leaves no trace in the workflow's history. */
const FETCH_EVERY_MS = 10_000;
const PATIENCE_MS = 5000;
const ACTIVITY_QUEUE = 2;

export type PoolStatus = {
  /** The server has no workflow for it, or the remote no refs. */
  lost: boolean;
  /** A worker has lately asked for its repository's work. */
  served: boolean;
  /** A wait that the remote cannot show, because workers cannot write there. */
  unrecorded: Waiting | null;
  /** Why the status may be out of date. */
  trouble: string | null;
};

/** The remote that a checkout's settings name now. */
type RemoteLookup = (checkout: string) => Promise<Remote | undefined>;

type Look = PoolStatus & { at: number; fetchedAt: number; history: string };

const looks = new Map<string, Look>();

/** Brings the loop's folder up to date. Where the server or the remote cannot be reached, it stays as it was. */
export function refreshFromPool(known: Status, remote: string, remoteIn: RemoteLookup): Promise<PoolStatus> {
  return withMutex(`look ${known.id}`, async () => {
    const last = looks.get(known.id);
    const look =
      last && performance.now() - last.at < FRESH_MS ? last : await lookAgain(known, remote, remoteIn, last);
    looks.set(known.id, look);
    const { lost, served, unrecorded, trouble } = look;
    return { lost, served, unrecorded, trouble };
  });
}

/** After a change that this process has made itself. */
export const forgetPoolStatus = (loopId: string): void => void looks.delete(loopId);

async function lookAgain(
  known: Status,
  remote: string,
  remoteIn: RemoteLookup,
  last: Look | undefined,
): Promise<Look> {
  const recent = last && performance.now() - last.fetchedAt < FETCH_EVERY_MS ? last : undefined;
  const seen = await askServer(known, remote, recent?.served).catch((error) => ({
    ...{ lost: false, served: true, unrecorded: null, history: '' },
    trouble: `Temporal could not be asked. ${error.cause?.details ?? error.message}`,
  }));
  if (recent?.history === seen.history) return { ...recent, at: performance.now() };
  const failed = await fetchLoop(known.id, remoteIn).catch((error) => ({
    lost: seen.lost || error instanceof NotOnRemote,
    trouble:
      error instanceof NotOnRemote
        ? `${error.message} To forget it here: handoff remove ${known.name}`
        : `${remote} could not be read. ${error.reason ?? error.message}`,
  }));
  return { ...seen, ...failed, at: performance.now(), fetchedAt: performance.now() };
}

/** A token in the remote's URL may have been replaced since the mirror was made. */
async function fetchLoop(loopId: string, remoteIn: RemoteLookup): Promise<void> {
  const { remote: stored, ...repo } = await openRepository(loopId);
  if (!stored) return;
  await pull({ ...repo, remote: stored }).catch(async (error) => {
    const remote = await remoteIn(repo.checkout);
    if (remote?.key !== stored.key || remote.url === stored.url) throw error;
    await pull(await changeOrigin(repo, { remote }));
  });
}

async function askServer({ id, phase }: Status, remote: string, wasServed?: boolean) {
  const { client } = await connectToPool();
  return client.withDeadline(Date.now() + PATIENCE_MS, async () => {
    const [workflow, served] = await Promise.all([
      client.workflow.getHandle(id).describe().catch(nullIfGone),
      wasServed || isServed(remote),
    ]);
    return {
      lost: !workflow || !['RUNNING', 'COMPLETED'].includes(stateOf(workflow)),
      served,
      unrecorded: served && workflow ? await unrecordedWait(client, workflow, phase) : null,
      trouble: null,
      history: `${workflow?.runId} ${workflow?.historyLength} ${served}`,
    };
  });
}

/** A loop that was moved to its owner's machine keeps its id, and may run on the same server. */
export async function hasLeftPool(loopId: string): Promise<boolean> {
  const { client } = await connectToPool();
  const workflow = await client.workflow.getHandle(loopId).describe().catch(nullIfGone);
  return workflow !== null && workflow.taskQueue !== POOL_QUEUE;
}

export async function isServed(remote: string): Promise<boolean> {
  const { client } = await connectToPool();
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: stepQueue(remote) },
    taskQueueType: ACTIVITY_QUEUE,
  });
  return pollers.length > 0;
}
