// One question, put to the owner at a prompt.
import type { QuestionStatus } from '../loop/status/status.ts';
import { askWords, type Choice, choose } from './terminal/prompts.ts';

export type Reply = { words: string; choice: string | null; always: boolean };

/** Null if the owner left, or if `signal` withdrew the question. */
export type Answerer = (question: QuestionStatus, signal: AbortSignal) => Promise<Reply | 'later' | null>;

const FOR_GOOD = 'for the rest of the loop';
const LATER = { label: 'Later', hint: 'it stays open', value: 'later' } as const;

const picking = (choice: string, always = false): Reply => ({ words: '', choice, always });

function choicesFor({ options, recommended, topic }: QuestionStatus): Choice<Reply | 'words' | 'later'>[] {
  const always = { label: 'approve, always', hint: FOR_GOOD, value: picking('approve', true) };
  return [
    ...options.map((option) => ({
      label: option === recommended ? `${option} (recommended)` : option,
      value: picking(option),
    })),
    ...(topic === 'leave' ? [always] : []),
    { label: 'Answer in my own words', hint: 'kept word for word', value: 'words' },
    LATER,
  ];
}

export const askOwner: Answerer = async (question, signal) => {
  const choices = choicesFor(question);
  // Where nothing is recommended, an Enter pressed in passing must not give leave.
  const safest = question.options.includes('approve') ? choices.length - 1 : 0;
  const first = question.recommended ? question.options.indexOf(question.recommended) : safest;
  for (;;) {
    const picked = await choose('Your answer', choices, { first: Math.max(0, first), signal });
    if (picked !== 'words') return picked;
    const words = await askWords('Your words.', signal);
    if (words === null) return null;
    if (words.trim() === '') continue;
    if (question.signoff) return { words, choice: null, always: false };
    const reach = [
      { label: question.item ? `For ${question.item}` : 'This time', value: false },
      { label: 'Always', hint: FOR_GOOD, value: true },
    ];
    const always = await choose('How far does that hold?', reach, { signal });
    return always === null ? null : { words, choice: null, always };
  }
};

/** For words that were neither a clear yes nor a clear no. They are kept, beside the option. */
export const askOptionFor =
  (words: string): Answerer =>
  async ({ options }, signal) => {
    const choices = options.map((choice) => ({ label: choice, value: { ...picking(choice), words } }));
    const message = 'Those words leave it open. Which answer goes with them?';
    return choose<Reply | 'later'>(message, [...choices, LATER], { first: choices.length, signal });
  };
