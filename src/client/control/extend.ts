import type { MergedTip } from '../../loop/schema/loop.ts';
import type { MessageOf } from '../../loop/schema/message.ts';
import { commitTree, mergeTrees } from '../../repo/commits.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { unmergedHead } from '../delivery/owner-commits.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { storeWords, type WaitOptions } from '../workflow/requests.ts';
import { send } from '../workflow/send.ts';

/** Opens a new sign-off round for `words`, and resolves once discovery has begun. */
export async function extendLoop(
  loop: LoopRef,
  words: string,
  { takeDefaults = false, onProgress }: WaitOptions & { takeDefaults?: boolean } = {},
): Promise<LoopStatus> {
  const stored = await storeWords(loop, words, `handoff extend ${loop.name} "now add CSV export"`);
  const [{ tip, branch, base }, repo] = await Promise.all([loopStatus(loop), openRepository(loop.id)]);
  const incoming: MessageOf<'extend'>['incoming'] = [];
  let mergedTip: MergedTip | null = null;
  for (const [from, name] of [
    ['branch', branch],
    ['base', base.branch],
  ] as const) {
    const commit = await unmergedHead(repo, name, mergedTip?.commit ?? tip);
    if (!commit) continue;
    incoming.push({ commit, from });
    mergedTip = await withCommit(repo, mergedTip ?? { commit: tip, clean: true }, commit);
  }
  return send(loop, { is: 'extend', words: stored, takeDefaults, incoming, mergedTip }, onProgress);
}

async function withCommit(
  repo: Repository,
  { commit, clean }: MergedTip,
  theirs: string,
): Promise<MergedTip> {
  const { tree, conflicts } = await mergeTrees(repo, commit, theirs);
  const merge = await commitTree(repo, {
    tree,
    parents: [commit, theirs],
    message: "Merge the owner's commits",
  });
  return { commit: merge, clean: clean && conflicts.length === 0 };
}
