// Changes of plan that need no model.

import { UserError } from '../../errors.ts';
import type { ItemSummary, Loop } from '../../loop/schema/loop.ts';
import { ItemSpec } from '../../loop/schema/plan.ts';
import { freeIds, specOf, summarize } from '../../loop/state/items.ts';
import { putText, readerOf } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { explain } from '../input/document.ts';
import { itemNamed, type LoopRef } from '../loops.ts';
import { lockPlan } from '../names.ts';
import { openRecordedLoop, send } from '../workflow/send.ts';

/** The keys of an item in a plan file. An empty `check` takes the check away, and `first` puts it before the others. */
export type ItemFields = Partial<ItemSpec> & { first?: boolean };

type ItemChanges = {
  /** One with no id gets the next that is free. */
  add?: ItemFields[];
  /** Only the given fields change. */
  edit?: (ItemFields & { id: string })[];
  drop?: string[];
  retry?: string[];
  /** To be done before the others. */
  first?: string[];
};

/** All of the changes apply, or none. Ids are read in any letter case. */
export async function changeItems(loop: LoopRef, changes: ItemChanges) {
  const { add = [], edit = [], drop = [], retry = [], first = [] } = changes;
  // A change is made from the recorded plan, and the loop confirms it only once it is recorded. So they take turns.
  using _lock = await lockPlan(loop.name);
  const { repo, recorded } = await openRecordedLoop(loop);
  const taken = add.map(({ id }) => id?.toLowerCase());
  const free = freeIds(recorded, 'N', 2 * add.length).filter((id) => !taken.includes(id.toLowerCase()));
  const additions = add.map((fields, index) => ({ ...fields, id: fields.id ?? free[index] ?? '' }));
  const idOf = (name: string) => itemNamed([...recorded.items, ...additions], name, loop).id;
  const resolved = ({ first: _, ...rest }: ItemFields) => ({ ...rest, after: rest.after?.map(idOf) });
  const urgent = [...additions, ...edit].flatMap((fields) => (fields.first ? [fields.id] : []));
  // Moving an item to the front is not an edit, so it does not stop the item's pass.
  const edits = edit.filter((fields) => !fields.first || changesIn(resolved(fields)).length > 0);

  const change = {
    add: await Promise.all(additions.map((fields) => stored(repo, resolved(fields)))),
    edit: await Promise.all(edits.map((fields) => edited(repo, recorded, idOf(fields.id), resolved(fields)))),
    editedFrom: Object.fromEntries(
      edits.map(({ id }) => [idOf(id), itemNamed(recorded.items, id, loop).spec]),
    ),
    drop: drop.map(idOf),
    retry: retry.map(idOf),
    first: [...first, ...urgent].map(idOf),
  };
  return { status: await send(loop, { is: 'change', change }), added: additions.map(({ id }) => id) };
}

const changesIn = (fields: ItemFields) =>
  Object.entries(fields).filter(([key, value]) => key !== 'id' && value !== undefined);

async function stored(repo: Repository, fields: ItemFields): Promise<ItemSummary> {
  const parsed = ItemSpec.safeParse({ ...fields, check: fields.check || undefined }, { reportInput: true });
  if (!parsed.success) throw new UserError(`Item ${fields.id}: ${explain(parsed.error.issues).message}`);
  return summarize(parsed.data, await putText(repo, parsed.data));
}

async function edited(repo: Repository, loop: Loop, id: string, fields: ItemFields): Promise<ItemSummary> {
  const item = itemNamed(loop.items, id, loop);
  const given = changesIn(fields);
  if (given.length === 0)
    throw new UserError(`Say what to change in ${id}, such as its title or its details.`);
  const spec = specOf(item, await readerOf(repo, item.spec ? [item.spec] : []));
  const outline = await stored(repo, { ...spec, ...Object.fromEntries(given) });
  // A part of a split item inherits its permissions, so they are not in its own spec.
  return fields.allow ? outline : { ...outline, permissions: item.permissions };
}
