// A loop's workflow, from the side of a command. The SDK is loaded by `connect`, while the server starts.

import { addAbortListener } from 'node:events';
import { watch } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FORMAT } from '../../format.ts';
import { writeJson } from '../../home/files.ts';
import { readIdentity } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { readSnapshot } from '../../home/snapshot.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import type { Message } from '../../loop/schema/message.ts';
import { replayMs } from '../../loop/state/limits.ts';
import { connect, connectToPool, type ServiceConnection } from '../../service/connection.ts';
import { startService } from '../../service/control.ts';
import { keyId } from '../../service/process/files.ts';
import { startRun } from '../../service/runs.ts';
import { databaseId } from '../../service/temporal/embedded-server.ts';
import { savedTarget } from '../../service/temporal/endpoint.ts';
import { type LatestSnapshot, type LoopStatus, latestSnapshot, type NamedLoop } from '../loops.ts';

/** Connects to the server that has the loop's workflow. */
export async function connectFor(loopId: string, onProgress?: OnProgress): Promise<ServiceConnection> {
  return (await readSnapshot(loopId))?.status.remote ? connectToPool() : connect(onProgress);
}

/** Starts this machine's service, if the loop needs it and it is down. */
export async function keepServed({ serviceRunning, remote }: LoopStatus): Promise<void> {
  if (!serviceRunning && !remote) await startService();
}

/** Starts from the doc set's commit `docs`, or for null, from the latest. `message` is the first thing that it hears. */
export async function startWorkflow(
  service: ServiceConnection,
  state: Loop,
  docs: string | null,
  message?: Message,
) {
  const { id } = state;
  const { remote } = state.config;
  const identity = await readIdentity(id);
  const database = !remote && savedTarget()?.is === 'embedded' ? databaseId() : null;
  const signedWith = remote ? undefined : keyId();
  await writeJson(loopPaths(id).identity, {
    ...identity,
    version: FORMAT,
    database,
    signedWith,
    lost: false,
  });
  const repository = remote ?? identity?.checkout ?? '';
  await startRun(service, { id, repository, remote, docs }, { taskTimeoutMs: replayMs(state), message });
}

/** Used when the file cannot be watched: the system has no watches left, or the loop is on a pool. */
const POLL_MS = 300;

/**
 * The present snapshot, and then one each time that the file is replaced, or after `quietMs` in which it was not.
 * Ends when `signal` is aborted.
 */
export async function* snapshots(loop: NamedLoop, quietMs: number, signal?: AbortSignal) {
  const { root, snapshot: file } = loopPaths(loop.id);
  let changed = new AbortController();
  const notice = () => changed.abort();
  using watcher = watchFolder(root, (name) => (name === null || name === basename(file)) && notice());
  using _listener = signal && addAbortListener(signal, notice);
  while (!signal?.aborted) {
    changed = new AbortController();
    const snapshot = await latestSnapshot(loop);
    yield snapshot;
    const waitMs = watcher && !snapshot.pool ? quietMs : POLL_MS;
    await sleep(waitMs, null, { signal: changed.signal }).catch(() => {});
  }
}

/** The first snapshot that has the message's receipt, or else the last one within `ms`. */
export async function untilReceived(loop: NamedLoop, messageId: string, ms: number) {
  let last: LatestSnapshot | undefined;
  for await (last of snapshots(loop, ms / 3, AbortSignal.timeout(ms)))
    if (last.receipts.some(({ message }) => message === messageId)) break;
  return last;
}

/** Null where the folder is gone, or the system has no watches left to give. */
function watchFolder(folder: string, onChange: (name: string | null) => void): Disposable | null {
  try {
    const watcher = watch(folder, (_, name) => onChange(name)).on('error', () => onChange(null));
    return { [Symbol.dispose]: () => watcher.close() };
  } catch {
    return null;
  }
}
