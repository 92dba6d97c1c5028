import { Mistake } from '../loop/mistake.ts';
import { type Attending, assertWords, runErrand } from './errand.ts';
import type { LoopRef } from './loops.ts';

/** The answer of a fresh, read-only pass. What it spends counts against the loop's budget. */
export async function askLoop(loop: LoopRef, question: string, attending: Attending = {}): Promise<string> {
  assertWords(question, `handoff report ${loop.name} --ask "why is A2 stuck?"`);
  const { end, text } = await runErrand(loop, { is: 'ask', words: question }, attending);
  if (end !== 'replied') throw new Mistake(`The question was not answered. ${text}`);
  return text;
}
