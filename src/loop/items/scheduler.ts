// Which item gets a free slot.

import type { Item, Loop } from '../schema/loop.ts';
import { chainLengths, WEIGHT } from '../state/graph.ts';
import { isClosed, isUnderWay, itemOf, startPass, updateItem } from '../state/items.ts';
import { spentBudget } from '../state/limits.ts';

/** An item that a proposed change of plan would edit or drop does not start until the owner has decided. */
function openItemsAfter({ items, questions }: Loop, isBehind: (item: Item) => boolean): Item[] {
  const inDoubt = new Set(
    questions.flatMap(({ topic, verdict }) =>
      topic.is === 'steer' && !verdict
        ? [...topic.change.drop, ...topic.change.edit.map(({ id }) => id)]
        : [],
    ),
  );
  const awaited = new Set(items.filter((item) => !isBehind(item)).map((item) => item.id));
  return items.filter(
    ({ id, stage, after }) =>
      stage.is === 'open' && !inDoubt.has(id) && !after.some((other) => awaited.has(other)),
  );
}

export const readyItems = (loop: Loop): Item[] => openItemsAfter(loop, isClosed);

/**
 * Items that wait only for changes in the landing line, and whose chain will outlast all the other work. A pass
 * cannot be taken off its slot, so were these to find every slot taken, the whole loop would end that much later.
 */
function bottlenecks(loop: Loop, ready: Item[], chains: Map<string, number>): Item[] {
  const left = loop.items.reduce((sum, { stage, size }) => sum + (stage.is === 'open' ? WEIGHT[size] : 0), 0);
  return openItemsAfter(loop, (item) => isClosed(item) || item.stage.is === 'queued').filter(
    (item) => (chains.get(item.id) ?? 0) * loop.terms.parallel >= left && !ready.includes(item),
  );
}

/** The owner's commits come in first, so that no pass starts without them. */
function awaitsOwnersCommits(loop: Loop): boolean {
  return loop.lookAtBranch !== null || loop.line.some(({ item }) => itemOf(loop, item).origin.is === 'merge');
}

function mostPressing(loop: Loop, contenders: Item[], chains: Map<string, number>): Item {
  const touched = new Set(loop.items.filter(isUnderWay).flatMap((item) => item.touches));
  const rank = (item: Item) => [
    // Trying another item tells a broken agent from a bad item.
    Number(!loop.misfires.includes(item.id)),
    Number(item.urgent ?? false),
    Number(!item.touches.some((path) => touched.has(path))),
    chains.get(item.id) ?? 0,
  ];
  const outranks = (a: number[], b: number[]) =>
    (a.map((value, index) => value - (b[index] ?? 0)).find((lead) => lead !== 0) ?? 0) > 0;
  return contenders.reduce((best, item) => (outranks(rank(item), rank(best)) ? item : best));
}

/** Fills the free slots, longest remaining chain first. One that a bottleneck wins is kept for it. */
export function startPasses(loop: Loop, now: number): Loop {
  let free = loop.terms.parallel - loop.items.filter(({ stage }) => stage.is === 'pass').length;
  if (free <= 0 || loop.hold || loop.paused || loop.offHours || awaitsOwnersCommits(loop)) return loop;
  const ready = readyItems(loop);
  if (ready.length === 0) return loop;

  const chains = chainLengths(loop.items.filter((item) => !isClosed(item)));
  let contenders = [...ready, ...bottlenecks(loop, ready, chains)];
  let next = loop;
  for (; free > 0 && contenders.length > 0 && !spentBudget(next, now); free--) {
    const winner = mostPressing(next, contenders, chains);
    contenders = contenders.filter((item) => item !== winner);
    if (ready.includes(winner)) next = startWork(next, winner.id);
  }
  return next;
}

function startWork(loop: Loop, id: string): Loop {
  const next = updateItem(startPass(loop, id, 'work'), id, ({ passes }) => ({ passes: passes + 1 }));
  return { ...next, counters: { ...next.counters, workPasses: next.counters.workPasses + 1 } };
}
