import { addAbortListener } from 'node:events';
import { watch } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loopPaths } from '../../home/paths.ts';
import { type Latest, latestSnapshot, type NamedLoop } from '../loops.ts';

/** Used when the file cannot be watched: the system has no watches left, or the loop is on a pool. */
const POLL_MS = 300;

/**
 * The present snapshot, and then one each time that the file is replaced, or after `quietMs` in which it was not.
 * Ends when `signal` is aborted.
 */
export async function* snapshots(
  loop: NamedLoop,
  quietMs: number,
  signal?: AbortSignal,
): AsyncGenerator<Latest> {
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
  let last: Latest | undefined;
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
