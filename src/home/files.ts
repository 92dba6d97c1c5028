// File reads and crash-safe writes.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../errors.ts';
import { assertKnownFormat, parseJson } from '../format.ts';

/** Null if the file is missing. Synchronous, because for small files the thread pool costs more than the read. */
export function unlessAbsent<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (Object(error).code === 'ENOENT') return null;
    throw error;
  }
}

/** Null on any error. For files outside our control, which may be inaccessible or of the wrong type. */
export function unlessUnreadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

export const readIfPresent = (path: string): string | null =>
  unlessAbsent(() => fs.readFileSync(path, 'utf8'));

export function readBytes(file: string | Buffer, start: number, length: number): Buffer {
  const descriptor = fs.openSync(file, 'r');
  try {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, length, start));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Null if the file is missing. If it is damaged, the error names it and its `cure`. */
export async function readJson<T>(path: string, cure = 'Delete it, and try again.'): Promise<T | null> {
  const stored = await readDerived<T>(path);
  if (stored === null && parseJson(readIfPresent(path) ?? '0') == null)
    throw new UserError(`${path} is damaged. ${cure}`);
  return stored;
}

/** For a file that can be made again. Null if it is missing or damaged. */
export async function readDerived<T>(path: string): Promise<T | null> {
  const text = readIfPresent(path);
  const stored = text === null ? null : unlessUnreadable(() => JSON.parse(text));
  assertKnownFormat(path, stored);
  return stored;
}

/** Readers see the old file or the new one, never a part. Only the owner can read it. */
export async function writeAtomically(path: string, content: string | Float32Array, { flush = false } = {}) {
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

/** On a pool, each other machine appends to its own copy of a file, stored as `<path>.<suffix>`. */
export function copiesFromOtherMachines(path: string): string[] {
  const names = unlessAbsent(() => fs.readdirSync(dirname(path))) ?? [];
  const copies = names.filter((name) => name.startsWith(`${basename(path)}.`));
  return copies.map((name) => join(dirname(path), name));
}

/** The lines of a file and of its copies from other machines. */
export function readMergedLines(path: string): string[] {
  return [path, ...copiesFromOtherMachines(path)].flatMap((file) => readIfPresent(file)?.split('\n') ?? []);
}

/** Safe against concurrent writers, because link, unlike rename, never replaces a file. */
export function writeIfAbsent(path: string, content: string | Buffer): void {
  if (fs.existsSync(path)) return;
  const draft = `${path}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, content, { mode: 0o600, flush: true });
    fs.linkSync(draft, path);
  } catch (error) {
    if (!fs.existsSync(path)) throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
