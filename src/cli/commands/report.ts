import { askLoop } from '../../client/ask.ts';
import { findLoop } from '../../client/loops.ts';
import { reportOf } from '../../client/report.ts';
import { reportView } from '../../views/report.ts';
import { block } from '../../views/text.ts';
import { print, printJson, showProgress } from '../terminal/output.ts';

export default async function report(name: string | undefined, { ask, json }: { ask?: string; json?: true }) {
  const loop = await findLoop(process.cwd(), name);
  if (ask === undefined) {
    const facts = await reportOf(loop);
    return json ? printJson(facts) : print(reportView(facts, Date.now()));
  }
  const answer = await askLoop(loop, ask, { onProgress: showProgress });
  return json ? printJson({ question: ask, answer }) : print(block(answer, ''));
}
