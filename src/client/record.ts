// A loop's doc set, for a command that needs more than its status holds.
import { Mistake } from '../loop/mistake.ts';
import type { Loop } from '../loop/state.ts';
import { openRepository, type Repository } from '../repo/repository.ts';
import { waitFor } from './errand.ts';
import type { LoopRef } from './loops.ts';
import { didYouMean } from './nearest.ts';
import { recordedLoop } from './recovery.ts';

/** A loop that has only just been started is waited for. */
export async function openRecord(loop: LoopRef): Promise<{ repo: Repository; recorded: Loop }> {
  const repo = await openRepository(loop.id);
  return { repo, recorded: await waitFor(loop, async () => (await recordedLoop(repo)) ?? undefined) };
}

export function itemNamed<Named extends { id: string }>(
  items: Named[],
  name: string,
  loop: { name: string },
): Named {
  const item = items.find(({ id }) => id.toLowerCase() === name.toLowerCase());
  if (item) return item;
  const ids = items.map(({ id }) => id);
  const advice = didYouMean(name, ids) || ' "handoff status" lists its items.';
  throw new Mistake(`Loop ${loop.name} has no item ${JSON.stringify(name)}.${advice}`);
}
