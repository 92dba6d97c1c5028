// `start`, `run` and `watch`: follow the loop, say how it ended, and set the exit code.
import type { LoopRef, LoopStatus } from '../client/loops.ts';
import { commandList, nextSteps } from '../views/next.ts';
import { questionInFull } from '../views/question.ts';
import { openQuestions } from '../views/standing.ts';
import { costText, headline, notices } from '../views/status.ts';
import { BLANK, dim, type Line, line, sections } from '../views/text.ts';
import { askOwner } from './ask.ts';
import { type Following, follow } from './follow.ts';
import { leaving } from './leaving.ts';
import { inTerminal, print } from './terminal/output.ts';

export const EXIT = { delivered: 0, failed: 1, needsOwner: 2, detached: 130 };

export function exitCodeOf({ phase, needsRestore }: LoopStatus): number {
  if (needsRestore || phase === 'stopped') return EXIT.failed;
  return phase === 'delivered' || phase === 'accepted' ? EXIT.delivered : EXIT.needsOwner;
}

export const leftRunning = ({ name }: LoopRef): Line[] =>
  commandList([
    [`handoff watch ${name}`, 'follow it, and answer its questions'],
    [`handoff status ${name}`, 'see where it stands'],
    [`handoff stop ${name}`, 'end it'],
  ]);

function ending(status: LoopStatus): Line[] {
  const unseen = inTerminal() || exitCodeOf(status) !== EXIT.needsOwner ? [] : openQuestions(status);
  return sections(
    ...unseen.map(questionInFull),
    [headline(status), line(dim(costText(status))), ...notices(status, Date.now())],
    nextSteps(status),
  );
}

export async function attend(loop: LoopRef, manner: Pick<Following, 'isNew' | 'verbatim'>): Promise<void> {
  using left = leaving();
  const status = await follow(loop, {
    answerer: inTerminal() ? askOwner : null,
    ...manner,
    signal: left.signal,
    onLeaving: 'detaches',
  });
  process.exitCode = status ? exitCodeOf(status) : EXIT.detached;
  const detached = sections(
    [line(`Detached. Loop ${loop.name} goes on without this terminal.`)],
    leftRunning(loop),
  );
  print([BLANK, ...(status ? ending(status) : detached)]);
}
