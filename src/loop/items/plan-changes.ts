// Changes of plan, which only the owner makes or confirms.
import { UserError } from '../../errors.ts';
import type { Loop, PlanChange } from '../schema/loop.ts';
import type { Steered, TriedItem } from '../schema/outcomes.ts';
import { planFaults } from '../state/graph.ts';
import { addItems, isClosed, itemOf, markSeen, newItem, updateItem } from '../state/items.ts';
import { APPROVE, ask, YES_OR_NO } from '../state/questions.ts';
import { assertPlanFits } from '../state/sizes.ts';
import { dropItems, editItem, parkOrphans, reopenItem } from './lifecycle.ts';

export const NO_CHANGE: PlanChange = { add: [], edit: [], drop: [], retry: [], first: [] };

function assertChangeable(loop: Loop, id: string): void {
  const item = itemOf(loop, id);
  if (isClosed(item)) throw new UserError(`Item ${id} is ${item.stage.is}. Add a new item instead.`);
  if (loop.mergeQueue.some((entry) => entry.item === id && entry.step.is === 'landing')) {
    throw new UserError(`Item ${id} has passed its gates and is landing. Add a new item instead.`);
  }
}

export function changePlan(loop: Loop, { add, edit, editedFrom = {}, drop, retry, first }: PlanChange): Loop {
  const known = first.filter((id) => !add.some((summary) => summary.id === id));
  for (const id of [...edit.map((summary) => summary.id), ...drop, ...retry, ...known])
    assertChangeable(loop, id);
  const [stale] = Object.entries(editedFrom).find(([id, spec]) => itemOf(loop, id).spec !== spec) ?? [];
  if (stale)
    throw new UserError(`Item ${stale} was edited meanwhile, and this edit would undo that. Make it again.`);
  const busy = retry.find((id) => itemOf(loop, id).stage.is !== 'parked');
  if (busy) throw new UserError(`Item ${busy} is not parked, so there is nothing to retry.`);

  const added = add.map((summary) => newItem(summary, { is: 'plan' }));
  let next = retry.reduce(reopenItem, edit.reduce(editItem, addItems(loop, added)));
  next = [...add, ...edit].reduce((sofar, { id }) => markSeen(sofar, id, { commit: loop.tip }), next);
  next = first.reduce((sofar, id) => updateItem(sofar, id, () => ({ urgent: true })), next);
  const [fault] = planFaults(next.items);
  if (fault) throw new UserError(`The plan was not changed: ${fault}.`);
  if (add.length + edit.length > 0) assertPlanFits(next);
  return parkOrphans(dropItems(next, drop), [...add, ...edit]);
}

export const afterItemTrial = (loop: Loop, { id, ...seen }: TriedItem): Loop => markSeen(loop, id, seen);

/** A model has turned the owner's words into a change of plan. It takes effect only once the owner approves it. */
export function afterSteering(
  loop: Loop,
  { change, summary }: Steered,
  { pass, words }: Loop['steering'][number],
): Loop {
  const next = { ...loop, steering: loop.steering.filter((steer) => steer.pass !== pass) };
  return ask(next, {
    topic: { is: 'steer', words, change, summary },
    options: YES_OR_NO,
    recommended: APPROVE,
  });
}
