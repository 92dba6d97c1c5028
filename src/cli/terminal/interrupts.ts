import { inTerminal } from './output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Until this is disposed, Ctrl-C, a closed terminal or a closed pipe aborts `signal` and does not end the process,
 * so that the caller can print a last message and clean up.
 */
export function catchInterrupts(): Disposable & { signal: AbortSignal } {
  const controller = new AbortController();
  const abort = () => controller.abort();
  for (const name of SIGNALS) process.on(name, abort);
  const streams: NodeJS.EventEmitter[] = inTerminal() ? [process.stdout, process.stdin] : [process.stdout];
  for (const stream of streams) stream.on('error', abort);
  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      for (const name of SIGNALS) process.off(name, abort);
      for (const stream of streams) stream.off('error', abort);
    },
  };
}
