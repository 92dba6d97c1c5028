import { findLoop, loopStatus } from '../../client/loops.ts';
import { answerQuestion } from '../../client/owner.ts';
import { steerLoop } from '../../client/steer.ts';
import { BLANK, block, line } from '../../views/text.ts';
import { EXIT } from '../attend.ts';
import { askAboutOrphans, putNow } from '../put.ts';
import { tell } from '../tell.ts';
import { print, showProgress } from '../terminal/output.ts';

export default async function steer(name: string, words: string, { yes }: { yes?: true }) {
  const loop = await findLoop(process.cwd(), name);
  const question = await steerLoop(loop, words, { onProgress: showProgress });
  if (!question) return tell('The plan is being revised to follow your words.', await loopStatus(loop));
  if (yes) {
    print([...block(question.text, ''), BLANK]);
    await answerQuestion(loop, { question: question.id, choice: 'approve' });
  }
  const choice = yes ? 'approve' : await putNow(loop, question);
  if (choice === 'approve') return tell('Applied.', await askAboutOrphans(loop));
  print([
    line(choice === null ? `Nothing changes until you answer ${question.id}.` : 'Nothing was changed.'),
  ]);
  if (choice === null) process.exitCode = EXIT.needsOwner;
}
