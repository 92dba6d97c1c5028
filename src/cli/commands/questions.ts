import { findLoop, loopStatus } from '../../client/loops.ts';
import { nextSteps } from '../../views/next.ts';
import { questionInFull } from '../../views/question.ts';
import { roundView } from '../../views/round.ts';
import { openQuestions } from '../../views/standing.ts';
import { line, sections } from '../../views/text.ts';
import { print, printJson } from '../terminal/output.ts';

export default async function questions(name: string | undefined, { json }: { json?: true }) {
  const status = await loopStatus(await findLoop(process.cwd(), name));
  const open = openQuestions(status);
  if (json) return printJson(open);
  const round = status.round ? roundView(status, status.round) : [];
  const none = open.length === 0 ? [line(`Loop ${status.name} has no open question.`)] : [];
  print(sections(round, ...open.map(questionInFull), none, nextSteps(status)));
}
