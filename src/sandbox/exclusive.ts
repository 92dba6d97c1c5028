// Commands that cannot run side by side, because of a fixed port or one database.
import { withMutex } from '../home/mutex.ts';

/** Takes turns with every other such command of this worker, whatever its loop: ports belong to the machine. */
export const alone = <T>(run: () => Promise<T>, signal: AbortSignal): Promise<T> =>
  withMutex('exclusive', run, signal);
