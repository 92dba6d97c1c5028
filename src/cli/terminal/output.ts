// What a command prints, and how it ends: its exit code, and interrupts.

import { once } from 'node:events';
import { fstatSync, writeSync } from 'node:fs';
import type { LoopStatus } from '../../client/loops.ts';
import { wasDelivered } from '../../loop/state/phases.ts';
import { type Line, line, sections } from '../../views/lines.ts';
import { nextSteps } from '../../views/next-steps.ts';
import { headline, notices } from '../../views/status.ts';
import { dim, printableJson, readable } from '../../views/text.ts';
import { render } from './render.ts';

/** Whether input and output are an interactive terminal that can be redrawn. */
export const inTerminal = (): boolean =>
  process.stdout.isTTY === true && process.stdin.isTTY === true && process.env.TERM !== 'dumb';

/** A closed pipe, as after `| head`, or a closed terminal is not an error. The remaining output is dropped. */
function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
}

/** Loading Node's streams costs a tenth of `status`'s time, so write to a pipe or file directly until that fails. */
function writerFor(descriptor: number, open: () => NodeJS.WriteStream) {
  let stream: NodeJS.WriteStream | undefined;
  const opened = () => (stream ??= open().on('error', ignoreClosedPipe));

  function write(text: string): void {
    let left = Buffer.from(text);
    try {
      while (!stream && left.length > 0) left = left.subarray(writeSync(descriptor, left));
    } catch {
      // Fall back to the stream, which waits when the pipe is full and reports any other failure.
    }
    if (left.length > 0) opened().write(left);
  }

  function show(lines: Line[]): void {
    const screen = fstatSync(descriptor).isCharacterDevice() ? opened() : null;
    write(lines.map((each) => `${render(each, screen)}\n`).join(''));
  }
  return { write, show };
}

const stdout = writerFor(1, () => process.stdout);

export const print = stdout.show;
export const warn = writerFor(2, () => process.stderr).show;

/** Progress goes to standard error, so that standard output holds only the result. */
export const showProgress = (text: string): void => warn([line(dim(text))]);

/** For a text whose tabs and trailing spaces matter, such as a patch. */
export const printExactly = (text: string): void => stdout.write(readable(text));

export const printJson = (value: unknown): void =>
  stdout.write(`${printableJson(JSON.stringify(value, null, 2))}\n`);

/** For long output, so that it does not pile up in memory ahead of a slow reader. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(ignoreClosedPipe);
}

export const EXIT = { delivered: 0, failed: 1, needsOwner: 2, detached: 130 };

export function exitCodeOf({ phase, needsRestore }: LoopStatus): number {
  if (needsRestore || phase === 'stopped') return EXIT.failed;
  return wasDelivered({ phase }) ? EXIT.delivered : EXIT.needsOwner;
}

/** Prints what a command did, the loop's state, and what to type next. */
export function printOutcome(done: string, status: LoopStatus, more: Line[] = []): void {
  print(sections([line(done)], more, [headline(status), ...notices(status, Date.now())], nextSteps(status)));
}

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
