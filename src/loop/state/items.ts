// Reading and updating a loop's items. The rules that use these are in items/.
import { UserError } from '../../errors.ts';
import type { Item, ItemSummary, Loop, Origin, Stage, Topic, Work } from '../schema/loop.ts';
import type { ItemSpec, Permission, Restriction } from '../schema/plan.ts';
import type { Read, Ref } from '../schema/texts.ts';
import { KINDS } from './kinds.ts';
import { ask, itemsAwaiting, withdraw } from './questions.ts';
import { parseRead } from './reads.ts';
import { NO_USAGE } from './usage.ts';

const RESTRICTIONS: Restriction[] = ['tests', 'gates', 'protected', 'dependencies', 'secrets', 'binaries'];

export function summarize(spec: ItemSpec, stored: Ref<ItemSpec>): ItemSummary {
  const permissions = RESTRICTIONS.flatMap((rule): Permission[] => {
    const allowed = spec.allow?.[rule] ?? false;
    const paths = allowed === true ? ['**'] : allowed || [];
    return paths.length > 0 ? [{ rule, paths }] : [];
  });
  const { id, title, kind, size, after, reads, gates = {} } = spec;
  const touches = [...new Set(reads.map((entry) => parseRead(entry).path.slice(-200)))].slice(0, 4);
  const hasCommands = Boolean(spec.check || spec.sameOutput || spec.benchmark) || undefined;
  return { id, title, kind, size, after, touches, permissions, gates, hasCommands, spec: stored };
}

/** The stored text, with whatever has changed in the loop since it was written. */
export function specOf({ id, title, kind, size, after, gates, spec }: ItemSummary, read: Read): ItemSpec {
  return { details: '', reads: [], ...(spec && read(spec)), id, title, kind, size, after, gates };
}

export function newItem(summary: ItemSummary, origin: Origin): Item {
  const progress = { attempts: 0, passes: 0, usage: NO_USAGE, latest: {}, retries: {}, history: {} };
  return { ...summary, origin, stage: { is: 'open' }, ...progress };
}

