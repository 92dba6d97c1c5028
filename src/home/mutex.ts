// Taking turns within one process. Between processes, see lock.ts.
import { addAbortListener } from 'node:events';

/** By key: resolves when all the work that is in line has ended. */
const lines = new Map<string, Promise<void>>();

/** Runs `work` once all earlier work under the same key has ended. `signal` ends the wait, and gives up the place. */
export function withMutex<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const ahead = lines.get(key) ?? Promise.resolve();
  const own = (signal ? settled(ahead, signal) : ahead).then(work);
  const end: Promise<void> = Promise.allSettled([ahead, own]).then(() => {
    if (lines.get(key) === end) lines.delete(key);
  });
  lines.set(key, end);
  return own;
}

/** Waits until another's work has ended in any way, or until `signal` is aborted. */
export async function settled(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => {
    const listener = addAbortListener(signal, resolve);
    Promise.allSettled([work])
      .then(resolve)
      .then(() => listener[Symbol.dispose]());
  });
  signal.throwIfAborted();
}
