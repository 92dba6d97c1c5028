// How one machine's work reaches the others. A parcel is a commit that holds whatever a result or a message names,
// and the bytes that journals and logs have gained. Each mirror adds them to a ref of its own, so none waits for another.
import { constants } from 'node:fs';
import { mkdir, open, readdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LRUCache } from 'lru-cache';
import { loopPaths } from '../home/paths.ts';
import { commitTree } from '../repo/commits.ts';
import { describeObjects, readObjects } from '../repo/git/objects.ts';
import { git, nulFields } from '../repo/git/run.ts';
import { editTree, type TreeEdit } from '../repo/git/trees.ts';
import { readRef } from '../repo/refs.ts';
import {
  fetchRefs,
  type Mirror,
  NOTES,
  NotOnRemote,
  swapRefs,
  UPLOADS,
  withTransferLock,
} from './transport.ts';

/** Every machine adds to these, so another's copy is kept beside this one's, under a longer name. */
const TALLIES = ['ledger.jsonl', 'candidates.log', 'gates/flakes.jsonl'];
const SUBMODULES = 'repository.git/submodules';
const WRITTEN_ONCE = ['gates/named', SUBMODULES];
const ALWAYS_OFFERED = [...TALLIES, ...WRITTEN_ONCE];
/** These have one writer. Nothing else is taken from a parcel. */
const SINGLES =
  /^(passes\/\d[^/]*\/\d+\.(jsonl|progress\.json)|gates\/(trees\/\w+\/\d[\w.-]+\.log|named\/\w+)|repository\.git\/submodules\/\w+)$/;

const PIECES_AT_ONCE = 50;

/** By mirror: files and folders, each with the number of its writers that are still at work. */
const offers = new Map<string, Map<string, number>>();
/** By mirror and file: how many bytes the remote has. To forget that costs only a repeat. */
const shared = new LRUCache<string, number>({ max: 50_000 });

/** What is written at `path`, until this is disposed of, goes with the next parcels. */
export function track(repo: Mirror, path: string): Disposable {
  const name = relative(loopPaths(repo.loopId).root, path);
  const offered = offers.get(repo.instance) ?? new Map<string, number>();
  const count = (change: number) => void offered.set(name, (offered.get(name) ?? 0) + change);
  offers.set(repo.instance, offered);
  count(1);
  return { [Symbol.dispose]: () => count(-1) };
}

const idsIn = (json: string): string[] => json.match(/(?<=")([0-9a-f]{64}|[0-9a-f]{40})(?=")/g) ?? [];

/**
 * Puts on the remote every object that `value` names and `known` does not, and all that has been offered.
 * False if there was nothing to send.
 */
export async function upload(repo: Mirror, value: unknown = null, known: unknown = null): Promise<boolean> {
  const held = new Set(idsIn(JSON.stringify(known)));
  const named = idsIn(JSON.stringify(value)).filter((id) => !held.has(id));
  // An owner's machine writes no journals, so a pause or a stop needs no remote.
  if (repo.ownerGitDir && named.length === 0) return false;
  return withTransferLock(repo, async () => {
    const offered = offers.get(repo.instance) ?? new Map<string, number>();
    const finished = [...offered.keys()].filter((name) => offered.get(name) === 0);
    const pieces = await newPieces(repo, [...ALWAYS_OFFERED, ...offered.keys()]);
    const ids = [...named, ...pieces.flatMap(objectsNamedBy)];
    const sends = ids.length + pieces.length > 0;
    if (sends) await pushUpload(repo, [...new Set(ids)], pieces);
    for (const { name, offset, bytes } of pieces)
      shared.set(`${repo.instance} ${name}`, offset + bytes.length);
    for (const name of finished) if (offered.get(name) === 0) offered.delete(name);
    return sends;
  });
}

type Piece = { name: string; offset: number; bytes: Buffer };

const isJournal = (name: string) => name.startsWith('passes/') && name.endsWith('.jsonl');
const isProgress = (name: string) => name.endsWith('.progress.json');

function objectsNamedBy({ name, bytes }: Piece): string[] {
  if (name.startsWith(SUBMODULES)) return [bytes.toString()];
  return isJournal(name) ? idsIn(bytes.toString()) : [];
}

