import { isAncestor } from '../repo/commits.ts';
import { openRepository } from '../repo/repository.ts';
import type { Attending } from './errand.ts';
import { baseOf, lookAtBranch } from './incoming.ts';
import type { LoopRef, LoopStatus } from './loops.ts';
import { send } from './send.ts';

/**
 * Queues the base branch's new commits as an item, and does not wait for it to land. `item` is null if the loop has
 * them all. A merge that is clean and green costs no pass.
 */
export async function syncLoop(
  loop: LoopRef,
  attending: Attending = {},
): Promise<{ status: LoopStatus; item: string | null }> {
  const before = await lookAtBranch(loop, attending);
  const repo = await openRepository(loop.id);
  const { head } = await baseOf(repo, before);
  if (await isAncestor(repo, head, before.tip)) return { status: before, item: null };
  const status = await send(loop, { is: 'sync', commit: head }, attending.onProgress);
  return { status, item: status.merges.findLast(({ commit }) => commit === head)?.id ?? null };
}
