// A seed is a copy of the gates' cache and workspace, taken when the trial has run on the owner's own commit. Commands
// never see a seed, only copies of it, so nothing that an agent or its code writes outlives the loop.

import { readdirSync, statSync } from 'node:fs';
import { mkdir, rename, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { readIfPresent, unlessAbsent, unlessUnreadable, writeJson } from '../../home/files.ts';
import { cachesFolder } from '../../home/paths.ts';
import { bytesIn, copyFolder, removeFolder } from './folders.ts';
import { throwAway } from './leases.ts';

const GB = 2 ** 30;
const MOST_FOR_ONE = 10 * GB;
const MOST_FOR_ALL = 20 * GB;
const KEPT_MS = 30 * 86_400_000;

const Note = z.object({
  /** A fingerprint of the repository and of what its sandbox was granted. Only loops with the same one share a seed. */
  scope: z.string(),
  /** A fingerprint of the commands that ran. */
  checks: z.string(),
  /** A fingerprint of what else the workspace's files depend on. */
  toolchain: z.string(),
  commit: z.string(),
  /** The untracked files and folders of its workspace. */
  outputs: z.array(z.string()),
  bytes: z.number(),
  /** The owner has armed the loop with these commands. Until then they may be a model's, so no other loop may use it. */
  approved: z.boolean(),
});
type Note = z.infer<typeof Note>;

/** Its folder may have `packages`, `measures` and `slot`. */
type Seed = Note & { loopId: string; folder: string; madeAt: number };

const noteIn = (folder: string) => join(folder, 'seed.json');

/** The seed that this loop's trial made. */
export function seedOf(loopId: string): Seed | null {
  const folder = join(cachesFolder(), loopId);
  return unlessUnreadable(() => ({
    ...Note.parse(parseJson(readIfPresent(noteIn(folder)) ?? '')),
    loopId,
    folder,
    madeAt: statSync(noteIn(folder)).mtimeMs,
  }));
}

const seedNames = () => unlessAbsent(() => readdirSync(cachesFolder())) ?? [];

const newestFirst = () =>
  seedNames()
    .flatMap((name) => seedOf(name) ?? [])
    .sort((a, b) => b.madeAt - a.madeAt);

/** The loop's own seed, or else the repository's latest. */
export function findSeed(loopId: string, scope: string): Seed | null {
  return seedOf(loopId) ?? newestFirst().find((seed) => seed.scope === scope && seed.approved) ?? null;
}

/** Lets other loops use this loop's seed, if it was made with the commands that the owner has approved. */
export async function approveSeed(loopId: string, checks: string): Promise<void> {
  const seed = seedOf(loopId);
  if (seed?.checks === checks && !seed.approved)
    await writeJson(noteIn(seed.folder), Note.parse({ ...seed, approved: true }));
}

type Sources = {
  /** Where the seed is put together. */
  draft: string;
  packages: string;
  measures: string;
  slot: string | null;
  maxBytes?: number | undefined;
};

/** Makes the loop's seed from as much as fits, the packages first. Returns whether it has the slot. */
export async function saveSeed(loopId: string, note: Omit<Note, 'bytes' | 'approved'>, sources: Sources) {
  const { draft, maxBytes = MOST_FOR_ONE } = sources;
  await removeFolder(draft);
  await mkdir(draft, { recursive: true });
  const { bavail, bsize } = await statfs(draft);
  // The loop goes on to make copies of it, and must not run out of room for them.
  const room = Math.min(maxBytes, (bavail * bsize) / 8);
  let bytes = 0;
  async function add(name: string, source: string | null): Promise<boolean> {
    const size = source ? await bytesIn(source) : 0;
    const isAdded = source !== null && bytes + size <= room && (await copyFolder(source, join(draft, name)));
    if (isAdded) bytes += size;
    return isAdded;
  }
  await copyFolder(sources.measures, join(draft, 'measures'));
  // What set-up installed may refer to the packages.
  const hasSlot = (await add('packages', sources.packages)) && (await add('slot', sources.slot));
  await writeJson(noteIn(draft), { ...note, bytes, approved: false });
  await mkdir(cachesFolder(), { recursive: true, mode: 0o700 });
  await dropSeed(loopId);
  await rename(draft, join(cachesFolder(), loopId));
  return hasSlot;
}

export const dropSeed = (loopId: string) => throwAway(join(cachesFolder(), loopId));

/**
 * Keeps each repository's latest seed, and those of loops that may still need theirs, within the limits of size and age.
 * The newest stays whatever its size, since the owner may have raised `limits.cache` for it.
 */
export async function trimSeeds(mayNeedSeed: (loopId: string) => Promise<boolean>): Promise<void> {
  const scopes = new Set<string>();
  let total = 0;
  for (const name of seedNames()) if (!seedOf(name)) await dropSeed(name);
  for (const { loopId, scope, approved, bytes, madeAt } of newestFirst()) {
    const isLatest = approved && !scopes.has(scope);
    if (approved) scopes.add(scope);
    const fits = (total === 0 || total + bytes <= MOST_FOR_ALL) && Date.now() - madeAt < KEPT_MS;
    if (fits && (isLatest || (await mayNeedSeed(loopId)))) total += bytes;
    else await dropSeed(loopId);
  }
}
