import type { Extension } from '../../loop/phases/extension.ts';
import type { MergedTip } from '../../loop/schema/loop.ts';
import { commitTree, mergeTrees } from '../../repo/commits.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { unmergedHead } from '../delivery/owner-commits.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { assertWords, type WaitOptions } from '../workflow/requests.ts';
import { send } from '../workflow/send.ts';

/** Opens a new sign-off round for `words`, and resolves once discovery has begun. */
export async function extendLoop(
  loop: LoopRef,
  words: string,
  { takeDefaults = false, onProgress }: WaitOptions & { takeDefaults?: boolean } = {},
): Promise<LoopStatus> {
  assertWords(words, `handoff extend ${loop.name} "now add CSV export"`);
  const [{ tip, branch, base }, repo] = await Promise.all([loopStatus(loop), openRepository(loop.id)]);
  const incoming: Extension['incoming'] = [];
  let today: MergedTip | null = null;
  for (const [from, name] of [
    ['branch', branch],
    ['base', base.branch],
  ] as const) {
    const commit = await unmergedHead(repo, name, today?.commit ?? tip);
    if (!commit) continue;
    incoming.push({ commit, from });
    today = await withCommit(repo, today ?? { commit: tip, clean: true }, commit);
  }
  return send(loop, { is: 'extend', words, takeDefaults, incoming, today }, onProgress);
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
