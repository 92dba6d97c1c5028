// Gives back the disk that finished and idle loops hold, and keeps the seeds within their limits.

import { existsSync } from 'node:fs';
import { loopPaths } from '../../home/paths.ts';
import { loopIds, readSnapshot, type Snapshot } from '../../home/snapshot.ts';
import { isFinished, isOver, movesByItself } from '../../loop/state/phases.ts';
import { emptyTrash, freeIdle } from './leases.ts';
import { trimSeeds } from './seeds.ts';

const SLOW_BUILD_MS = 5 * 60_000;
const LONGEST_IDLE_MS = 86_400_000;

/** Workspaces that would take long to make again are kept for a day, so that an answer after lunch costs no build. */
function isIdle({ status, writtenAt }: Snapshot, idleMs: number): boolean {
  const { setup, gates = [] } = status.outlook?.baseline ?? {};
  const isSlow = gates.reduce((sum, { ms }) => sum + ms, setup?.ms ?? 0) > SLOW_BUILD_MS;
  const mayWait = movesByItself(status) || (isSlow && !isOver(status));
  return isFinished(status) || Date.now() - writtenAt >= (mayWait ? LONGEST_IDLE_MS : idleMs);
}

/** `idleMs` is how long a loop must have waited for its owner. Only a worker may call this while one is running. */
export async function sweepDisk(idleMs: number): Promise<void> {
  await emptyTrash();
  for (const id of await loopIds()) {
    const snapshot = existsSync(loopPaths(id).packageCache) && (await readSnapshot(id).catch(() => null));
    if (snapshot && isIdle(snapshot, idleMs)) await freeIdle(id);
  }
  await trimSeeds(async (id) => {
    const status = (await readSnapshot(id).catch(() => null))?.status;
    return status ? !isFinished(status) : existsSync(loopPaths(id).root);
  });
}
