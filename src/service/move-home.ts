// On macOS the state folder was under "Application Support", whose space breaks many builds in a workspace.
import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lockIfFree } from '../home/lock.ts';
import { homeFolder, MOVED_MARK, macHomes } from '../home/paths.ts';
import { isLocked, SERVICE_ROLES } from './process/locks.ts';

/** A link that the owner made there, or a folder of theirs at the new place, is left alone. */
export function homeShouldMove(): boolean {
  if (process.platform !== 'darwin') return false;
  const { old, current } = macHomes();
  const isFolder = lstatSync(old, { throwIfNoEntry: false })?.isDirectory() ?? false;
  return isFolder && homeFolder() === old && !existsSync(current);
}

/**
 * Moves the folder in one step, unless a process of the service or of a pool is using it. A link stays behind, for the
 * paths that are written into workspaces and the launchd agent. If it cannot move, it goes on working where it is.
 */
export function moveHome(onProgress?: (message: string) => void): void {
  if (!homeShouldMove() || SERVICE_ROLES.some(isLocked)) return;
  const { old, current } = macHomes();
  const poolLock = join(old, 'pool', 'worker.lock');
  using pool = existsSync(poolLock) ? lockIfFree(poolLock) : undefined;
  if (pool === null) return;
  try {
    mkdirSync(dirname(current), { recursive: true });
    writeFileSync(join(old, MOVED_MARK), '');
    renameSync(old, current);
    symlinkSync(current, old);
    onProgress?.(`Moved Handoff's state to ${current}`);
  } catch (error) {
    rmSync(join(old, MOVED_MARK), { force: true });
    onProgress?.(`Could not finish moving ${old} to ${current}: ${Object(error).message}`);
  }
}
