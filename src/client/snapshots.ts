import { watch } from 'node:fs';
import { basename } from 'node:path';
import { loopPaths } from '../home/paths.ts';
import { readSnapshot, type Snapshot } from '../home/snapshot.ts';
import { type LoopRef, removed } from './loops.ts';

/**
 * The present snapshot, and then one each time that the file is replaced, or after `quietMs` in which it was not.
 * Ends when `signal` is aborted.
 */
export async function* snapshots(
  loop: LoopRef,
  quietMs: number,
  signal?: AbortSignal,
): AsyncGenerator<Snapshot> {
  const { root, snapshot: file } = loopPaths(loop.id);
  let changed = false;
  let wake = () => {};
  const notice = () => {
    changed = true;
    wake();
  };
  using watcher = watchFolder(root, (name) => (name === null || name === basename(file)) && notice());
  signal?.addEventListener('abort', notice);
  try {
    while (!signal?.aborted) {
      changed = false;
      const snapshot = await readSnapshot(loop.id);
      if (!snapshot) throw removed(loop);
      yield snapshot;
      if (changed) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, watcher ? quietMs : Math.min(quietMs, 200));
        wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  } finally {
    signal?.removeEventListener('abort', notice);
  }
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
