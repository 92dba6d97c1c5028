// The doc set's orphan branch: rendered files, and every text that they refer to.

import { LRUCache } from 'lru-cache';
import { withMutex } from '../../home/mutex.ts';
import { commitTree, isAncestor } from '../commits.ts';
import { importCommit } from '../copy.ts';
import { editTree, objectId, readObjects, type TreeEdit, treeEntries } from '../git/objects.ts';
import { DOCS, readRef, setRef, swapLocalRef } from '../refs.ts';
import type { Repository } from '../repository.ts';

/** Path → blob. */
type Listing = Map<string, string>;

const listings = new LRUCache<string, Listing>({ maxSize: 100_000, sizeCalculation: ({ size }) => size + 1 });

async function listingOf(repo: Repository, commit: string | null): Promise<Listing> {
  if (!commit) return new Map();
  const cached = listings.get(`${repo.instance}:${commit}`);
  return cached ?? new Map((await treeEntries(repo, commit)).map(({ path, id }) => [path, id]));
}

const textPath = (id: string) => `texts/${id.slice(0, 2)}/${id.slice(2)}.json`;

type Docs = { files: Record<string, string>; texts: string[]; message: string };

/** Gives the doc set's commit. With `seen`, fails if the doc set has moved on from that. */
export function writeDocs(repo: Repository, docs: Docs, seen?: string | null, swap = swapLocalRef) {
  return withMutex(`${repo.instance}:docs`, async () => {
    const parent = seen === undefined ? await readRef(repo, DOCS) : seen;
    const commit = await commitDocs(repo, parent, docs);
    if (commit !== parent) await swap(repo, { ref: DOCS, from: parent, to: commit });
    return commit;
  });
}

/** A commit of exactly `files` and `texts`, which is `parent` itself if that holds just those. */
export async function commitDocs(repo: Repository, parent: string | null, { files, texts, message }: Docs) {
  const before = await listingOf(repo, parent);
  const after: Listing = new Map();
  const writes: TreeEdit[] = [];
  for (const [path, text] of Object.entries(files)) {
    const content = Buffer.from(text);
    after.set(path, objectId(repo, 'blob', content));
    if (before.get(path) !== after.get(path)) writes.push({ path, content });
  }
  for (const id of texts) {
    const path = textPath(id);
    after.set(path, id);
    if (before.get(path) !== id) writes.push({ path, mode: '100644', id });
  }
  const gone = [...before.keys()].filter((path) => !after.has(path));
  if (parent && gone.length + writes.length === 0) return parent;

  const removals = gone.map((path) => ({ path, removed: true as const }));
  const tree = await editTree(repo, parent, [...removals, ...writes]);
  const commit = await commitTree(repo, { tree, parents: parent ? [parent] : [], message });
  listings.delete(`${repo.instance}:${parent}`);
  listings.set(`${repo.instance}:${commit}`, after);
  return commit;
}

/** The files outside texts/, or null before the first commit. */
export async function readDocs(repo: Repository, commit?: string): Promise<Record<string, string> | null> {
  const at = commit ?? (await readRef(repo, DOCS));
  if (!at) return null;
  const files = [...(await listingOf(repo, at))].filter(([path]) => !path.startsWith('texts/'));
  const ids = files.map(([, id]) => id);
  const blobs = await readObjects(repo, ids);
  return Object.fromEntries(files.map(([path, id]) => [path, blobs.get(id)?.body.toString() ?? '']));
}

/** Goes on from a commit of the owner's doc branch, unless the engine's has gone on from it already. */
export function adoptDocs(repo: Repository, commit: string): Promise<void> {
  return withMutex(`${repo.instance}:docs`, async () => {
    await importCommit(repo, commit);
    const ours = await readRef(repo, DOCS);
    if (!ours || !(await isAncestor(repo, commit, ours))) await setRef(repo, DOCS, commit);
  });
}
