// Which item gets a free slot.
import type { Item, Loop } from '../schema/loop.ts';
import { chainLengths, WEIGHT } from '../state/graph.ts';
import { isClosed, isUnderWay, itemOf, readyItems } from '../state/items.ts';
import { spentBudget } from '../state/limits.ts';
import { startWork } from './lifecycle.ts';

/** Fills the free slots, longest remaining chain first. A slot that a bottleneck wins stays empty until it is ready. */
export function startPasses(loop: Loop, now: number): Loop {
  // An item keeps its slot through the precheck if a review is to follow.
  const holdsSlot = ({ stage }: Item) =>
    stage.is === 'pass' || (stage.is === 'precheck' && loop.config.review);
  let free = loop.config.parallel - loop.items.filter(holdsSlot).length;
  if (free <= 0 || loop.waits.length > 0 || isMergingOwnersCommits(loop)) return loop;
  const ready = readyItems(loop);
  if (ready.length === 0) return loop;

  const chains = chainLengths(loop.items.filter((item) => !isClosed(item)));
  let contenders = [...ready, ...bottlenecks(loop, ready, chains)];
  let next = loop;
  for (; free > 0 && contenders.length > 0 && !spentBudget(next, now); free--) {
    const winner = highestRanked(next, contenders, chains);
    contenders = contenders.filter((item) => item !== winner);
    if (ready.includes(winner)) next = startWork(next, winner.id);
  }
  return next;
}

/** The owner's commits land first, so that no pass starts without them. */
const isMergingOwnersCommits = (loop: Loop): boolean =>
  loop.mergeQueue.some(({ item }) => itemOf(loop, item).origin.is === 'merge');

/**
 * Items that wait only for changes in the merge queue, and whose chain will outlast all the other work. A running
 * pass cannot be preempted, so if one of these found every slot taken, the whole loop would end that much later.
 */
function bottlenecks(loop: Loop, ready: Item[], chains: Map<string, number>): Item[] {
  const left = loop.items.reduce((sum, { stage, size }) => sum + (stage.is === 'open' ? WEIGHT[size] : 0), 0);
  const isLanding = ({ stage }: Item) =>
    stage.is === 'queued' || (stage.is === 'precheck' && !loop.config.review);
  return readyItems(loop, (item) => isClosed(item) || isLanding(item)).filter(
    (item) => (chains.get(item.id) ?? 0) * loop.config.parallel >= left && !ready.includes(item),
  );
}

function highestRanked(loop: Loop, contenders: Item[], chains: Map<string, number>): Item {
  const touched = new Set(loop.items.filter(isUnderWay).flatMap((item) => item.touches));
  const rank = (item: Item) => [
    // After a launch failure, trying another item shows whether the agent or the item is at fault.
    Number(!loop.faults.launches.includes(item.id)),
    Number(item.urgent ?? false),
    Number(!item.touches.some((path) => touched.has(path))),
    chains.get(item.id) ?? 0,
  ];
  const outranks = (a: number[], b: number[]) =>
    (a.map((value, index) => value - (b[index] ?? 0)).find((lead) => lead !== 0) ?? 0) > 0;
  return contenders.reduce((best, item) => (outranks(rank(item), rank(best)) ? item : best));
}
