// The owner has rewritten the base or the loop's branch. A job builds the new tip, and nothing lands meanwhile.
import type { Loop, Rewrite, Work } from '../schema/loop.ts';
import type { Recorded, Replayed } from '../schema/outcomes.ts';
import { afterNewTip, runAt } from '../state/full-runs.ts';
import { addItems, closeItem, engineItem, enqueue, isClosed, updateItem } from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { isActive, taskOf } from '../state/phases.ts';
import { awaitBranchCheck } from '../state/waits.ts';
import { dropItems } from './lifecycle.ts';
import { queueMerge } from './owner-commits.ts';

const TIPS_KEPT = 20;
const REMOVED = { is: 'dropped', removed: true } as const;

/** Takes what a record of the state `recorded` found on the loop's branch. */
export function afterBranchCheck(loop: Loop, recorded: Loop, { head, change }: Omit<Recorded, 'docs'>): Loop {
  const seeing = (seenHead?: string) =>
    !seenHead || seenHead === loop.seenHead ? loop : { ...loop, seenHead };
  if (!change) return seeing(head);
  // The next record finds the change again, and judges it against the new tip.
  if (!isActive(loop) || loop.rewrite || recorded.replacedTips !== loop.replacedTips) return loop;
  if (change.is === 'ahead') return queueMerge(seeing(change.head), change.head, 'branch');
  return { ...loop, rewrite: change };
}

export function afterReplay(loop: Loop, replayed: Replayed, { rewrite }: JobOf<'replay'>): Loop {
  const { tip, sameFiles, pending } = replayed;
  // A merge that is under way has the old history as a parent.
  const merging = loop.items.filter((item) => item.origin.is === 'merge' && !isClosed(item));
  const isGated = (sameFiles || (rewrite.is === 'accept' && tip === rewrite.head)) && merging.length === 0;
  let next = merging.reduce((sofar, { id }) => closeItem(sofar, id, REMOVED), withTip(loop, tip, rewrite));

  const { checked } = loop.delivery;
  if (isGated && checked?.commit === loop.tip)
    next = {
      ...next,
      delivery: { ...loop.delivery, checked: { commit: tip, green: checked.green || !sameFiles } },
    };
  next = afterNewTip(next, isGated && (!sameFiles || runAt(loop, loop.tip)?.red === null));
  for (const { id, commit, byOwner } of replayed.items) {
    next = updateItem(next, id, ({ stage }) => {
      const rewritten = byOwner || (stage.is === 'done' && stage.rewritten) || undefined;
      return { stage: commit ? { is: 'done', commit, rewritten } : stage };
    });
  }
  const gone = replayed.items.flatMap(({ id, commit }) => (commit ? [] : [id]));
  next = gone.reduce((sofar, id) => closeItem(sofar, id, REMOVED), dropItems(next, gone));

  // The new tip is gated as the owner's commits are, ahead of all that was queued.
  const queued = next.mergeQueue;
  next = { ...next, mergeQueue: [] };
  if (!isGated) next = queueMerge(next, tip, 'branch', true);
  next = pending.reduce(requeue, next);
  for (const { origin } of rewrite.base ? [] : merging)
    if (origin.is === 'merge' && (origin.from === 'base' || origin.from === 'remoteBase'))
      next = queueMerge(next, origin.commit, origin.from);
  return awaitBranchCheck({ ...next, mergeQueue: [...next.mergeQueue, ...queued] });
}

function withTip(loop: Loop, tip: string, { is, head, base }: Rewrite): Loop {
  const replaced = [...(loop.replacedTips ?? []), is === 'outdated' ? head : loop.tip].slice(-TIPS_KEPT);
  return {
    ...loop,
    ...{ tip, rewrite: undefined, replacedTips: is === 'branch' ? [] : replaced },
    seenHead: is === 'branch' || is === 'outdated' ? head : loop.seenHead,
    base: { ...loop.base, commit: base ?? loop.base.commit },
    phase: taskOf(loop)?.is === 'delivery' ? { is: 'running', task: null } : loop.phase,
  };
}

/** A commit that could not be replayed goes through the merge queue again, where a conflict gets a pass. */
function requeue(loop: Loop, work: Work): Loop {
  const landed = loop.items.find(
    ({ origin, stage }) => origin.is !== 'merge' && stage.is === 'done' && stage.commit === work.commit,
  );
  const title = `Apply the owner's commit ${work.commit.slice(0, 12)} to the rewritten history`;
  const item = landed ?? engineItem(loop, 'replay', title, { is: 'plan' });
  const added = landed ? loop : addItems(loop, [item]);
  return enqueue(
    updateItem(added, item.id, ({ latest }) => ({ latest: { ...latest, work } })),
    item.id,
    work,
  );
}
