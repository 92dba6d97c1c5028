import { isUnfinished } from '../../loop/state/phases.ts';
import type { ItemStatus } from '../../loop/status/status.ts';
import { getText, readerOf } from '../../repo/records/texts.ts';
import { openRepository } from '../../repo/repository.ts';
import { itemNamed, type LoopRef, loopStatus } from '../loops.ts';
import { itemGates } from './gate-runs.ts';

export type ItemReport = Awaited<ReturnType<typeof itemReport>>;

/** An item, with the text that its passes are given. That is empty for one that an older version closed. */
export async function itemReport(loop: LoopRef, name: string) {
  const status = await loopStatus(loop);
  const item = itemNamed(status.items, name, loop);
  // A closed item's text is missing if it closed before the doc set was next written, and the loop was then restored.
  const spec = item.spec && (await getText(await openRepository(loop.id), item.spec).catch(() => null));
  const { details = '', reads = [] } = spec || {};
  return { status, item, details, reads, gateRuns: await itemGates(status, item.id) };
}

/** Adds the details of the items that are still to be done. */
export async function withDetails(loop: LoopRef, items: ItemStatus[]) {
  const specs = items.filter(isUnfinished).flatMap(({ spec }) => spec ?? []);
  const read = await readerOf(await openRepository(loop.id), specs);
  const isRead = new Set(specs);
  return items.map((item) => ({
    ...item,
    details: item.spec && isRead.has(item.spec) ? read(item.spec).details : '',
  }));
}
