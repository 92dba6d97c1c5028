// How one machine's work reaches the others. An upload is a commit with the objects that a result or a message names,
// and the new bytes of journals and logs. Each mirror appends uploads to its own ref, so none waits for another.

import { constants } from 'node:fs';
import { mkdir, open, readdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LRUCache } from 'lru-cache';
import { loopPaths } from '../home/paths.ts';
import { batches } from '../lists.ts';
import { commitTree } from '../repo/commits.ts';
import { describeObjects, editTree, readObjects, type TreeEdit } from '../repo/git/objects.ts';
import { git, nulFields } from '../repo/git/run.ts';
import { NOTES, readRef, UPLOADS } from '../repo/refs.ts';
import { fetchRefs, type Mirror, NotOnRemote, swapRefs, withTransferLock } from './transport.ts';

/** Every machine appends to these files. Another machine's copy is stored beside ours, with its id as a suffix. */
const APPENDED_BY_ALL = ['ledger.jsonl', 'candidates.log', 'gates/flakes.jsonl', 'gates/canaries.jsonl'];
const SUBMODULES = 'repository.git/submodules';
const WRITTEN_ONCE = ['gates/named', SUBMODULES];
const ALWAYS_TRACKED = [...APPENDED_BY_ALL, ...WRITTEN_ONCE];
/** Files with a single writer. Any other file in an upload is ignored. */
const SINGLE_WRITER =
  /^(passes\/\d[^/]*\/\d+\.(jsonl|progress\.json)|gates\/(trees\/\w+\/\d[\w.-]+\.log|named\/\w+)|repository\.git\/submodules\/\w+)$/;

const CHUNKS_AT_ONCE = 50;

/** By mirror: the tracked files and folders, each with its number of active writers. */
const trackedByMirror = new Map<string, Map<string, number>>();
/** By mirror and file: how many bytes the remote has. An evicted entry only causes a repeated upload. */
const uploadedBytes = new LRUCache<string, number>({ max: 50_000 });

/** Includes whatever is written at `path` in the next uploads, until the result is disposed of. */
export function track(repo: Mirror, path: string): Disposable {
  const name = relative(loopPaths(repo.loopId).root, path);
  const tracked = trackedByMirror.get(repo.instance) ?? new Map<string, number>();
  const count = (change: number) => void tracked.set(name, (tracked.get(name) ?? 0) + change);
  trackedByMirror.set(repo.instance, tracked);
  count(1);
  return { [Symbol.dispose]: () => count(-1) };
}

const idsIn = (json: string): string[] => json.match(/(?<=")([0-9a-f]{64}|[0-9a-f]{40})(?=")/g) ?? [];

/** Pushes the objects that `value` names and `known` does not, and all tracked files. False if there was nothing new. */
export async function upload(repo: Mirror, value: unknown = null, known: unknown = null): Promise<boolean> {
  const held = new Set(idsIn(JSON.stringify(known)));
  const named = idsIn(JSON.stringify(value)).filter((id) => !held.has(id));
  // An owner's machine writes no journals, so a pause or a stop needs no remote.
  if (repo.ownerGitDir && named.length === 0) return false;
  return withTransferLock(repo, async () => {
    const tracked = trackedByMirror.get(repo.instance) ?? new Map<string, number>();
    const finished = [...tracked.keys()].filter((name) => tracked.get(name) === 0);
    const chunks = await newChunks(repo, [...ALWAYS_TRACKED, ...tracked.keys()]);
    const ids = [...named, ...chunks.flatMap(objectsNamedBy)];
    const sends = ids.length + chunks.length > 0;
    if (sends) await pushUpload(repo, [...new Set(ids)], chunks);
    for (const { name, offset, bytes } of chunks)
      uploadedBytes.set(`${repo.instance} ${name}`, offset + bytes.length);
    for (const name of finished) if (tracked.get(name) === 0) tracked.delete(name);
    return sends;
  });
}

type Chunk = { name: string; offset: number; bytes: Buffer };

const isJournal = (name: string) => name.startsWith('passes/') && name.endsWith('.jsonl');
const isProgress = (name: string) => name.endsWith('.progress.json');

function objectsNamedBy({ name, bytes }: Chunk): string[] {
  if (name.startsWith(SUBMODULES)) return [bytes.toString()];
  return isJournal(name) ? idsIn(bytes.toString()) : [];
}

