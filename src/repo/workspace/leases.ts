// Which slots are in use, and the deletion of those that are not. A home has one worker, so leases live in its memory.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessAbsent } from '../../home/files.ts';
import { loopPaths, trashFolder } from '../../home/paths.ts';
import { removeFolder } from './folders.ts';

/** Each purpose has its own pool, so that no agent has touched a gate's workspace. A fresh one is used once. */
export type Purpose = 'agent' | 'gate' | 'fresh';

const PURPOSES: Purpose[] = ['agent', 'gate', 'fresh'];

export const leased = new Set<string>();
/** Slots that were in use when their loop was freed. */
const unwanted = new Set<string>();

/** Most recently used first. Synchronous, so that no other caller can lease a slot between listing and leasing. */
export function idleIn(pool: string): string[] {
  return fs
    .readdirSync(pool)
    .map((name) => join(pool, name))
    .filter((folder) => !leased.has(folder))
    .map((folder) => ({ folder, usedAt: fs.statSync(folder).mtimeMs }))
    .sort((a, b) => b.usedAt - a.usedAt)
    .map(({ folder }) => folder);
}

export async function release(loopId: string, purpose: Purpose, folder: string): Promise<void> {
  const now = (performance.timeOrigin + performance.now()) / 1000;
  // Nothing waits for the deletion. If it fails, the next lease or sweep tries again.
  if (purpose === 'fresh') throwAway(folder).catch(() => {});
  // The folder is gone if the loop was removed meanwhile.
  else await utimes(folder, now, now).catch(() => {});
  leased.delete(folder);
  if (unwanted.delete(folder)) await freeIdle(loopId).catch(() => {});
}

export async function discard(folder: string): Promise<void> {
  leased.add(folder);
  try {
    // Delete the index first, so that a slot half deleted by a crash is never reused.
    await rm(join(folder, 'index'), { force: true });
    await removeFolder(folder);
    leased.delete(folder);
  } catch (error) {
    // Not fatal to the work done in it. The slot stays leased, and the next worker retries the deletion.
    console.warn(`Could not delete the workspace ${folder}: ${error}`);
  }
}

/** The folder is gone at once, so nothing can find it half deleted. */
export async function throwAway(folder: string): Promise<void> {
  if (!fs.existsSync(folder)) return;
  const moved = join(trashFolder(), randomUUID());
  fs.mkdirSync(trashFolder(), { recursive: true, mode: 0o700 });
  fs.renameSync(folder, moved);
  await removeFolder(moved);
}

export async function emptyTrash(): Promise<void> {
  const names = unlessAbsent(() => fs.readdirSync(trashFolder())) ?? [];
  for (const name of names) await removeFolder(join(trashFolder(), name));
}

const poolsOf = (loopId: string, purposes: Purpose[]) =>
  purposes.flatMap(
    (one) => unlessAbsent(() => fs.realpathSync(join(loopPaths(loopId).workspaces, one))) ?? [],
  );

const leasedIn = (pools: string[]) => [...leased].filter((slot) => pools.includes(join(slot, '..')));

/**
 * Deletes the idle workspaces of agents, of gates or of both, and their cache unless a workspace is using it. No work
 * is lost: a pass's work is in git, and the next lease would reset the files anyway. Returns whether all is gone.
 */
export async function freeIdle(loopId: string, side?: 'agent' | 'gate'): Promise<boolean> {
  const purposes = PURPOSES.filter((one) => !side || (one === 'agent') === (side === 'agent'));
  const pools = poolsOf(loopId, purposes);
  const isUnused = leasedIn(pools).length === 0;
  const cache = join(loopPaths(loopId).packageCache, side ?? '');
  await Promise.all([...pools.flatMap(idleIn).map(discard), isUnused && throwAway(cache)]);
  return isUnused;
}

/** Deletes a loop's workspaces and its caches. Those in use go when their leases end. */
export async function freeWorkspaces(loopId: string): Promise<void> {
  for (const folder of leasedIn(poolsOf(loopId, PURPOSES))) unwanted.add(folder);
  await Promise.all([emptyTrash(), freeIdle(loopId)]);
}
