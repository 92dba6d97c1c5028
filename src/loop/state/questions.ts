import type { Loop, Question, Topic } from '../schema/loop.ts';
import { roundOf } from './phases.ts';

export const APPROVE = 'approve';
export const REJECT = 'reject';
export const DROP = 'drop';
export const MEND = 'mend';
export const RETRY = 'retry';
export const LAND_UNPROVEN = 'land it unproven';
export const DROP_TEST = "drop the reviewer's test";
export const YES_OR_NO = [APPROVE, REJECT];

type Asking = Pick<Question, 'topic' | 'options'> &
  Partial<Pick<Question, 'item' | 'recommended' | 'verdict'>>;

export function inRound(topic: Topic): boolean {
  if (topic.is === 'knownReds') return !topic.isFull;
  return ['decision', 'signoff', 'migration', 'redGate', 'slowGate', 'start'].includes(topic.is);
}

/** `--yes` started the loop in the owner's place. */
export const startedByDefault = ({ questions }: Loop): boolean =>
  questions.findLast(({ topic }) => topic.is === 'start')?.verdict?.byDefault === true;

/** Whether the answer permits, grants or starts something. Words alone never decide such a question. */
export function needsOption(topic: Topic): boolean {
  if (topic.is === 'asked') return Boolean(topic.grant || topic.call);
  return topic.is !== 'decision' && topic.is !== 'stuck';
}

export function openQuestions(loop: Loop): Question[] {
  return loop.questions.filter((question) => question.verdict === null);
}

/** The items that cannot go on until the question is answered: its own, or those that its change of plan affects. */
export function itemsAwaiting({ item, topic, verdict }: Question): string[] {
  if (verdict) return [];
  if (topic.is === 'steer') return [...topic.change.drop, ...topic.change.edit.map(({ id }) => id)];
  return item === null ? [] : [item];
}

/** Questions of the sign-off round are S1, S2 and so on; all others are Q1, Q2 and so on. */
export function ask(loop: Loop, asking: Asking): Loop {
  const [counter, letter] = inRound(asking.topic) ? (['signoff', 'S'] as const) : (['parked', 'Q'] as const);
  const number = loop.counters[counter] + 1;
  const question = { id: `${letter}${number}`, item: null, recommended: null, verdict: null, ...asking };
  return {
    ...loop,
    counters: { ...loop.counters, [counter]: number },
    questions: [...loop.questions, question],
  };
}

export const updateQuestion = (loop: Loop, id: string, change: Partial<Question>): Loop => ({
  ...loop,
  questions: loop.questions.map((question) => (question.id === id ? { ...question, ...change } : question)),
});

/** Removes the open questions that match. One on which the owner has spoken is closed instead, to keep the words. */
export function withdraw(loop: Loop, matches: (topic: Topic, question: Question) => boolean): Loop {
  const questions = loop.questions.flatMap((question) => {
    if (question.verdict || !matches(question.topic, question)) return [question];
    const last = question.remarks?.at(-1);
    if (!last) return [];
    const verdict = { ...last, choice: null, always: false, byDefault: false };
    return [{ ...question, verdict, remarks: question.remarks?.slice(0, -1) }];
  });
  return { ...loop, questions };
}

/** The start question of the round that is under way. One that was rejected is over, and is asked anew. */
export function startQuestion(loop: Loop): Question | undefined {
  const round = roundOf(loop);
  const asked = round?.extension ? askedInExtension(loop) : round ? loop.questions : [];
  const start = asked.findLast(({ topic }) => topic.is === 'start');
  return start?.verdict && start.verdict.choice !== APPROVE ? undefined : start;
}

/** An approval holds only for the plan that it was given for. The question keeps its id. */
export function reopenStart(loop: Loop): Loop {
  const start = startQuestion(loop);
  return start ? updateQuestion(loop, start.id, { verdict: null }) : loop;
}

/** The questions of the extension that is in its sign-off round. */
export function askedInExtension(loop: Loop): Question[] {
  const asked = roundOf(loop)?.extension?.before.asked ?? Number.POSITIVE_INFINITY;
  return loop.questions.filter(({ id, topic }) => inRound(topic) && Number(id.slice(1)) > asked);
}
