// The owner's commits come in as an item, so that they are gated like any change, and get a pass if they conflict.
import type { Item, Loop, Origin } from '../schema/loop.ts';
import { addItems, engineItem, enqueue } from '../state/items.ts';

type Source = Extract<Origin, { is: 'merge' }>['from'];

export function queueMerge(loop: Loop, commit: string, from: Source, again = false): Loop {
  // The loop's branch is checked again and again, so a merge from it that was dropped must stay dropped.
  const counts = ({ stage }: Item) => stage.is !== 'dropped' || (from === 'branch' && !stage.removed);
  const isSame = (item: Item) => item.origin.is === 'merge' && item.origin.commit === commit && counts(item);
  // After a rewrite, the tip is gated `again`.
  if (loop.items.some(isSame) && !again) return loop;
  const title = {
    base: `Merge ${loop.base.branch ?? 'the base'}`,
    branch: "Merge the owner's commits",
    remoteBase: "Merge the pull request's base",
    remoteBranch: 'Merge the commits that were pushed to the pull request',
  }[from];
  const merge = engineItem(loop, 'merge', title, { is: 'merge', commit, from, onto: loop.tip });
  const work = { base: loop.tip, commit, tree: '' };
  return enqueue(addItems(loop, [{ ...merge, latest: { work } }]), merge.id, work);
}