/** A chore that the engine adds, such as a merge. Its id is `prefix` and the first free number. */
export function engineItem(loop: Loop, prefix: string, title: string, origin: Origin): Item {
  const [id = prefix] = freeIds(loop, `${prefix}-`, 1);
  const bare = { after: [], touches: [], permissions: [], gates: {}, spec: null };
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

export const isUnderWay = ({ stage }: Pick<Item, 'stage'>): boolean =>
  ['pass', 'precheck', 'queued'].includes(stage.is);

/** Open items whose dependencies are all met. One that a proposed change of plan affects waits for the owner's verdict. */
export function readyItems({ items, questions }: Loop, isMet = isClosed): Item[] {
  const inDoubt = new Set(questions.flatMap(itemsAwaiting));
  const unmet = new Set(items.filter((item) => !isMet(item)).map((item) => item.id));
  return items.filter(
    ({ id, stage, after }) =>
      stage.is === 'open' && !inDoubt.has(id) && !after.some((other) => unmet.has(other)),
  );
}

/** A pull request asked for it, and the right answer may be to change nothing. It then lands no commit. */
export const mayNeedNoChange = ({ origin }: Pick<Item, 'origin'>): boolean =>
  Boolean((origin.is === 'followUp' && origin.isWish) || (origin.is === 'repair' && origin.inCi));

/** Its change may be empty: its parts did the work, or the fault was in the environment. */
export function mayBeEmpty({ kind, origin, history }: Item): boolean {
  const hasParts = Boolean(history.splitAt) || (origin.is === 'plan' && origin.hasParts === true);
  return (
    !KINDS[kind].lands ||
    ['merge', 'mend', 'repair'].includes(origin.is) ||
    hasParts ||
    mayNeedNoChange({ origin })
  );
}

export const doneText = ({ items }: Loop): string =>
  `${items.filter(({ stage }) => stage.is === 'done').length} of ${items.length} items done`;

export const addItems = (loop: Loop, items: Item[]): Loop => ({ ...loop, items: [...loop.items, ...items] });

export function updateItem(loop: Loop, id: string, change: (item: Item) => Partial<Item>): Loop {
  return { ...loop, items: loop.items.map((item) => (item.id === id ? { ...item, ...change(item) } : item)) };
}

export const updateLatest = (loop: Loop, id: string, change: Item['latest']): Loop =>
  updateItem(loop, id, ({ latest }) => ({ latest: { ...latest, ...change } }));

export const updateRetries = (loop: Loop, id: string, change: Item['retries']): Loop =>
  updateItem(loop, id, ({ retries }) => ({ retries: { ...retries, ...change } }));

export const updateHistory = (loop: Loop, id: string, change: Item['history']): Loop =>
  updateItem(loop, id, ({ history }) => ({ history: { ...history, ...change } }));

/** The only way to change a stage, so that the merge queue and the open questions always agree with it. */
function setStage(loop: Loop, id: string, stage: Stage): Loop {
  return {
    ...withdraw(
      updateItem(loop, id, () => ({ stage })),
      (_, { item }) => item === id,
    ),
    mergeQueue: loop.mergeQueue.filter((entry) => entry.item !== id),
  };
}

export const openItem = (loop: Loop, id: string): Loop => setStage(loop, id, { is: 'open' });

export function takePass(loop: Loop): [Loop, number] {
  const pass = loop.counters.pass + 1;
  return [{ ...loop, counters: { ...loop.counters, pass } }, pass];
}

export function startPass(loop: Loop, id: string, role: Extract<Stage, { is: 'pass' }>['role']): Loop {
  const [counted, pass] = takePass(loop);
  return setStage(counted, id, { is: 'pass', role, pass });
}

export const startPrecheck = (loop: Loop, id: string): Loop => setStage(loop, id, { is: 'precheck' });

export function enqueue(loop: Loop, id: string, work: Work): Loop {
  const queued = setStage(loop, id, { is: 'queued' });
  return {
    ...queued,
    mergeQueue: [...queued.mergeQueue, { item: id, work, parent: null, step: { is: 'waiting' } }],
  };
}

/** A parked item always has exactly one open question. */
export function park(loop: Loop, id: string, topic: Topic, options: string[]): Loop {
  return ask(setStage(loop, id, { is: 'parked' }), { item: id, topic, options });
}

/** The owner has seen the item's commands, with the repository at `commit`. */
export const markSeen = (loop: Loop, id: string, seen: Item['seen']): Loop =>
  updateItem(loop, id, ({ hasCommands }) => ({ seen: hasCommands ? seen : undefined }));

function failedAttemptsOf({ failedAttempts = [], history: { failures = [] } }: Item): Item['failedAttempts'] {
  const charged = failures.flatMap(({ cause, detail }) => (cause === 'conflict' ? [] : [{ cause, detail }]));
  return failedAttempts.length + charged.length > 0 ? [...failedAttempts, ...charged] : undefined;
}

/** A closed item keeps only what the owner reviews and, for the delivery, its check. */
export function closeItem(loop: Loop, id: string, stage: Extract<Stage, { is: 'done' | 'dropped' }>): Loop {
  return updateItem(setStage(loop, id, stage), id, (item) => {
    const { note, proof, unproven, wrongFacts, reasons, overruled } = item.latest;
    return {
      failedAttempts: stage.is === 'done' ? failedAttemptsOf(item) : undefined,
      ...{ spec: item.hasCommands && stage.is === 'done' ? item.spec : null, touches: [], permissions: [] },
      closedSpec: item.spec ?? item.closedSpec,
      ...{ latest: { note, proof, unproven, wrongFacts, reasons, overruled }, retries: {}, history: {} },
    };
  });
}
