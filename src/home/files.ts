// Reading and writing the home's files, so that a crash at any point leaves each of them whole.
import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  linkSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { assertKnownFormat } from '../format.ts';

/** The reads are synchronous: for files this small, starting the thread pool takes longer than reading them. */
export function unlessAbsent<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (Object(error).code === 'ENOENT') return null;
    throw error;
  }
}

/** For the machine's files and a workspace's, which may also be closed to us or of the wrong kind. */
export function unlessUnreadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** Up to `length` bytes, from `start`. */
export function readBytes(file: string | Buffer, start: number, length: number): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}

export async function readJson<T>(path: string): Promise<T | null> {
  const text = unlessAbsent(() => readFileSync(path, 'utf8'));
  const stored = text === null ? null : JSON.parse(text);
  assertKnownFormat(path, stored);
  return stored;
}

/** Readers see the old file or the new one, never a part. Only the owner can read it. */
export async function writeAtomically(
  path: string,
  content: string | Float32Array,
  { flush = false } = {},
): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, content, { mode: 0o600, flush });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

export const writeJson = (path: string, value: unknown): Promise<void> =>
  writeAtomically(path, JSON.stringify(value), { flush: true });

/** The copies of a file that a pool's other machines add to. They lie beside it, under longer names. */
export function copiesFromOtherMachines(path: string): string[] {
  const names = unlessAbsent(() => readdirSync(dirname(path))) ?? [];
  return names
    .filter((name) => name.startsWith(`${basename(path)}.`))
    .map((name) => join(dirname(path), name));
}

/** The lines that any machine has added to the file. */
export function readMergedLines(path: string): string[] {
  const texts = [path, ...copiesFromOtherMachines(path)].map((file) =>
    unlessAbsent(() => readFileSync(file, 'utf8')),
  );
  return texts.flatMap((text) => text?.split('\n') ?? []);
}

/** Leaves alone a file that is there, or that another process writes first: a link, unlike a rename, replaces nothing. */
export function writeIfAbsent(path: string, content: string | Buffer): void {
  if (existsSync(path)) return;
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
