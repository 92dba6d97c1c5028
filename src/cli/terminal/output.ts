import { once } from 'node:events';
import { render } from './render.ts';
import { dim, type Line, line, printable } from './text.ts';

/** Whether there is someone to ask, at a screen that can be redrawn. */
export const inTerminal = (): boolean =>
  process.stdout.isTTY === true && process.stdin.isTTY === true && process.env.TERM !== 'dumb';

/** The reader has gone, as `head` does, or the terminal has. That is no fault, and the rest is dropped. */
function ignoreLostReader(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
}

function write(stream: NodeJS.WriteStream, text: string): void {
  if (!stream.listeners('error').includes(ignoreLostReader)) stream.on('error', ignoreLostReader);
  if (text !== '') stream.write(text);
}

const show = (stream: NodeJS.WriteStream, lines: Line[]): void =>
  write(stream, lines.map((each) => `${render(each, stream)}\n`).join(''));

export const print = (lines: Line[]): void => show(process.stdout, lines);
export const warn = (lines: Line[]): void => show(process.stderr, lines);

/** A step of something slow. It goes to standard error, which leaves the result alone on standard output. */
export const showProgress = (text: string): void => warn([line(dim(text))]);

export function printJson(value: unknown): void {
  // JSON.stringify escapes the first 32 control characters, and leaves the others.
  const text = JSON.stringify(value, null, 2).replace(/[\x7f-\u2069]+/g, printable);
  write(process.stdout, `${text}\n`);
}

/** For long output, so that it does not pile up in memory ahead of a slow reader. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(ignoreLostReader);
}
