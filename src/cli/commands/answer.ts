import { findLoop } from '../../client/loops.ts';
import { answerQuestion } from '../../client/owner.ts';
import { tell } from '../tell.ts';

type Options = { option?: string; approve?: true; reject?: true; always?: true };

export default async function answer(
  name: string,
  question: string,
  words: string | undefined,
  options: Options,
) {
  const choice = options.option ?? (options.approve ? 'approve' : options.reject ? 'reject' : null);
  const reply = { question, words: words ?? '', choice, always: options.always ?? false };
  tell(
    `Answered ${question.toUpperCase()}.`,
    await answerQuestion(await findLoop(process.cwd(), name), reply),
  );
}
