// Mends a loop's files from what survives. Loaded only once something is found to be wrong.
import { FORMAT } from '../format.ts';
import { writeJson } from '../home/files.ts';
import { type Identity, mustBeRestored } from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import { readSnapshot, type Snapshot, writeSnapshot } from '../home/snapshot.ts';
import { docsBranchOf } from '../loop/state/names.ts';
import { branchCommit } from '../repo/checkout/checkout.ts';
import type { RepositoryRoot } from '../repo/checkout/root.ts';
import { hasCommit } from '../repo/git/objects.ts';
import { recordedLoop, recordingOf } from '../repo/records/state.ts';
import { changeOrigin, openRepository } from '../repo/repository.ts';

export async function rebuildSnapshot(loop: { id: string; name: string }): Promise<Snapshot> {
  const repo = await openRepository(loop.id);
  const recorded = await recordedLoop(repo).catch(() => null);
  if (!recorded) throw mustBeRestored(loop, `${loopPaths(loop.id).snapshot} is damaged`);
  const rebuilt = (await recordingOf(repo, recorded)).snapshot();
  // The worker may have written a later one meanwhile.
  if (!(await readSnapshot(loop.id))) await writeSnapshot(loop.id, rebuilt);
  return rebuilt;
}

/** Points a loop whose checkout is gone at `here`, if that is its repository: another worktree, or moved. */
export async function relink(identity: Identity, { root, key }: RepositoryRoot): Promise<Identity> {
  const repo = await openRepository(identity.id);
  if (key !== identity.key) {
    const docs = await branchCommit(key, docsBranchOf(identity.name));
    if (!docs || !(await hasCommit(repo, docs))) return identity;
  }
  await changeOrigin(repo, { checkout: root, ownerGitDir: key });
  const moved = { ...identity, version: FORMAT, checkout: root, key };
  await writeJson(loopPaths(identity.id).identity, moved);
  return moved;
}
