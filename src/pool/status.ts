// A pool's loops and their status, as the Temporal server and the remote report them now.

import { FORMAT } from '../format.ts';
import { writeJson } from '../home/files.ts';
import { type Identity, loopExists } from '../home/loop-files.ts';
import { withMutex } from '../home/mutex.ts';
import { loopPaths } from '../home/paths.ts';
import { nameIn, POOL_QUEUE, stepQueue } from '../loop/state/names.ts';
import type { Status } from '../loop/status/status.ts';
import type { Waiting } from '../loop/status/waiting-text.ts';
import { asUserError, findCheckout } from '../repo/checkout/checkout.ts';
import type { RepositoryRoot } from '../repo/checkout/root.ts';
import { changeOrigin, createRepository, openRepository } from '../repo/repository.ts';
import { connectToPool } from '../service/connection.ts';
import { healthOf, latestRun, unrecordedWait } from '../service/workflow-state.ts';
import { pull, pullUnlessGone } from './mirror.ts';
import type { Remote } from './remote.ts';
import { loopsOn, NotOnRemote } from './transport.ts';

/** One command asks for the status several times, so an answer is reused for this long. */
const FRESH_MS = 200;
/** Passes upload their transcripts about this often, which does not show in the workflow's history. */
const FETCH_EVERY_MS = 10_000;
const TIMEOUT_MS = 5000;
const ACTIVITY_QUEUE = 2;

export type PoolStatus = {
  /** The server has no workflow for the loop, or the remote has no refs for it. */
  lost: boolean;
  /** A worker has recently polled the repository's task queue. */
  served: boolean;
  /** A wait that the remote cannot show, because workers cannot write there. */
  unrecorded: Waiting | null;
  /** Why the status may be out of date. */
  unreachable: string | null;
};

/** The remote that a checkout's settings name now. */
type RemoteLookup = (checkout: string) => Promise<Remote | undefined>;

type CachedStatus = PoolStatus & { at: number; fetchedAt: number; history: string };

const cache = new Map<string, CachedStatus>();

/** Brings the loop's folder up to date. Where the server or the remote cannot be reached, it stays as it was. */
export function refreshFromPool(known: Status, remote: string, remoteIn: RemoteLookup): Promise<PoolStatus> {
  return withMutex(`pool status ${known.id}`, async () => {
    const current = await refresh(known, remote, remoteIn);
    cache.set(known.id, current);
    const { lost, served, unrecorded, unreachable } = current;
    return { lost, served, unrecorded, unreachable };
  });
}

/** Call it after this process has changed the loop, so that the next status is fresh. */
export const forgetPoolStatus = (loopId: string): void => void cache.delete(loopId);

async function refresh(known: Status, remote: string, remoteIn: RemoteLookup): Promise<CachedStatus> {
  const last = cache.get(known.id);
  if (last && performance.now() - last.at < FRESH_MS) return last;
  const recent = last && performance.now() - last.fetchedAt < FETCH_EVERY_MS ? last : undefined;
  const seen = await askServer(known, remote, recent?.served).catch((error) => ({
    ...{ lost: false, served: true, unrecorded: null, history: '' },
    unreachable: `Temporal could not be asked. ${error.cause?.details ?? error.message}`,
  }));
  if (recent?.history === seen.history) return { ...recent, at: performance.now() };
  const failed = await fetchLoop(known.id, remoteIn).catch((error) => ({
    lost: seen.lost || error instanceof NotOnRemote,
    unreachable:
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
  return client.withDeadline(Date.now() + TIMEOUT_MS, async () => {
    const [workflow, served] = await Promise.all([latestRun({ client }, id), wasServed || isServed(remote)]);
    return {
      lost: (await healthOf(client, workflow)).is === 'lost',
      served,
      unrecorded: served && workflow ? await unrecordedWait(client, workflow, phase) : null,
      unreachable: null,
      history: `${workflow?.runId} ${workflow?.historyLength} ${served}`,
    };
  });
}

/** A loop that was moved to its owner's machine keeps its id, and may run on the same server. */
export async function hasLeftPool(loopId: string): Promise<boolean> {
  const workflow = await latestRun(await connectToPool(), loopId);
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

const ASK_EVERY_MS = 5000;

const askedAt = new Map<string, number>();

/** Mirrors loops that were started on another machine: the one with this name, or else all that are running. */
export async function adoptLoops({ root, key }: RepositoryRoot, remote: Remote, name?: string) {
  const ids =
    name === undefined
      ? await runningOn(remote).catch(() => [])
      : (await loopsOn({ remote, ownerGitDir: key }, '*').catch(asUserError(`read ${remote.key}`)))
          .map(({ id }) => id)
          .filter((id) => id === name || nameIn(id)?.toLowerCase() === name.toLowerCase());

  for (const id of ids.filter((other) => nameIn(other) && !loopExists(other))) {
    const commit = (await findCheckout(root))?.commit;
    if (!commit) return;
    const repo = await changeOrigin(await createRepository(id, root, commit), { remote });
    const loop = { id, name: nameIn(id) ?? id, checkout: root };
    const identity: Identity = { version: FORMAT, ...loop, key, database: null, createdAt: Date.now() };
    await writeJson(loopPaths(id).identity, identity);
    await pullUnlessGone(repo);
  }
}

async function runningOn({ key }: Remote): Promise<string[]> {
  if (performance.now() < (askedAt.get(key) ?? Number.NEGATIVE_INFINITY) + ASK_EVERY_MS) return [];
  askedAt.set(key, performance.now());
  const { client } = await connectToPool();
  const query = `TaskQueue = '${POOL_QUEUE}' AND ExecutionStatus = 'Running' AND HandoffRepository = ${JSON.stringify(key)}`;
  const ids: string[] = [];
  await client.withDeadline(Date.now() + ASK_EVERY_MS, async () => {
    for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
  });
  return ids;
}
