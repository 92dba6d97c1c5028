// A keyed mutex within one process. Between processes, see lock.ts.
import { addAbortListener } from 'node:events';

/** For each key, a promise that resolves when all queued work has ended. */
const queues = new Map<string, Promise<void>>();

/** Runs `work` after all earlier work with the same key. Aborting `signal` cancels the wait. */
export function withMutex<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const ahead = queues.get(key) ?? Promise.resolve();
  const own = (signal ? settled(ahead, signal) : ahead).then(work);
  const end: Promise<void> = Promise.allSettled([ahead, own]).then(() => {
    if (queues.get(key) === end) queues.delete(key);
  });
  queues.set(key, end);
  return own;
}

/** Waits until `work` resolves or rejects. Throws if `signal` is aborted first. */
export async function settled(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => {
    const listener = addAbortListener(signal, resolve);
    Promise.allSettled([work])
      .then(resolve)
      .then(() => listener[Symbol.dispose]());
  });
  signal.throwIfAborted();
}
