// Changes of plan that need no model.

import { UserError } from '../../errors.ts';
import type { ItemSummary, Loop } from '../../loop/schema/loop.ts';
import { ItemSpec } from '../../loop/schema/plan.ts';
import { freeIds, specOf, summarize } from '../../loop/state/items.ts';
import { putText, readerOf } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { explain } from '../input/explain.ts';
import { itemNamed, type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { followLoop } from '../monitoring/follow.ts';
import { lockPlan } from '../names.ts';
import { openRecordedLoop, send } from '../workflow/send.ts';

/** The keys of an item in a plan file. An empty `check`, `sameOutput` or `inputs` takes that away, and `first` puts it before the others. */
export type ItemFields = Partial<Omit<ItemSpec, 'gain'>> & { gain?: string | number; first?: boolean };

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

const TRIAL_WAIT_MS = 15_000;

/** The status once the item's own commands have been tried, unless that takes long. */
export async function untilTried(loop: LoopRef, id: string): Promise<LoopStatus> {
  for await (const status of followLoop(loop, AbortSignal.timeout(TRIAL_WAIT_MS)))
    if (itemNamed(status.items, id, loop).tried !== null) return status;
  return loopStatus(loop);
}

const changesIn = (fields: ItemFields) =>
  Object.entries(fields).filter(([key, value]) => key !== 'id' && value !== undefined);

async function stored(repo: Repository, fields: ItemFields): Promise<ItemSummary> {
  const { check, sameOutput, inputs } = fields;
  const unlessEmpty = {
    check: check || undefined,
    sameOutput: sameOutput || undefined,
    inputs: inputs?.length ? inputs : undefined,
  };
  const parsed = ItemSpec.safeParse({ ...fields, ...unlessEmpty }, { reportInput: true });
  if (!parsed.success) throw new UserError(`Item ${fields.id}: ${explain(parsed.error.issues).message}`);
  return summarize(parsed.data, await putText(repo, parsed.data));
}

async function edited(repo: Repository, loop: Loop, id: string, fields: ItemFields): Promise<ItemSummary> {
  const item = itemNamed(loop.items, id, loop);
  const given = changesIn(fields);
  if (given.length === 0)
    throw new UserError(`Say what to change in ${id}, such as its title or its details.`);
  const spec = specOf(item, await readerOf(repo, item.spec ? [item.spec] : []));
  const outline = await stored(repo, {
    ...spec,
    ...(fields.kind && fields.kind !== 'perf' && { benchmark: undefined, gain: undefined }),
    ...Object.fromEntries(given),
  });
  // A part of a split item inherits its permissions, so they are not in its own spec.
  return fields.allow ? outline : { ...outline, permissions: item.permissions };
}
