import { UserError } from '../../errors.ts';
import type { Item, ItemSummary, Loop, Origin, Stage, Trail } from '../schema/loop.ts';
import type { ItemSpec, Permission, Restriction } from '../schema/plan.ts';
import type { Read, Ref } from '../schema/texts.ts';
import { NO_USAGE } from './usage.ts';

const ALLOWABLE: Restriction[] = ['tests', 'gates', 'protected', 'dependencies', 'secrets', 'binaries'];

export function summarize(spec: ItemSpec, stored: Ref<ItemSpec>): ItemSummary {
  const leave = ALLOWABLE.flatMap((rule): Permission[] => {
    const allowed = spec.allow?.[rule] ?? false;
    const paths = allowed === true ? ['**'] : allowed || [];
    return paths.length > 0 ? [{ rule, paths }] : [];
  });
  const { id, title, kind, size, after, reads, gates = {} } = spec;
  return { id, title, kind, size, after, touches: reads.slice(0, 4), leave, gates, spec: stored };
}

/** The stored text, with whatever has changed in the loop since it was written. */
export function specOf({ id, title, kind, size, after, gates, spec }: ItemSummary, read: Read): ItemSpec {
  return { details: '', reads: [], ...(spec && read(spec)), id, title, kind, size, after, gates };
}

export function newItem(outline: ItemSummary, origin: Origin): Item {
  return { ...outline, origin, stage: { is: 'open' }, attempts: 0, passes: 0, usage: NO_USAGE, trail: {} };
}

/** A chore that the engine sets, such as a merge. Its id is the first that is free after `prefix`. */
export function engineItem(loop: Loop, prefix: string, title: string, origin: Origin): Item {
  const [id = prefix] = freeIds(loop, `${prefix}-`, 1);
  const bare = { after: [], touches: [], leave: [], gates: {}, spec: null };
  return { ...newItem({ id, title, kind: 'chore', size: 'small', ...bare }, origin), urgent: true };
}

export function freeIds(loop: Loop, prefix: string, count: number): string[] {
  const taken = new Set(loop.items.map((item) => item.id.toLowerCase()));
  const free: string[] = [];
  for (let number = 1; free.length < count; number++) {
    if (!taken.has(`${prefix}${number}`.toLowerCase())) free.push(`${prefix}${number}`);
  }
  return free;
}

export function itemOf(loop: Loop, id: string): Item {
  const item = loop.items.find((candidate) => candidate.id === id);
  if (!item) throw new UserError(`Loop ${loop.name} has no item "${id}". "handoff status" lists its items.`);
  return item;
}

export const isClosed = ({ stage }: Item): boolean => stage.is === 'done' || stage.is === 'dropped';

export const isUnderWay = ({ stage }: Item): boolean => stage.is === 'pass' || stage.is === 'queued';

export const doneText = ({ items }: Loop): string =>
  `${items.filter(({ stage }) => stage.is === 'done').length} of ${items.length} items done`;

export function addItems(loop: Loop, items: Item[]): Loop {
  return { ...loop, items: [...loop.items, ...items] };
}

export function updateItem(loop: Loop, id: string, change: (item: Item) => Partial<Item>): Loop {
  return { ...loop, items: loop.items.map((item) => (item.id === id ? { ...item, ...change(item) } : item)) };
}

export function updateTrail(loop: Loop, id: string, change: Trail): Loop {
  return updateItem(loop, id, ({ trail }) => ({ trail: { ...trail, ...change } }));
}

/** The one way to change a stage, so that the line and the open questions always agree with it. */
export function moveItem(loop: Loop, id: string, stage: Stage): Loop {
  const others = loop.line.filter((place) => place.item !== id);
  return {
    ...updateItem(loop, id, () => ({ stage })),
    line: stage.is === 'queued' ? [...others, { item: id, parent: null, step: { is: 'waiting' } }] : others,
    questions: loop.questions.filter((question) => question.item !== id || question.verdict),
  };
}

export function takePass(loop: Loop): [Loop, number] {
  const pass = loop.counters.pass + 1;
  return [{ ...loop, counters: { ...loop.counters, pass } }, pass];
}

export function startPass(loop: Loop, id: string, role: Extract<Stage, { is: 'pass' }>['role']): Loop {
  const [counted, pass] = takePass(loop);
  return moveItem(counted, id, { is: 'pass', role, pass });
}

/** A closed item shrinks to its note and its proof. */
export function closeItem(loop: Loop, id: string, stage: Extract<Stage, { is: 'done' | 'dropped' }>): Loop {
  return updateItem(moveItem(loop, id, stage), id, ({ trail: { note, proof } }) => ({
    spec: null,
    touches: [],
    leave: [],
    trail: { note, proof },
  }));
}

/** After the owner has spoken of an item, it gets its attempts afresh. */
export function reopenItem(loop: Loop, id: string): Loop {
  const afresh = { strikes: 0, repeats: 0, mores: 0, redos: 0, silentReviews: 0, idled: false };
  const search = itemOf(loop, id).trail.search ?? undefined;
  return moveItem(updateTrail(loop, id, { ...afresh, search }), id, { is: 'open' });
}

/** Its change may be empty: the parts did the work, or the fault was in the environment. */
export function mayBeEmpty({ kind, origin, trail }: Item): boolean {
  const hasParts = Boolean(trail.splitAt) || (origin.is === 'plan' && origin.hasParts === true);
  return kind === 'study' || ['merge', 'mend', 'repair'].includes(origin.is) || hasParts;
}
