// Each process appends straight to its own log, so that it can outlive whoever started it.
import { existsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { readBytes } from '../../home/files.ts';
import { serviceFile } from './files.ts';

const MAX_LOG_BYTES = 4 * 2 ** 20;

export const logFile = (name: string): string => serviceFile(`${name}.log`);

export const log = (line: unknown): void => console.error(new Date().toISOString(), line);

export function logTail(name: string, bytes: number): string {
  const file = logFile(name);
  return readBytes(file, Math.max(0, statSync(file).size - bytes), bytes).toString();
}

/** Empties a log that is full, and keeps its end beside it. Emptying comes first, since it needs no room. */
export function rotateLog(name: string): void {
  const file = logFile(name);
  if (!existsSync(file) || statSync(file).size <= MAX_LOG_BYTES) return;
  const tail = logTail(name, MAX_LOG_BYTES);
  truncateSync(file);
  writeFileSync(`${file}.old`, tail, { mode: 0o600 });
}

/** Node ends a process that fails to write its output, as it would on a full disk. */
export function ignoreLogWriteErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}
