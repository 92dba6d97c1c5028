// Git's objects. Blobs and commits are written from this process, since starting git costs more than the write.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { cQuoted, git, nulFields, revision } from './run.ts';

export type ObjectStore = { gitDir: string; hash: 'sha1' | 'sha256' };

type Kind = 'blob' | 'tree' | 'commit';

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
export async function writeDurably(store: ObjectStore, path: string, content: string | Buffer) {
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
export async function readObjects(store: ObjectStore, names: string[], maxBytes?: number) {
  const objects = new Map<string, ObjectHeader & { body: Buffer }>();
  if (names.length === 0) return objects;
  const input = lines(names);
  const { bytes, cut } = await git(store, ['cat-file', '--batch', '--buffer'], { input, maxBytes });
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

export type TreeEntry = { path: string; mode: string; id: string };

export type TreeEdit =
  TreeEntry | { path: string; mode?: string; content: Buffer } | { path: string; removed: true };

export const GITLINK = '160000';

/** Above this many paths, listing everything is quicker than matching each, and fits a command line. */
const MAX_PATHSPECS = 200;

/** Every file of a commit or tree, or those at or under `paths`. */
export async function treeEntries(store: ObjectStore, tree: string, paths?: string[]): Promise<TreeEntry[]> {
  if (paths?.length === 0) return [];
  const narrowed = paths && paths.length <= MAX_PATHSPECS ? paths : [];
  const entries = await list(store, [revision(tree), '--', ...narrowed]);
  if (!paths) return entries;
  const wanted = new Set(paths);
  return entries.filter(({ path }) => [path, ...foldersOf(path)].some((name) => wanted.has(name)));
}

export async function gitlinksOf(store: ObjectStore, tree: string): Promise<TreeEntry[]> {
  return (await list(store, ['-d', revision(tree)])).filter(({ mode }) => mode === GITLINK);
}

async function list(store: ObjectStore, args: string[]): Promise<TreeEntry[]> {
  return nulFields((await git(store, ['ls-tree', '-r', '-z', ...args])).text).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), mode, id };
  });
}

/** The ancestor folders of a path: `a` and `a/b` for `a/b/c`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Applies the edits in order to the tree of `base` (empty if null). It uses no index, so a large tree costs no more. */
export async function editTree(store: ObjectStore, base: string | null, edits: TreeEdit[]): Promise<string> {
  // fast-import edits trees only inside a commit. Resetting its branch at the end keeps that from making a ref.
  const stream = [
    'commit refs/draft\ncommitter Handoff <> 0 +0000\ndata 0\n',
    base ? `from ${revision(base)}\n` : '',
    ...edits.flatMap(commandsFor),
    'ls ""\n\nreset refs/draft\n\ndone\n',
  ];
  const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
  const { text } = await git(store, ['fast-import', '--quiet', '--done'], { input });
  const tree = /^040000 tree (\w+)/.exec(text)?.[1];
  if (!tree) throw new Error(`git fast-import gave no tree: ${text}`);
  return tree;
}

function commandsFor(edit: TreeEdit): (string | Buffer)[] {
  if (edit.path.split('/').some((name) => /^(|\.|\.\.|\.git)$/i.test(name) || name.includes('\0'))) {
    throw new Error(`${JSON.stringify(edit.path)} cannot be a path in git.`);
  }
  const path = cQuoted(edit.path);
  if ('removed' in edit) return [`D ${path}\n`];
  if ('id' in edit) return [`M ${edit.mode} ${revision(edit.id)} ${path}\n`];
  return [`M ${edit.mode ?? '100644'} inline ${path}\ndata ${edit.content.length}\n`, edit.content, '\n'];
}
