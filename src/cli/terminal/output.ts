import { once } from 'node:events';
import { fstatSync, writeSync } from 'node:fs';
import { type Line, line } from '../../views/lines.ts';
import { dim, printableJson } from '../../views/text.ts';
import { render } from './render.ts';

/** Whether there is someone to ask, at a screen that can be redrawn. */
export const inTerminal = (): boolean =>
  process.stdout.isTTY === true && process.stdin.isTTY === true && process.env.TERM !== 'dumb';

/** The reader has gone, as `head` does, or the terminal has. That is no fault, and the rest is dropped. */
function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
}

/** Node's streams take a tenth of `status` to load, so a pipe or a file is written directly until that fails once. */
function writerFor(descriptor: number, open: () => NodeJS.WriteStream) {
  let stream: NodeJS.WriteStream | undefined;
  const opened = () => (stream ??= open().on('error', ignoreClosedPipe));

  function write(text: string): void {
    let left = Buffer.from(text);
    try {
      while (!stream && left.length > 0) left = left.subarray(writeSync(descriptor, left));
    } catch {
      // The stream waits for a full pipe, and reports any other failure.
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

/** A step of something slow. It goes to standard error, which leaves the result alone on standard output. */
export const showProgress = (text: string): void => warn([line(dim(text))]);

export const printJson = (value: unknown): void =>
  stdout.write(`${printableJson(JSON.stringify(value, null, 2))}\n`);

/** For long output, so that it does not pile up in memory ahead of a slow reader. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(ignoreClosedPipe);
}
