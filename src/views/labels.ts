// Labels, colours and counts for the state of a loop and its items, shared by every view.

import { findById } from '../lists.ts';
import type { PassRecord } from '../loop/schema/loop.ts';
import { REVISING } from '../loop/status/answer-text.ts';
import { answerText } from '../loop/status/question-text.ts';
import type { ItemStatus, QuestionStatus, Status } from '../loop/status/status.ts';
import { counted, shortId } from '../text.ts';
import { dotted, duration } from './format.ts';
import { cyan, dim, green, type Paint, red, type Span, yellow } from './text.ts';

/** The question that starts the loop always comes last, even after follow-up questions that were asked later. */
export const questionsToAsk = ({ questions }: Status): QuestionStatus[] =>
  questions
    .filter(({ answer }) => answer === null)
    .sort((a, b) => Number(a.topic === 'start') - Number(b.topic === 'start'));

/** The answers so far, while the sign-off round goes on. */
export const earlierAnswers = ({ questions, round, revising }: Status) =>
  questions.flatMap(({ id, topic, signoff, text, answer, choice, effect }) => {
    const isOver = topic === 'start' && id !== questions.findLast((other) => other.topic === 'start')?.id;
    if (!(round || revising) || !signoff || answer === null || isOver) return [];
    const given = answerText(choice, answer);
    // That of a decision is always the same.
    return [
      { id, asked: text.split('\n', 1).join(), answer: given, effect: topic === 'decision' ? null : effect },
    ];
  });

export const heldUpText = ({ itemsHeldUp }: QuestionStatus) =>
  itemsHeldUp > 0 && `holds up ${counted(itemsHeldUp, 'item')}`;

export const takesOnly = ({ topic }: Pick<QuestionStatus, 'topic'>) =>
  topic === 'signoff' || topic === 'leave';

/** Whether its options can be picked for the rest of the loop. */
export const takesAlways = ({ topic, needsOption }: Pick<QuestionStatus, 'topic' | 'needsOption'>) =>
  topic === 'leave' || (topic === 'asked' && needsOption);

/** What the owner's answer to a question did, and the question that comes next. */
export function echoOf(status: Status, id: string) {
  const question = findById(status.questions, id);
  const isOpen = question?.answer === null;
  // While the plan is revised, the round's open questions are hidden. A rejected extension's are removed.
  const isRevised =
    (status.task === 'discovery' || status.task === 'trial') &&
    (!question || (question.signoff && question.choice === null));
  const effect = isRevised
    ? REVISING
    : (question?.effect ?? 'The extension is rejected, and none of it runs.');
  return { effect, isOpen, isRevised, next: isOpen ? question : (questionsToAsk(status)[0] ?? null) };
}

export const STATES_BY_PRIORITY = ['parked', 'working', 'open', 'done', 'dropped'] as const;

export const SHOWN_STATES = ['parked', 'working', 'paused', 'open', 'done', 'dropped'] as const;

export const shownState = ({ state, paused }: ItemStatus) => (paused ? 'paused' : state);

/** The items in this state. With none named, all of them, grouped by priority. */
export const itemsIn = ({ items }: Status, only?: ItemStatus['state']): ItemStatus[] =>
  (only ? [only] : STATES_BY_PRIORITY).flatMap((state) => items.filter((item) => item.state === state));

export function itemCounts(status: Status): { done: number; total: number } {
  const [done, dropped] = [itemsIn(status, 'done').length, itemsIn(status, 'dropped').length];
  return { done, total: status.items.length - dropped };
}

export function progressText(status: Status): string {
  const { done, total } = itemCounts(status);
  return status.items.length === 0 ? 'no plan yet' : `${done} of ${total} done`;
}

export const STATE_COLOURS: Record<Status['phase'] | (typeof SHOWN_STATES)[number], Paint> = {
  ...{ discovering: cyan, running: cyan, working: cyan },
  ...{ signoff: yellow, waiting: yellow, parked: yellow, paused: yellow },
  ...{ delivered: green, accepted: green, done: green },
  ...{ stopped: red, open: dim, dropped: dim },
};

export const FAILURE_LABELS: Record<NonNullable<ItemStatus['failure']>['cause'], string> = {
  agent: 'not finished',
  refused: 'refused',
  review: 'rejected in review',
  gate: 'red gate',
  conflict: 'conflict',
};

/** How a pass ended, or what became of its work. */
export const outcomeText = ({ outcome, failure }: PassRecord): string =>
  failure ? FAILURE_LABELS[failure] : outcome;

export const TASK_LABELS: Record<NonNullable<Status['task']>, string> = {
  discovery: 'comparing the goal with the code',
  trial: 'trying set-up and the gates on the base',
  audit: 'checking what landed against the goal',
  delivery: 'running the gates on a fresh checkout',
  fullGates: 'running the full gates',
  bisect: 'looking for the commit that broke a full gate',
  steer: 'turning your words into a change of plan',
};

/** What the loop itself is doing. Nothing, while it waits. */
export const taskText = ({ task, waiting }: Status) => task && !waiting && TASK_LABELS[task];

/** The run of the full gates that is under way, and the last that ended. */
export function fullGatesText({ fullGates, tip }: Status): string | null {
  if (!fullGates) return null;
  const { running, bisecting, last } = fullGates;
  const where = (commit: string) => `${shortId(commit)}${commit === tip ? ' (the tip)' : ''}`;
  const verdict = last?.red ? `"${last.red}" red` : 'green';
  const text = dotted(
    running !== null && `running on ${where(running)}`,
    last !== null && `${verdict} at ${where(last.commit)}, in ${duration(last.ms)}`,
    bisecting !== null && 'looking for the commit at fault',
  );
  return text || 'not run yet';
}

const STEP_LABELS: Record<NonNullable<ItemStatus['step']>, string> = {
  work: 'working',
  review: 'in review',
  reflect: 'reflecting',
  split: 'splitting',
  queued: 'queued',
  gates: 'running gates',
  landing: 'landing',
};

export const stateText = (item: ItemStatus): string =>
  item.step && !item.paused ? STEP_LABELS[item.step] : shownState(item);

export const stateSpan = (item: ItemStatus): Span => STATE_COLOURS[shownState(item)](stateText(item));
