// A snapshot is written only when the loop's state changes, and a pass may run for an hour without changing it. This
// adds what has happened since, from one small file for each pass. `status` imports it, so it must stay quick to load.
import { NO_PROGRESS, readProgress } from '../agents/journal/progress.ts';
import { passPath } from '../home/loop-files.ts';
import type { Snapshot } from '../home/snapshot.ts';
import { chargedUntil } from '../loop/state/pass-log.ts';
import { addUsage, NO_USAGE, totalCost } from '../loop/state/usage.ts';
import type { ItemStatus, Status } from '../loop/status/status.ts';

export function progressOf(status: Status, passes = status.passes) {
  const progress = (folder: string) =>
    readProgress(passPath(status.id, folder), chargedUntil(status, Number.parseInt(folder, 10)));
  return Promise.all(
    passes.map(async (pass) => ({ ...pass, ...((await progress(pass.folder)) ?? NO_PROGRESS) })),
  );
}

export async function figuresNow(
  { status, writtenAt }: Pick<Snapshot, 'status' | 'writtenAt'>,
  isServed: boolean,
) {
  // A paused pass is charged only once it has stopped. A snapshot written by an older version lists none.
  const { passes, pausedPasses = [] } = status;
  const uncharged = await progressOf(status, [...passes, ...pausedPasses]);
  const spent = uncharged.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);

  function itemNow(item: ItemStatus): ItemStatus {
    if (item.state !== 'working') return item;
    const own = uncharged.filter((pass) => pass.item === item.id).map(({ usage }) => usage);
    return { ...item, ...totalCost(item, ...own), ...(!isServed && { paused: true }) };
  }

  return {
    items: status.items.map(itemNow),
    usage: { passes: status.usage.passes, ...addUsage(status.usage, spent) },
    /** Without the passes that are running. */
    recordedUsage: status.usage,
    workedMs: status.workedMs + (status.working && isServed ? Math.max(0, Date.now() - writtenAt) : 0),
  };
}
