// Git's objects. Blobs and commits are written from this process, since starting git costs more than the write.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { git, revision } from './run.ts';

export type ObjectStore = { gitDir: string; hash: 'sha1' | 'sha256' };

type Kind = 'blob' | 'commit';

const withHeader = (kind: Kind, body: Buffer) =>
  Buffer.concat([Buffer.from(`${kind} ${body.length}\0`), body]);

export const isObjectId = (text: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);

export function objectId(store: ObjectStore, kind: Kind, body: Buffer): string {
  return createHash(store.hash).update(withHeader(kind, body)).digest('hex');
}

export async function writeObject(store: ObjectStore, kind: Kind, body: Buffer): Promise<string> {
  const id = objectId(store, kind, body);
  const path = join('objects', id.slice(0, 2), id.slice(2));
  if (!existsSync(join(store.gitDir, path)))
    await writeDurably(store, path, deflateSync(withHeader(kind, body)));
  return id;
}

/** Flushes before renaming, so a crash or power cut never leaves a partial file. */
export async function writeDurably(
  store: ObjectStore,
  path: string,
  content: string | Buffer,
): Promise<void> {
  const draft = join(store.gitDir, `tmp_${randomUUID()}`);
  const file = join(store.gitDir, path);
  await writeFile(draft, content, { flush: true });
  const place = () => mkdir(dirname(file), { recursive: true }).then(() => rename(draft, file));
  // A repack removes the folders that it has emptied, and may do so between those two steps.
  await place().catch(place);
}

export type ObjectHeader = { id: string; kind: string; size: number };

function parseHeader(line: string): ObjectHeader | null {
  const [, id, kind, size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(line) ?? [];
  return id && kind ? { id, kind, size: Number(size) } : null;
}

const lines = (names: string[]) => names.map((name) => `${revision(name)}\n`).join('');

/** One entry per name, in order. Null for a missing object. */
export async function describeObjects(store: ObjectStore, names: string[]): Promise<(ObjectHeader | null)[]> {
  if (names.length === 0) return [];
  const { text } = await git(store, ['cat-file', '--batch-check', '--buffer'], { input: lines(names) });
  return text.split('\n').map(parseHeader);
}

/** Reads all objects in one git call. Returns an empty map if they total more than `maxBytes`. */
export async function readObjects(
  store: ObjectStore,
  names: string[],
  maxBytes?: number,
): Promise<Map<string, ObjectHeader & { body: Buffer }>> {
  const objects = new Map<string, ObjectHeader & { body: Buffer }>();
  if (names.length === 0) return objects;
  const { bytes, cut } = await git(store, ['cat-file', '--batch', '--buffer'], {
    input: lines(names),
    maxBytes,
  });
  if (cut) return objects;
  let at = 0;
  for (const name of names) {
    const start = bytes.indexOf('\n', at) + 1;
    const header = parseHeader(bytes.toString('latin1', at, start - 1));
    if (!header) throw new Error(`${store.gitDir} has no object ${name}.`);
    objects.set(name, { ...header, body: bytes.subarray(start, start + header.size) });
    at = start + header.size + 1;
  }
  return objects;
}

export async function hasCommit(store: ObjectStore, id: string): Promise<boolean> {
  return isObjectId(id) && (await describeObjects(store, [id]))[0]?.kind === 'commit';
}
