// A loop checks its branch on every step. This signals one that is idle, or in a long pass, when the owner commits to
// the branch or switches away from it.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { type Identity, readIdentity } from '../home/loop-files.ts';
import { loopIds, readSnapshot } from '../home/snapshot.ts';
import { branchOf } from '../loop/state/names.ts';
import { isFinished } from '../loop/state/phases.ts';
import { branchCommit } from '../repo/checkout/checkout.ts';
import { signalLoop } from './connection.ts';

const POLL_MS = 750;

/** Changes when the branch moves or any worktree switches branch. Uses only stat, so it is cheap to poll. */
async function fingerprint({ key, name }: Identity): Promise<string> {
  const linked = (await readdir(join(key, 'worktrees')).catch(() => [])).map((id) => join('worktrees', id));
  const heads = ['.', ...linked].flatMap((folder) => ['HEAD', 'reftable'].map((file) => join(folder, file)));
  const files = [`refs/heads/${branchOf(name)}`, ...heads];
  const stats = await Promise.all(files.map((file) => stat(join(key, file)).catch(() => null)));
  return stats.map((found) => `${found?.ino} ${found?.mtimeMs}`).join();
}

async function isOutOfSync(id: string, { key }: Identity): Promise<boolean> {
  const status = (await readSnapshot(id))?.status;
  if (!status?.armed || status.remote || isFinished(status)) return false;
  const head = await branchCommit(key, status.branch);
  // Do not recreate a branch that the owner deleted.
  return head !== null && (head !== status.tip || status.lag !== null);
}

export function watchBranches(client: Client): AsyncDisposable {
  const ended = new AbortController();
  const watching = watch(client, ended.signal);
  return {
    [Symbol.asyncDispose]() {
      ended.abort();
      return watching;
    },
  };
}

async function watch(client: Client, signal: AbortSignal): Promise<void> {
  const seen = new Map<string, { state: string; times: number }>();

  async function check(id: string): Promise<void> {
    const identity = await readIdentity(id);
    if (!identity) return;
    const [state, last] = [await fingerprint(identity), seen.get(id)];
    const times = last?.state === state ? last.times + 1 : 1;
    seen.set(id, { state, times });
    // Act on the second sighting, so that the loop's own landing has had time to reach the snapshot.
    if (times !== 2 || !(await isOutOfSync(id, identity))) return;
    await client.withDeadline(Date.now() + 5000, () => signalLoop(client, id, { is: 'look' }));
  }

  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    // Errors are harmless: the loop's next step or the owner's next command checks the branch too.
    for (const id of await loopIds().catch(() => [])) await check(id).catch(() => {});
  }
}
