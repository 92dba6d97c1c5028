// Labels, colours and counts for the state of a loop and its items, shared by every view.

import type { LoopStatus } from '../client/loops.ts';
import type { ItemStatus, QuestionStatus, Status } from '../loop/status/status.ts';
import type { Waiting } from '../loop/status/waiting-text.ts';
import { timeWithCountdown } from './format.ts';
import { cyan, dim, green, type Paint, red, type Span, yellow } from './text.ts';

/** The question that starts the loop always comes last, even after follow-up questions that were asked later. */
export const openQuestions = ({ questions }: Status): QuestionStatus[] =>
  questions
    .filter(({ answer }) => answer === null)
    .sort((a, b) => Number(a.topic === 'start') - Number(b.topic === 'start'));

export const STATES_BY_PRIORITY = ['parked', 'working', 'open', 'done', 'dropped'] as const;

/** The items in these states, grouped in the order of the arguments. */
export const itemsIn = ({ items }: Status, ...states: ItemStatus['state'][]): ItemStatus[] =>
  states.flatMap((state) => items.filter((item) => item.state === state));

export function itemCounts(status: Status): { done: number; total: number } {
  const [done, dropped] = [itemsIn(status, 'done').length, itemsIn(status, 'dropped').length];
  return { done, total: status.items.length - dropped };
}

export function progressText(status: Status): string {
  const { done, total } = itemCounts(status);
  return status.items.length === 0 ? 'no plan yet' : `${done} of ${total} done`;
}

export const STATE_COLOURS: Record<Status['phase'] | ItemStatus['state'], Paint> = {
  ...{ discovering: cyan, running: cyan, working: cyan },
  ...{ signoff: yellow, waiting: yellow, parked: yellow },
  ...{ delivered: green, accepted: green, done: green },
  ...{ stopped: red, open: dim, dropped: dim },
};

export function phaseSpan({ phase, waiting, needsRestore }: LoopStatus): Span {
  if (needsRestore) return red('needs restoring');
  if (waiting) return yellow(waiting.reason === 'paused' ? 'paused' : `waiting (${waiting.reason})`);
  return STATE_COLOURS[phase](phase);
}

export const TASK_LABELS: Record<NonNullable<Status['task']>, string> = {
  discovery: 'comparing the goal with the code',
  trial: 'trying set-up and the gates on the base',
  audit: 'checking what landed against the goal',
  delivery: 'running the gates on a fresh checkout',
  steer: 'turning your words into a change of plan',
};

const STEP_LABELS: Record<NonNullable<ItemStatus['step']>, string> = {
  work: 'working',
  review: 'in review',
  reflect: 'reflecting',
  split: 'splitting',
  queued: 'queued',
  gates: 'running gates',
  landing: 'landing',
};

export const stateText = ({ state, step }: ItemStatus): string => (step ? STEP_LABELS[step] : state);

const WAIT_LABELS: Record<Waiting['reason'], string> = {
  owner: 'Waiting for you',
  limit: "Waiting for the model's limit to reset",
  provider: "Waiting for the model's provider",
  budget: 'Waiting for a higher budget',
  schedule: 'Waiting for its working hours',
  paused: 'Paused',
};

export function waitingText({ reason, until, detail }: Waiting, now: number): string {
  const again = until === null ? '' : `; next try at ${timeWithCountdown(until, now)}`;
  return `${WAIT_LABELS[reason]}${again}.${reason === 'paused' || reason === 'schedule' ? '' : ` ${detail}`}`;
}

export const SANDBOX_LABELS = {
  none: 'sandbox: none. Agents and gates run with all of your access.',
  auto: 'sandbox: auto. Agents and gates run in a sandbox.',
  pool: "Agents and gates run on a pool, in each worker's own sandbox.",
};
