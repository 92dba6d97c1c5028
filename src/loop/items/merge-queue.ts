// The merge queue. Each change is gated on top of those ahead of it, as if they had landed, so that slow gates run
// side by side. An entry's result counts only while its parent is still the commit ahead of it.
import type { Loop, QueueEntry, QueueStep } from '../schema/loop.ts';
import { itemOf } from '../state/items.ts';
import { afterConflict } from './retries.ts';

export function setQueueStep(loop: Loop, item: string, step: QueueStep): Loop {
  return {
    ...loop,
    mergeQueue: loop.mergeQueue.map((entry) => (entry.item === item ? { ...entry, step } : entry)),
  };
}

function firstStep(loop: Loop, { item, work }: QueueEntry, parent: string | null): QueueStep {
  if (parent === null) return { is: 'waiting' };
  const isBuilt = work.base === parent && itemOf(loop, item).origin.is !== 'merge';
  return isBuilt ? { is: 'verifying', commit: work.commit } : { is: 'building' };
}

/** Starts over each entry whose parent has changed. */
function rebase(loop: Loop): Loop {
  let parent: string | null = loop.tip;
  const mergeQueue = loop.mergeQueue.map((old): QueueEntry => {
    const entry = old.parent === parent ? old : { ...old, parent, step: firstStep(loop, old, parent) };
    if (entry.step.is !== 'conflicting') parent = 'commit' in entry.step ? entry.step.commit : null;
    return entry;
  });
  return { ...loop, mergeQueue };
}

export function advanceQueue(loop: Loop): Loop {
  const rebased = rebase(loop);
  const [head] = rebased.mergeQueue;
  if (head?.step.is === 'conflicting')
    return advanceQueue(afterConflict(rebased, head.item, head.step.failure));
  if (head?.step.is !== 'green') return rebased;

  // All the green changes at the head land in one move.
  const end = rebased.mergeQueue.findIndex(({ step }) => step.is !== 'green');
  const mergeQueue = rebased.mergeQueue.map(({ step, ...entry }, index): QueueEntry => {
    const lands = step.is === 'green' && (end === -1 || index < end);
    return { ...entry, step: lands ? { ...step, is: 'landing' } : step };
  });
  return { ...rebased, mergeQueue };
}

export const unverified = (entry: QueueEntry): QueueEntry => ({
  ...entry,
  parent: null,
  step: { is: 'waiting' },
});

/** Discards every result that has not begun to land, as when the gates have changed. */
export function restartQueue(loop: Loop): Loop {
  const mergeQueue = loop.mergeQueue.map((entry) =>
    entry.step.is === 'landing' ? entry : unverified(entry),
  );
  return { ...loop, mergeQueue };
}
