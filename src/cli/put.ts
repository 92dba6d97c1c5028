// Puts the questions that a command has just raised to the owner, if they are at a terminal.

import { answerQuestion } from '../client/control/owner.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../client/loops.ts';
import type { QuestionStatus } from '../loop/status/status.ts';
import { BLANK, block } from '../views/lines.ts';
import { questionView } from '../views/question.ts';
import { cyan } from '../views/text.ts';
import { inTerminal, print } from './terminal/output.ts';
import { choose } from './terminal/prompts.ts';

/** Gives the option that was picked, or null if the question stays open. */
export async function putNow(loop: LoopRef, question: QuestionStatus): Promise<string | null> {
  print([...questionView(question), BLANK]);
  if (!inTerminal()) {
    const commands = question.options.map(
      (option) => `handoff answer ${loop.name} ${question.id} --option ${option}`,
    );
    print([...block(commands.join('\n'), '  ', cyan), BLANK]);
    return null;
  }
  const options = question.options.map((option) => ({ label: option, value: option }));
  const choice = await choose<string | null>('Your answer', [...options, { label: 'later', value: null }]);
  if (choice !== null) await answerQuestion(loop, { question: question.id, choice });
  return choice;
}

/** Dropping one of them may orphan others in turn. */
export async function askAboutOrphans(loop: LoopRef): Promise<LoopStatus> {
  const shown = new Set<string>();
  for (;;) {
    const status = await loopStatus(loop);
    const question = status.questions.find(
      ({ id, topic, answer }) => topic === 'orphan' && answer === null && !shown.has(id),
    );
    if (!question) return status;
    shown.add(question.id);
    await putNow(loop, question);
  }
}
