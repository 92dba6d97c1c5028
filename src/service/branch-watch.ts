// A loop looks at its branch whenever it moves. One that is at rest, or deep in a long pass, is told to look when
// the owner commits to that branch or leaves it.

import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Identity, readIdentity } from '../home/loop-files.ts';
import { loopIds, readSnapshot } from '../home/snapshot.ts';
import { branchOf } from '../loop/state/names.ts';
import { isFinished } from '../loop/state/phases.ts';
import { branchCommit } from '../repo/checkout/checkout.ts';
import { signalLoop } from './connection.ts';
import { openClient } from './temporal/client.ts';
import type { Endpoint } from './temporal/endpoint.ts';

const EVERY_MS = 750;

/** Changes when the branch moves, or when any worktree changes its branch. It starts no process. */
async function fingerprint({ key, name }: Identity): Promise<string> {
  const linked = (await readdir(join(key, 'worktrees')).catch(() => [])).map((id) => join('worktrees', id));
  const heads = ['.', ...linked].flatMap((folder) => ['HEAD', 'reftable'].map((file) => join(folder, file)));
  const stamp = (file: string) =>
    stat(join(key, file)).then(
      ({ ino, mtimeMs }) => `${ino} ${mtimeMs}`,
      () => '',
    );
  return (await Promise.all([`refs/heads/${branchOf(name)}`, ...heads].map(stamp))).join();
}

async function isOutOfStep(id: string, { key }: Identity): Promise<boolean> {
  const status = (await readSnapshot(id))?.status;
  if (!status?.armed || status.remote || isFinished(status)) return false;
  const head = await branchCommit(key, status.branch);
  // A branch that the owner has deleted is not put back behind their back.
  return head !== null && (head !== status.tip || status.lag !== null);
}

export function watchBranches(endpoint: Endpoint): AsyncDisposable {
  const ended = new AbortController();
  const watching = watch(endpoint, ended.signal);
  return {
    [Symbol.asyncDispose]() {
      ended.abort();
      return watching;
    },
  };
}

async function watch(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  await using opened = openClient(endpoint);
  const { client } = opened;
  const seen = new Map<string, { print: string; times: number }>();

  async function look(id: string): Promise<void> {
    const whereabouts = await readIdentity(id);
    if (!whereabouts) return;
    const [print, last] = [await fingerprint(whereabouts), seen.get(id)];
    const times = last?.print === print ? last.times + 1 : 1;
    seen.set(id, { print, times });
    // The second time, when a landing of the loop's own has had time to reach the snapshot.
    if (times !== 2 || !(await isOutOfStep(id, whereabouts))) return;
    await client.withDeadline(Date.now() + 5000, () => signalLoop(client, id, { is: 'look' }));
  }

  while (await sleep(EVERY_MS, true, { signal }).catch(() => false)) {
    // A look that is missed is made up for by the loop's next move, or by the owner's next command.
    for (const id of await loopIds().catch(() => [])) await look(id).catch(() => {});
  }
}
