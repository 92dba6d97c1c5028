import type { Loop, Wait } from '../schema/loop.ts';
import type { Ref } from '../schema/texts.ts';

export type WaitOf<Kind extends Wait['is']> = Extract<Wait, { is: Kind }>;

export const hasWait = ({ waits }: Loop, kind: Wait['is']): boolean => waits.some(({ is }) => is === kind);

export const endOf = (wait: Wait): number =>
  ('until' in wait ? wait.until : null) ?? Number.POSITIVE_INFINITY;

/** Something went wrong, as opposed to a pause or a routine check. Resuming ends these. */
export const isFault = (wait: Wait): wait is WaitOf<'model' | 'stepFailed' | 'ruleFailed'> =>
  wait.is === 'model' || wait.is === 'stepFailed' || wait.is === 'ruleFailed';

const reasonOf = (wait: Wait): string =>
  `${wait.is} ${'cause' in wait ? wait.cause : ''} ${'step' in wait ? wait.step : ''}`;

/** There is one wait for each reason. Of two with the same reason, the one that ends later is kept. */
export function addWait(loop: Loop, wait: Wait): Loop {
  const same = loop.waits.find((other) => reasonOf(other) === reasonOf(wait));
  const longer = same && endOf(same) > endOf(wait) ? same : wait;
  return { ...loop, waits: [...loop.waits.filter((other) => other !== same), longer] };
}

export function endWaits(loop: Loop, ends: (wait: Wait) => boolean): Loop {
  return loop.waits.some(ends) ? { ...loop, waits: loop.waits.filter((wait) => !ends(wait)) } : loop;
}

export const setWait = (loop: Loop, kind: 'paused' | 'offHours', on: boolean): Loop =>
  on ? addWait(loop, { is: kind }) : endWaits(loop, ({ is }) => is === kind);

/** No pass starts, and nothing is delivered, until the next record has looked for the owner's commits. */
export const awaitBranchCheck = (loop: Loop): Loop =>
  addWait(loop, { is: 'branchCheck', revision: loop.revision + 1 });

/** Stops every pass until the owner has fixed something and resumes. */
export const waitForOwner = (loop: Loop, cause: WaitOf<'model'>['cause'], detail: Ref<string> | null): Loop =>
  addWait(loop, { is: 'model', cause, detail, until: null, spared: [] });
