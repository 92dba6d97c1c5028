// Which item gets a free slot.
import { chainLengths } from './graph.ts';
import { isClosed, itemOf, startPass, updateItem } from './items.ts';
import { spentBudget } from './limits.ts';
import type { Item, Loop } from './state.ts';

/** An item that a proposed change of plan would edit or drop does not start until the owner has decided. */
export function readyItems({ items, questions }: Loop): Item[] {
  const inDoubt = new Set(
    questions.flatMap(({ topic, verdict }) =>
      topic.is === 'steer' && !verdict
        ? [...topic.change.drop, ...topic.change.edit.map(({ id }) => id)]
        : [],
    ),
  );
  const unfinished = new Set(items.filter((item) => !isClosed(item)).map((item) => item.id));
  return items.filter(
    ({ id, stage, after }) =>
      stage.is === 'open' && !inDoubt.has(id) && !after.some((other) => unfinished.has(other)),
  );
}

/** The owner's commits come in first, so that no pass starts without them. */
function awaitsOwnersCommits(loop: Loop): boolean {
  return loop.lookAtBranch !== null || loop.line.some(({ item }) => itemOf(loop, item).origin.is === 'merge');
}

function mostPressing(loop: Loop, ready: Item[], chains: Map<string, number>): Item {
  const underWay = loop.items.filter(({ stage }) => stage.is === 'pass' || stage.is === 'queued');
  const touched = new Set(underWay.flatMap((item) => item.touches));
  const rank = (item: Item) => [
    // Trying another item tells a broken agent from a bad item.
    Number(!loop.misfires.includes(item.id)),
    Number(item.urgent ?? false),
    Number(!item.touches.some((path) => touched.has(path))),
    chains.get(item.id) ?? 0,
  ];
  const outranks = (a: number[], b: number[]) =>
    (a.map((value, index) => value - (b[index] ?? 0)).find((lead) => lead !== 0) ?? 0) > 0;
  return ready.reduce((best, item) => (outranks(rank(item), rank(best)) ? item : best));
}

/** Fills every free slot, longest remaining chain first. A slot is free as soon as its pass ends. */
export function startPasses(loop: Loop, now: number): Loop {
  let free = loop.terms.parallel - loop.items.filter(({ stage }) => stage.is === 'pass').length;
  if (free <= 0 || loop.hold || loop.paused || loop.offHours || awaitsOwnersCommits(loop)) return loop;

  let next = loop;
  let ready = readyItems(loop);
  const chains = chainLengths(ready.length > 1 ? loop.items.filter((item) => !isClosed(item)) : []);
  for (; free > 0 && ready.length > 0 && !spentBudget(next, now); free--) {
    const { id } = mostPressing(next, ready, chains);
    ready = ready.filter((item) => item.id !== id);
    next = updateItem(startPass(next, id, 'work'), id, ({ passes }) => ({ passes: passes + 1 }));
    next = { ...next, counters: { ...next.counters, workPasses: next.counters.workPasses + 1 } };
  }
  return next;
}
