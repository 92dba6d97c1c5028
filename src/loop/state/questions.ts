import type { Loop, Question, Topic } from '../schema/loop.ts';
import { moveItem } from './items.ts';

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

/** The only way into the parked stage, so that a parked item always has an open question. */
export function park(loop: Loop, item: string, topic: Topic, options: string[]): Loop {
  return ask(moveItem(loop, item, { is: 'parked' }), { item, topic, options });
}

export function withdraw(loop: Loop, matches: (topic: Topic) => boolean): Loop {
  return { ...loop, questions: loop.questions.filter(({ verdict, topic }) => verdict || !matches(topic)) };
}

/** The questions of the extension that is in its sign-off round. */
export function askedInExtension({ round, questions }: Loop): Question[] {
  const asked = round?.before?.asked ?? Number.POSITIVE_INFINITY;
  return questions.filter(({ id, topic }) => inRound(topic) && Number(id.slice(1)) > asked);
}
