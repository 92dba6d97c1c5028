import type { Loop, Question, Topic } from '../schema/loop.ts';
import { roundOf } from './phases.ts';

export const APPROVE = 'approve';
export const REJECT = 'reject';
export const DROP = 'drop';
export const MEND = 'mend';
export const RETRY = 'retry';
export const YES_OR_NO = [APPROVE, REJECT];

type Asking = Pick<Question, 'topic' | 'options'> &
  Partial<Pick<Question, 'item' | 'recommended' | 'verdict'>>;

export function inRound({ is }: Topic): boolean {
  return ['decision', 'signoff', 'migration', 'knownReds', 'redGate', 'start'].includes(is);
}

export function openQuestions(loop: Loop): Question[] {
  return loop.questions.filter((question) => question.verdict === null);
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

/** Removes the open questions that match. Answered ones stay. */
export function withdraw(loop: Loop, matches: (topic: Topic) => boolean): Loop {
  return { ...loop, questions: loop.questions.filter(({ verdict, topic }) => verdict || !matches(topic)) };
}

/** The questions of the extension that is in its sign-off round. */
export function askedInExtension(loop: Loop): Question[] {
  const asked = roundOf(loop)?.extension?.before.asked ?? Number.POSITIVE_INFINITY;
  return loop.questions.filter(({ id, topic }) => inRound(topic) && Number(id.slice(1)) > asked);
}
