import { getText } from '../../repo/records/texts.ts';
import { openRepository } from '../../repo/repository.ts';
import { itemNamed, type LoopRef, loopStatus } from '../loops.ts';

export type ItemReport = Awaited<ReturnType<typeof itemReport>>;

/** An item, with the text that its passes are given. That is empty for one that an older version closed. */
export async function itemReport(loop: LoopRef, name: string) {
  const status = await loopStatus(loop);
  const item = itemNamed(status.items, name, loop);
  // A closed item's text is missing if it closed before the doc set was next written, and the loop was then restored.
  const spec = item.spec && (await getText(await openRepository(loop.id), item.spec).catch(() => null));
  const { details = '', reads = [] } = spec || {};
  return { status, item, details, reads };
}
