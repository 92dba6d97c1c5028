// Lets a benchmark run with nothing else of its loop's running on this worker: a readers-writer lock for each loop.
// An activity is known by its cancellation signal.
import { EventEmitter, once } from 'node:events';

const changes = new EventEmitter().setMaxListeners(0);
/** The activities that may be running commands, with their loops. */
const running = new Map<AbortSignal, string>();
/** Oldest first. */
const benchmarks = new Set<{ loop: string; hasStarted: boolean }>();

const benchmarksOf = (loop: string) => [...benchmarks].filter((benchmark) => benchmark.loop === loop);

/**
 * Waits for every benchmark that has asked already, so that none starves. `isUrgent`: the owner is waiting, so it
 * waits only for one that has started.
 */
export async function enter(loop: string, signal: AbortSignal, isUrgent: boolean): Promise<void> {
  while (!running.has(signal) && benchmarksOf(loop).some(({ hasStarted }) => hasStarted || !isUrgent))
    await once(changes, 'change', { signal });
  running.set(signal, loop);
}

export function leave(signal: AbortSignal): void {
  if (running.delete(signal)) changes.emit('change');
}

/** Lets what is running finish, and starts nothing more until the result is disposed of. */
export async function runAlone(loop: string, signal: AbortSignal): Promise<Disposable> {
  const benchmark = { loop, hasStarted: false };
  const end = () => void (benchmarks.delete(benchmark) && changes.emit('change'));
  benchmarks.add(benchmark);
  leave(signal);
  try {
    while (benchmarksOf(loop)[0] !== benchmark || [...running.values()].includes(loop))
      await once(changes, 'change', { signal });
  } catch (error) {
    end();
    throw error;
  }
  benchmark.hasStarted = true;
  return { [Symbol.dispose]: end };
}
