// The commands that read only a loop's status. They are bundled with the entry, so keep their imports light.

import { findLoop, listStatuses, loopStatus } from '../../client/loops.ts';
import { reportOf } from '../../client/monitoring/report.ts';
import { counted } from '../../text.ts';
import { progressText, questionsToAsk } from '../../views/labels.ts';
import { block, line, sections, table } from '../../views/lines.ts';
import { commandList, nextSteps } from '../../views/next-steps.ts';
import { questionInFull } from '../../views/question.ts';
import { reportView } from '../../views/report.ts';
import { answersView, revisingText } from '../../views/revision.ts';
import { roundView } from '../../views/round/terminal.ts';
import { phaseSpan, statusView } from '../../views/status.ts';
import { bold, cyan, dim, gist } from '../../views/text.ts';
import { print, printJson, showProgress, warn } from '../terminal/output.ts';

export async function list({ json, all }: { json?: true; all?: true }) {
  const listed = await listStatuses(all ? null : process.cwd(), (damage) => warn(block(damage, '')));
  if (json) return printJson(listed);
  if (listed.length === 0) {
    const start = commandList([['handoff start', 'describe a goal, and start one']]);
    return print(sections([line(all ? 'There are no loops.' : 'There are no loops here.')], start));
  }
  const rows = listed.map((status) => {
    const open = questionsToAsk(status).length;
    const about = status.unreachable ? 'may be out of date' : all ? status.checkout : gist(status.goal, 60);
    const asking = open > 0 ? counted(open, 'question') : '';
    return [bold(status.name), phaseSpan(status), progressText(status), asking, dim(about)];
  });
  print(table(rows, ''));
}

export async function status(name: string | undefined, options: { json?: true; all?: true }) {
  const current = await loopStatus(await findLoop(process.cwd(), name));
  if (options.json) printJson(current);
  else print(statusView(current, options.all ?? false, Date.now()));
}

export async function questions(name: string | undefined, { json }: { json?: true }) {
  const status = await loopStatus(await findLoop(process.cwd(), name));
  const open = questionsToAsk(status);
  if (json) return printJson(open);
  const round = status.round ? roundView(status, status.round) : answersView(status);
  const revising = status.revising ? block(revisingText(status.revising), '', cyan) : [];
  const none =
    open.length === 0 && !status.revising ? [line(`Loop ${status.name} has no open question.`)] : [];
  const where = open.length > 0 ? [line(bold(status.name), dim(` in ${status.checkout}`))] : [];
  print(sections(where, round, revising, ...open.map(questionInFull), none, nextSteps(status)));
}

export async function report(name: string | undefined, { ask, json }: { ask?: string; json?: true }) {
  const loop = await findLoop(process.cwd(), name);
  if (ask === undefined) {
    const facts = await reportOf(loop);
    return json ? printJson(facts) : print(reportView(facts, Date.now()));
  }
  const { askLoop } = await import('../../client/control/steer.ts');
  const answer = await askLoop(loop, ask, { onProgress: showProgress });
  return json ? printJson({ question: ask, answer }) : print(block(answer, ''));
}
