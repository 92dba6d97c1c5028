// The owner's commits come in as an item, so that they are gated, and mended if they clash, like any change.

import type { Item, Loop } from '../schema/loop.ts';
import type { Recorded } from '../schema/outcomes.ts';
import { addItems, engineItem, moveItem } from '../state/items.ts';

export function queueMerge(loop: Loop, commit: string, from: 'branch' | 'base'): Loop {
  // The loop's branch is looked at again and again, so there a dropped merge stays dropped. A sync is asked for.
  const counts = ({ stage }: Item) => from === 'branch' || stage.is !== 'dropped';
  if (loop.items.some((item) => item.origin.is === 'merge' && item.origin.commit === commit && counts(item)))
    return loop;
  const title = from === 'base' ? `Merge ${loop.base.branch ?? 'the base'}` : "Merge the owner's commits";
  const merge = engineItem(loop, 'merge', title, { is: 'merge', commit, from, onto: loop.tip });
  const work = { base: loop.tip, commit, tree: '' };
  return moveItem(addItems(loop, [{ ...merge, trail: { work } }]), merge.id, { is: 'queued' });
}

export function afterRecord(loop: Loop, { revision, ownerCommit }: Recorded): Loop {
  const seen = loop.lookAtBranch !== null && revision >= loop.lookAtBranch;
  const recorded = loop.unrecorded ? { ...loop, unrecorded: undefined } : loop;
  const next = seen ? { ...recorded, lookAtBranch: null } : recorded;
  const takesCommits = loop.phase === 'running' || loop.phase === 'delivered';
  return ownerCommit !== null && takesCommits ? queueMerge(next, ownerCommit, 'branch') : next;
}
