import { inTerminal } from './terminal/output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * While this is held, Ctrl-C, a closed terminal and a reader that has gone abort `signal`. They do not end the
 * process, so the holder can say goodbye and clean up.
 */
export function leaving(): Disposable & { signal: AbortSignal } {
  const controller = new AbortController();
  const leave = () => controller.abort();
  for (const name of SIGNALS) process.on(name, leave);
  const streams: NodeJS.EventEmitter[] = inTerminal() ? [process.stdout, process.stdin] : [process.stdout];
  for (const stream of streams) stream.on('error', leave);
  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      for (const name of SIGNALS) process.off(name, leave);
      for (const stream of streams) stream.off('error', leave);
    },
  };
}
