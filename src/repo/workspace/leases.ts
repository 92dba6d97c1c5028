// Leases workspaces from per-purpose pools. A home has one worker, so leases live in its memory and end with it.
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
  // Fail on an unknown commit here, so that it is not mistaken for a broken workspace.
  await treeOf(repo, commit);
  const pool = poolFolder(repo, purpose);
  const isStale = (folder: string) => purpose === 'fresh' || !existsSync(slotAt(repo, folder).index);
  await Promise.all(idleIn(pool).filter(isStale).map(discard));
  const [warm] = purpose === 'fresh' ? [] : idleIn(pool);
  const reused = warm && (await lease(repo, purpose, warm, commit).catch(() => null));
  // Use a new folder, because a killed worker may have left git running in the old one.
  return reused || lease(repo, purpose, join(pool, randomBytes(4).toString('hex')), commit);
}

function poolFolder(repo: Repository, purpose: Purpose): string {
  const folder = join(loopPaths(repo.loopId).workspaces, purpose);
  mkdirSync(folder, { recursive: true });
  return realpathSync(folder);
}

/** Most recently used first. Synchronous, so that no other caller can lease a slot between listing and leasing. */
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
    // Delete the index first, so that a slot half deleted by a crash is never reused.
    await rm(join(folder, 'index'), { force: true });
    await removeFolder(folder);
    leased.delete(folder);
  } catch (error) {
    // Not fatal to the work done in it. The slot stays leased, and the next worker retries the deletion.
    console.warn(`Could not delete the workspace ${folder}: ${error}`);
  }
}
