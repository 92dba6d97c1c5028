// Each process writes directly to its own log file, so that it can outlive its parent.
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

/** Truncates a full log and saves its tail as <log>.old. Truncating comes first, as it works on a full disk. */
export function rotateLog(name: string): void {
  const file = logFile(name);
  if (!existsSync(file) || statSync(file).size <= MAX_LOG_BYTES) return;
  const tail = logTail(name, MAX_LOG_BYTES);
  truncateSync(file);
  writeFileSync(`${file}.old`, tail, { mode: 0o600 });
}

/** Without this, Node exits when a write to its output fails, as on a full disk. */
export function ignoreLogWriteErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}
