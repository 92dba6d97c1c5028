// Pools of workspaces. One worker serves a home, so leases are kept in its memory and end with it.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { loopPaths } from '../../home/paths.ts';
import { treeOf } from '../commits.ts';
import type { Repository } from '../repository.ts';
import { removeFolder, slotAt } from './slot.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

/** Each purpose has its own pool, so that no agent has touched a gate's workspace. A fresh one is used once. */
export type Purpose = 'agent' | 'gate' | 'fresh';

const leased = new Set<string>();

export async function leaseWorkspace(repo: Repository, purpose: Purpose, commit: string): Promise<Workspace> {
  // An unknown commit fails here, where it cannot be mistaken for a broken workspace.
  await treeOf(repo, commit);
  const pool = poolFolder(repo, purpose);
  const isDebris = (folder: string) => purpose === 'fresh' || !existsSync(slotAt(repo, folder).index);
  await Promise.all(idleIn(pool).filter(isDebris).map(discard));
  const [warm] = purpose === 'fresh' ? [] : idleIn(pool);
  const reused = warm && (await lease(repo, purpose, warm, commit).catch(() => null));
  // A new name keeps the replacement clear of any git that a killed worker left running in the old one.
  return reused || lease(repo, purpose, join(pool, randomBytes(4).toString('hex')), commit);
}

function poolFolder(repo: Repository, purpose: Purpose): string {
  const folder = join(loopPaths(repo.loopId).workspaces, purpose);
  mkdirSync(folder, { recursive: true });
  return realpathSync(folder);
}

/** The most recently used first. Synchronous, so that nobody else can take a slot between the look and the lease. */
function idleIn(pool: string): string[] {
  return readdirSync(pool)
    .map((name) => join(pool, name))
    .filter((folder) => !leased.has(folder))
    .map((folder) => ({ folder, usedAt: statSync(folder).mtimeMs }))
    .sort((a, b) => b.usedAt - a.usedAt)
    .map(({ folder }) => folder);
}

async function lease(repo: Repository, purpose: Purpose, folder: string, commit: string): Promise<Workspace> {
  leased.add(folder);
  try {
    return await openWorkspace(slotAt(repo, folder), commit, () =>
      purpose === 'fresh' ? discard(folder) : release(folder),
    );
  } catch (error) {
    await discard(folder);
    throw error;
  }
}

async function release(folder: string): Promise<void> {
  const now = (performance.timeOrigin + performance.now()) / 1000;
  // The folder is gone if the loop was removed meanwhile.
  await utimes(folder, now, now).catch(() => {});
  leased.delete(folder);
}

async function discard(folder: string): Promise<void> {
  leased.add(folder);
  try {
    // The index goes first: without it, what a crash leaves of the slot is never taken for a warm workspace.
    await rm(join(folder, 'index'), { force: true });
    await removeFolder(folder);
    leased.delete(folder);
  } catch (error) {
    // The work done in it stands. The slot stays leased, and the next worker tries again.
    console.warn(`Could not delete the workspace ${folder}: ${error}`);
  }
}
