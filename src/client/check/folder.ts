// Each checkout has one folder for its checks. It is laid out as a loop's, so that later checks start warm.
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FORMAT } from '../../format.ts';
import { readIfPresent } from '../../home/files.ts';
import { fingerprint, hashOf } from '../../home/hash.ts';
import { type Lock, lockIfFree } from '../../home/lock.ts';
import { checksFolder, isCheckId, loopPaths } from '../../home/paths.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { RepositoryRoot } from '../../repo/checkout/root.ts';
import { throwAway } from '../../repo/workspace/leases.ts';
import { prepareHome } from '../../service/process/files.ts';

const KEPT = { folders: 8, ms: 14 * 86_400_000 };

export const checkIdOf = (root: string): string => `check_${hashOf(root, 16)}`;

const lockFile = (id: string) => join(checksFolder(), `${id}.lock`);
const stampFile = (id: string) => join(loopPaths(id).root, 'stamp');

type Claim = {
  /** What earlier results, caches and workspaces depend on. If it differs, they are deleted. */
  conditions: unknown;
  fresh: boolean | undefined;
  signal: AbortSignal;
  onProgress: OnProgress;
};

/** Checks of one checkout take turns, since workspaces are leased within a process. The later one finds them warm. */
export async function claimFolder({ root, key }: RepositoryRoot, claim: Claim) {
  const id = checkIdOf(root);
  prepareHome();
  mkdirSync(checksFolder(), { recursive: true, mode: 0o700 });
  let lock: Lock | null = lockIfFree(lockFile(id));
  if (!lock) claim.onProgress('Waiting for another check of this checkout.');
  for (; !lock; lock = lockIfFree(lockFile(id))) await sleep(50, null, { signal: claim.signal });
  try {
    const { ino, birthtimeMs } = statSync(key);
    const stamp = fingerprint([
      FORMAT,
      key,
      ino,
      birthtimeMs,
      readIfPresent(join(key, 'shallow')),
      claim.conditions,
    ]);
    const isNew = claim.fresh === true || readIfPresent(stampFile(id)) !== stamp;
    if (isNew) await Promise.all([throwAway(loopPaths(id).root), removeUnused()]);
    mkdirSync(loopPaths(id).root, { recursive: true, mode: 0o700 });
    return { ...lock, id, isNew, keep: () => writeFile(stampFile(id), stamp) };
  } catch (error) {
    lock[Symbol.dispose]();
    throw error;
  }
}

async function removeUnused(): Promise<void> {
  const usedAt = (id: string) => statSync(stampFile(id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const ids = readdirSync(checksFolder()).filter(isCheckId);
  for (const [rank, id] of ids.sort((a, b) => usedAt(b) - usedAt(a)).entries()) {
    if (rank < KEPT.folders && Date.now() - usedAt(id) < KEPT.ms) continue;
    using lock = lockIfFree(lockFile(id));
    if (lock) await throwAway(loopPaths(id).root);
  }
}