async function newPieces(repo: Mirror, offered: string[]): Promise<Piece[]> {
  const { root } = loopPaths(repo.loopId);
  const inside = (name: string) =>
    readdir(join(root, name)).then(
      (files) => files.map((file) => `${name}/${file}`),
      () => [name],
    );
  const names = (await Promise.all(offered.map(inside)))
    .flat()
    .filter((name) => TALLIES.includes(name) || SINGLES.test(name));
  const pieces: Piece[] = [];
  // A journal's progress is rewritten whole, and only when the journal grows.
  for (const name of names.sort()) {
    const grown = pieces.some((piece) => piece.name === name.replace(/progress\.json$/, 'jsonl'));
    if (isProgress(name) && !grown) continue;
    const sent = isProgress(name) ? undefined : shared.get(`${repo.instance} ${name}`);
    if (sent !== undefined && WRITTEN_ONCE.some((folder) => name.startsWith(folder))) continue;
    const size = (await stat(join(root, name)).catch(() => null))?.size;
    if (size === undefined || size <= (sent ?? -1)) continue;
    const read = await buffer((await open(join(root, name))).createReadStream({ start: sent }));
    // A line that is half written might hold half of a checkpoint's id.
    const bytes = isJournal(name) ? read.subarray(0, read.lastIndexOf('\n') + 1) : read;
    if (bytes.length > 0 || !isJournal(name)) pieces.push({ name, offset: sent ?? 0, bytes });
  }
  return pieces;
}

async function pushUpload(repo: Mirror, ids: string[], pieces: Piece[]): Promise<void> {
  const objects = (await describeObjects(repo, ids)).filter((object) => object !== null);
  const commits = objects.filter(({ kind }) => kind === 'commit').map(({ id }) => id);
  const tree = await editTree(repo, null, [
    ...objects.flatMap(({ id, kind }): TreeEdit[] =>
      kind === 'commit' ? [] : [{ path: `objects/${id}`, mode: kind === 'tree' ? '040000' : '100644', id }],
    ),
    ...pieces.map(({ name, offset, bytes }) => ({ path: `files/${name}/${offset}`, content: bytes })),
  ]);
  const ref = `${UPLOADS}/${repo.instance}`;
  async function send() {
    const [from, notes] = await Promise.all([readRef(repo, ref), readRef(repo, NOTES)]);
    if (!notes) throw new NotOnRemote(repo.loopId, repo.remote.key);
    // First parents lead through the parcels alone, and end in an empty commit.
    const last =
      from ??
      (await commitTree(repo, { tree: await editTree(repo, null, []), parents: [], message: 'Start' }));
    const to = await commitTree(repo, { tree, parents: [last, ...commits], message: 'Parcel' });
    // Only while the notes are there, or a late worker would put a removed loop's transcripts back.
    await swapRefs(repo, [
      { ref, from, to },
      { ref: NOTES, from: notes, to: notes },
    ]);
  }
  // The notes may have changed, or the answer to an earlier push been lost.
  await send().catch(() => fetchRefs(repo).then(send));
}

/** Writes out the files in another mirror's parcels, after `from` and up to `to`. Safe to repeat. */
export async function unpackUploads(repo: Mirror, sender: string, from: string | undefined, to: string) {
  const how = ['-z', '--format=', '--first-parent', '--reverse', '--raw', '--no-abbrev', '--no-renames'];
  const { text } = await git(repo, ['log', ...how, from ? `${from}..${to}` : to, '--', 'files']);
  const entries = nulFields(text);
  const pieces = entries.flatMap((header, index) => {
    const blob = /^\n?:\d+ 100644 \w+ (\w+) [AM]$/.exec(header)?.[1];
    const [, name = '', offset] = /^files\/(.+)\/(\d+)$/.exec(entries[index + 1] ?? '') ?? [];
    const place = TALLIES.includes(name) ? `${name}.${sender}` : SINGLES.test(name) && name;
    return blob && place ? [{ name: place, offset: Number(offset), blob }] : [];
  });
  for (let at = 0; at < pieces.length; at += PIECES_AT_ONCE) {
    const batch = pieces.slice(at, at + PIECES_AT_ONCE);
    const blobs = await readObjects(
      repo,
      batch.map(({ blob }) => blob),
    );
    for (const { blob, ...place } of batch)
      await writePiece(repo, { ...place, bytes: blobs.get(blob)?.body ?? Buffer.alloc(0) });
  }
}

async function writePiece(repo: Mirror, { name, offset, bytes }: Piece): Promise<void> {
  const path = join(loopPaths(repo.loopId).root, name);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  if (isProgress(name)) return writeFile(path, bytes);
  const file = await open(path, constants.O_WRONLY | constants.O_CREAT, 0o600);
  await file.write(bytes, 0, bytes.length, offset).finally(() => file.close());
  const key = `${repo.instance} ${name}`;
  shared.set(key, Math.max(shared.get(key) ?? 0, offset + bytes.length));
}
