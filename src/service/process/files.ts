// The service's folder in the home: its signing key and its logs.
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { readBytes, unlessAbsent, writeIfAbsent } from '../../home/files.ts';
import { hashOf } from '../../home/hash.ts';
import { homeFolder } from '../../home/paths.ts';

export const serviceFile = (name: string): string => join(homeFolder(), 'service', name);

const STICKY = 0o1000;

/** Creates the home if needed, and makes it private to the user. */
export function prepareHome(): void {
  try {
    mkdirSync(serviceFile(''), { recursive: true, mode: 0o700 });
  } catch (error) {
    const advice = 'Set HANDOFF_HOME to a folder of your own.';
    throw new UserError(`Cannot keep state in ${homeFolder()} (${Object(error).message}). ${advice}`);
  }
  const { uid, mode } = statSync(homeFolder());
  // Leave a deliberately shared folder, such as /tmp, as it is.
  if (uid === process.getuid?.() && mode & 0o077 && !(mode & STICKY)) chmodSync(homeFolder(), 0o700);
}

const KEY_BYTES = 32;

const storedKey = () => unlessAbsent(() => readFileSync(serviceFile('key')));

/** The secret that signs payloads, made on first use. One that was cut short could be guessed, and is replaced. */
export function homeKey(): Buffer {
  const file = serviceFile('key');
  if ((storedKey()?.length ?? KEY_BYTES) < KEY_BYTES) rmSync(file, { force: true });
  writeIfAbsent(file, randomBytes(KEY_BYTES));
  return readFileSync(file);
}

/** Changes when the key is lost or replaced. */
export const keyId = (): string => hashOf(storedKey() ?? '');

const MAX_LOG_BYTES = 4 * 2 ** 20;

/** Each process writes directly to its own log file, so that it can outlive its parent. */
export const logFile = (name: string): string => serviceFile(`${name}.log`);

export const log = (line: unknown): void => console.error(new Date().toISOString(), line);

export function logTail(name: string, bytes: number): string {
  const file = logFile(name);
  return (
    unlessAbsent(() => readBytes(file, Math.max(0, statSync(file).size - bytes), bytes))?.toString() ?? ''
  );
}

/** Truncates a full log and saves its tail as <log>.old. Truncating comes first, as it works on a full disk. */
export function rotateLog(name: string): void {
  const file = logFile(name);
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) <= MAX_LOG_BYTES) return;
  const tail = logTail(name, MAX_LOG_BYTES);
  truncateSync(file);
  writeFileSync(`${file}.old`, tail, { mode: 0o600 });
}

/** Without this, Node exits when a write to its output fails, as on a full disk. */
export function ignoreLogWriteErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}
