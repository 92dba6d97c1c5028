// Changes of plan, which only the owner makes or confirms.

import { UserError } from '../../errors.ts';
import type { ItemSummary, Loop, PlanChange } from '../schema/loop.ts';
import type { Steered } from '../schema/outcomes.ts';
import { planFaults } from '../state/graph.ts';
import { addItems, closeItem, isClosed, itemOf, newItem, reopenItem, updateItem } from '../state/items.ts';
import { APPROVE, ask, DROP, park, YES_OR_NO } from '../state/questions.ts';

export const NO_CHANGE: PlanChange = { add: [], edit: [], drop: [], retry: [], first: [] };

function assertChangeable(loop: Loop, id: string): void {
  const item = itemOf(loop, id);
  if (isClosed(item)) throw new UserError(`Item ${id} is ${item.stage.is}. Add a new item instead.`);
  if (loop.line.some((place) => place.item === id && place.step.is === 'landing')) {
    throw new UserError(`Item ${id} has passed its gates and is landing. Add a new item instead.`);
  }
}

/** Its pass, if it has one, is stopped, and the next goes on from the work so far. */
function editItem(loop: Loop, outline: ItemSummary): Loop {
  const { stage, trail } = itemOf(loop, outline.id);
  const cutShort = stage.is === 'pass' && stage.role === 'work' ? stage.pass : trail.cutShort;
  const afresh = { ...trail, cutShort, unproven: undefined, search: undefined };
  const edited = updateItem(loop, outline.id, () => ({ ...outline, trail: afresh }));
  return reopenItem(edited, outline.id);
}

/** Each item that depended on a dropped one waits for the owner's word. */
export function dropItems(loop: Loop, ids: string[]): Loop {
  const dropped = ids.reduce((next, id) => closeItem(next, id, { is: 'dropped' }), loop);
  return dropped.items.reduce((next, item) => {
    const lost = item.stage.is === 'open' ? item.after.find((id) => ids.includes(id)) : undefined;
    return lost ? park(next, item.id, { is: 'orphan', dropped: lost }, ['keep', DROP]) : next;
  }, dropped);
}

export function changePlan(loop: Loop, { add, edit, drop, retry, first }: PlanChange): Loop {
  const known = first.filter((id) => !add.some((outline) => outline.id === id));
  for (const id of [...edit.map((outline) => outline.id), ...drop, ...retry, ...known])
    assertChangeable(loop, id);
  const busy = retry.find((id) => itemOf(loop, id).stage.is !== 'parked');
  if (busy) throw new UserError(`Item ${busy} is not parked, so there is nothing to retry.`);

  const added = add.map((outline) => newItem(outline, { is: 'plan' }));
  let next = retry.reduce(reopenItem, edit.reduce(editItem, addItems(loop, added)));
  next = first.reduce((sofar, id) => updateItem(sofar, id, () => ({ urgent: true })), next);
  const [fault] = planFaults(next.items);
  if (fault) throw new UserError(`The plan was not changed: ${fault}.`);
  return dropItems(next, drop);
}

/** A model's reading of the owner's words changes nothing until the owner has seen it. */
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
