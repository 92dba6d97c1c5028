// The owner's words that a model reads: a change of course, or a question.

import { UserError } from '../../errors.ts';
import { intentOf } from '../../loop/owner/intent.ts';
import { isFinished } from '../../loop/state/phases.ts';
import { YES_OR_NO } from '../../loop/state/questions.ts';
import type { QuestionStatus } from '../../loop/status/status.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { runRequest, storeWords, type WaitOptions, waitFor } from '../workflow/requests.ts';
import { send } from '../workflow/send.ts';

/**
 * Resolves with the proposed change: a question of topic `steer`, which changes nothing until it is approved.
 * In a sign-off round the words revise the plan instead, and this resolves with null.
 */
export async function steerLoop(
  loop: LoopRef,
  words: string,
  { onProgress, signal }: WaitOptions = {},
): Promise<QuestionStatus | null> {
  const stored = await storeWords(
    loop,
    words,
    `handoff steer ${loop.name} "drop the XML work and do CSV first"`,
  );
  const earlier = new Set((await loopStatus(loop)).questions.map(({ id }) => id));
  const { steering } = await send(
    loop,
    { is: 'steer', words: stored, intent: intentOf(words, YES_OR_NO) },
    onProgress,
  );
  if (steering.length > 0) onProgress?.('Turning your words into a change of plan');

  const proposal = (status: LoopStatus) => {
    const asked = status.questions.find(
      ({ id, topic, text }) => topic === 'steer' && !earlier.has(id) && text.includes(`"${words}"`),
    );
    if (asked) return asked;
    if (!status.steering.includes(words)) return null;
    const obstacle = isFinished(status) ? `The loop is ${status.phase}.` : status.modelHold;
    if (!obstacle) return undefined;
    throw new UserError(
      `Your words are kept, but no model can read them now. ${obstacle}\n` +
        'The change of plan will come as a question. "handoff item" changes the plan with no model.',
    );
  };
  return waitFor(loop, proposal, signal);
}

/** The answer of a fresh, read-only pass. What it spends counts against the loop's budget. */
export async function askLoop(loop: LoopRef, question: string, options: WaitOptions = {}): Promise<string> {
  const words = await storeWords(loop, question, `handoff report ${loop.name} --ask "why is A2 stuck?"`);
  const { end, text } = await runRequest(loop, { is: 'ask', words }, options);
  if (end !== 'replied') throw new UserError(`The question was not answered. ${text}`);
  return text;
}
