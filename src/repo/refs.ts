// Reads and updates the refs of the engine's repository, and repacks it as it grows.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withMutex } from '../home/mutex.ts';
import type { ObjectStore } from './git/objects.ts';
import { git, retryOnStaleLock, revision } from './git/run.ts';

export const TIP = 'refs/heads/tip';
export const DOCS = 'refs/heads/docs';
// These three exist only in the mirror of a pool's loop: see pool/transport.ts.
export const NOTES = 'refs/heads/notes';
export const UPLOADS = 'refs/heads/parcels';
/** The loop's branch as it is on the remote, where people can push to it too. */
export const SHARED_BRANCH = 'refs/remotes/handoff';

export async function readRef(store: ObjectStore, ref: string): Promise<string | null> {
  return (await git(store, ['rev-parse', '--quiet', '--verify', ref], { okCodes: [1] })).text || null;
}

/** With `expected`, fails unless the ref points there. The empty string means that the ref must not exist. */
export async function setRef(store: ObjectStore, ref: string, commit: string, expected?: string) {
  const update = ['update-ref', '--', ref, revision(commit), ...(expected === undefined ? [] : [expected])];
  await withMutex(join(store.gitDir, ref), () => retryOnStaleLock(() => git(store, update)));
  await repackIfNeeded(store);
}

/** Compare and swap. `from` is null for a ref that must not exist yet. */
export type SwapRef = (
  store: ObjectStore,
  move: { ref: string; from: string | null; to: string },
) => Promise<void>;

export const swapLocalRef: SwapRef = (store, { ref, from, to }) => setRef(store, ref, to, from ?? '');

/** Loose objects spread evenly over 256 folders, so 8 in one folder means about 2,000 in all. */
const MAX_LOOSE_SAMPLE = 8;
/** A pack is two or three files. */
const MAX_PACK_FILES = 100;

const packing = new Set<string>();

export async function repackIfNeeded(store: ObjectStore): Promise<void> {
  const list = (folder: string) => readdir(join(store.gitDir, 'objects', folder)).catch(() => []);
  const count = async (folder: string) => (await list(folder)).filter((name) => !name.includes('tmp')).length;
  const [loose, packs] = await Promise.all([count('17'), count('pack')]);
  if ((loose < MAX_LOOSE_SAMPLE && packs < MAX_PACK_FILES) || packing.has(store.gitDir)) return;
  packing.add(store.gitDir);
  try {
    // A geometric repack leaves large packs alone, and keeps objects that nothing reaches yet.
    await git(store, ['repack', '--geometric=2', '-d', '-n', '--quiet']);
    await retryOnStaleLock(() => git(store, ['pack-refs', '--all']));
  } catch (error) {
    // The ref has moved, which is all that the caller needs. The next move tries again.
    console.warn(`Could not pack ${store.gitDir}: ${error}`);
  } finally {
    packing.delete(store.gitDir);
  }
}