async function newChunks(repo: Mirror, tracked: string[]): Promise<Chunk[]> {
  const { root } = loopPaths(repo.loopId);
  const inside = async (name: string) =>
    (await readdir(join(root, name)).catch(() => null))?.map((file) => `${name}/${file}`) ?? [name];
  const present = (await Promise.all(tracked.map(inside))).flat();
  const names = present.filter((name) => APPENDED_BY_ALL.includes(name) || SINGLE_WRITER.test(name));
  const chunks: Chunk[] = [];
  // A journal's progress is rewritten whole, and only when the journal grows.
  for (const name of names.sort()) {
    const grown = chunks.some((chunk) => chunk.name === name.replace(/progress\.json$/, 'jsonl'));
    if (isProgress(name) && !grown) continue;
    const sent = isProgress(name) ? undefined : uploadedBytes.get(`${repo.instance} ${name}`);
    if (sent !== undefined && WRITTEN_ONCE.some((folder) => name.startsWith(folder))) continue;
    const size = (await stat(join(root, name)).catch(() => null))?.size;
    if (size === undefined || size <= (sent ?? -1)) continue;
    const read = await buffer((await open(join(root, name))).createReadStream({ start: sent }));
    // A line that is half written might hold half of a checkpoint's id.
    const bytes = isJournal(name) ? read.subarray(0, read.lastIndexOf('\n') + 1) : read;
    if (bytes.length > 0 || !isJournal(name)) chunks.push({ name, offset: sent ?? 0, bytes });
  }
  return chunks;
}

async function pushUpload(repo: Mirror, ids: string[], chunks: Chunk[]): Promise<void> {
  const objects = (await describeObjects(repo, ids)).filter((object) => object !== null);
  const commits = objects.filter(({ kind }) => kind === 'commit').map(({ id }) => id);
  const tree = await editTree(repo, null, [
    ...objects.flatMap(({ id, kind }): TreeEdit[] =>
      kind === 'commit' ? [] : [{ path: `objects/${id}`, mode: kind === 'tree' ? '040000' : '100644', id }],
    ),
    ...chunks.map(({ name, offset, bytes }) => ({ path: `files/${name}/${offset}`, content: bytes })),
  ]);
  const ref = `${UPLOADS}/${repo.instance}`;
  async function send() {
    const [from, notes] = await Promise.all([readRef(repo, ref), readRef(repo, NOTES)]);
    if (!notes) throw new NotOnRemote(repo.loopId, repo.remote.key);
    // The first-parent history holds only uploads, and starts at an empty commit.
    const last =
      from ??
      (await commitTree(repo, { tree: await editTree(repo, null, []), parents: [], message: 'Start' }));
    const to = await commitTree(repo, { tree, parents: [last, ...commits], message: 'Upload' });
    // Requires the notes to exist, so that a late worker cannot put back a removed loop's transcripts.
    await swapRefs(repo, [
      { ref, from, to },
      { ref: NOTES, from: notes, to: notes },
    ]);
  }
  // Tried twice: the notes may have changed, or the reply to an earlier push may have been lost.
  await send().catch(() => fetchRefs(repo).then(send));
}

/** Writes out the files in another mirror's uploads, after `from` and up to `to`. Safe to repeat. */
export async function unpackUploads(repo: Mirror, sender: string, from: string | undefined, to: string) {
  const how = ['-z', '--format=', '--first-parent', '--reverse', '--raw', '--no-abbrev', '--no-renames'];
  const { text } = await git(repo, ['log', ...how, from ? `${from}..${to}` : to, '--', 'files']);
  const entries = nulFields(text);
  const chunks = entries.flatMap((header, index) => {
    const blob = /^\n?:\d+ 100644 \w+ (\w+) [AM]$/.exec(header)?.[1];
    const [, name = '', offset] = /^files\/(.+)\/(\d+)$/.exec(entries[index + 1] ?? '') ?? [];
    const place = APPENDED_BY_ALL.includes(name) ? `${name}.${sender}` : SINGLE_WRITER.test(name) && name;
    return blob && place ? [{ name: place, offset: Number(offset), blob }] : [];
  });
  for (const batch of batches(chunks, CHUNKS_AT_ONCE)) {
    const ids = batch.map(({ blob }) => blob);
    const blobs = await readObjects(repo, ids);
    for (const { blob, ...place } of batch)
      await writeChunk(repo, { ...place, bytes: blobs.get(blob)?.body ?? Buffer.alloc(0) });
  }
}

async function writeChunk(repo: Mirror, { name, offset, bytes }: Chunk): Promise<void> {
  const path = join(loopPaths(repo.loopId).root, name);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  if (isProgress(name)) return writeFile(path, bytes);
  const file = await open(path, constants.O_WRONLY | constants.O_CREAT, 0o600);
  await file.write(bytes, 0, bytes.length, offset).finally(() => file.close());
  const key = `${repo.instance} ${name}`;
  uploadedBytes.set(key, Math.max(uploadedBytes.get(key) ?? 0, offset + bytes.length));
}
