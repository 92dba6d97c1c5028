// The owner's commits come in as an item, so that they are gated like any change, and get a pass if they conflict.
import type { Item, Loop } from '../schema/loop.ts';
import { addItems, engineItem, enqueue } from '../state/items.ts';

export function queueMerge(loop: Loop, commit: string, from: 'branch' | 'base', again = false): Loop {
  // The loop's branch is checked again and again, so a merge from it that was dropped must stay dropped.
  const counts = ({ stage }: Item) => stage.is !== 'dropped' || (from === 'branch' && !stage.removed);
  const isSame = (item: Item) => item.origin.is === 'merge' && item.origin.commit === commit && counts(item);
  // After a rewrite, the tip is gated `again`.
  if (loop.items.some(isSame) && !again) return loop;
  const title = from === 'base' ? `Merge ${loop.base.branch ?? 'the base'}` : "Merge the owner's commits";
  const merge = engineItem(loop, 'merge', title, { is: 'merge', commit, from, onto: loop.tip });
  const work = { base: loop.tip, commit, tree: '' };
  return enqueue(addItems(loop, [{ ...merge, latest: { work } }]), merge.id, work);
}
