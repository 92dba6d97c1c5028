// Commands that cannot run side by side, because of a fixed port or one database.

let last: Promise<unknown> = Promise.resolve();

/** Takes turns with every other such command of this worker, whatever its loop: ports belong to the machine. */
export function alone<T>(run: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const ahead = last;
  const own = settled(ahead, signal).then(run);
  last = Promise.allSettled([ahead, own]).then(() => null);
  return own;
}

/** Waits until another's work has ended in any way, or until `signal` is aborted. */
export async function settled(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise<void>((resolve) => {
    const done = () => {
      signal.removeEventListener('abort', done);
      resolve();
    };
    signal.addEventListener('abort', done);
    work.then(done, done);
  });
  signal.throwIfAborted();
}
