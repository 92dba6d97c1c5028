// `start`, `run` and `watch`: follow the loop, say how it ended, and set the exit code.
import type { LoopRef, LoopStatus } from '../../client/loops.ts';
import { openQuestions } from '../../views/labels.ts';
import { BLANK, type Line, line, sections } from '../../views/lines.ts';
import { commandList, nextSteps } from '../../views/next-steps.ts';
import { questionInFull } from '../../views/question.ts';
import { overview } from '../../views/status.ts';
import { type FollowOptions, follow } from '../follow/follow.ts';
import { catchInterrupts } from '../terminal/interrupts.ts';
import { EXIT, exitCodeOf } from '../terminal/outcome.ts';
import { inTerminal, print } from '../terminal/output.ts';
import { askOwner } from '../terminal/questions.ts';

const detachedHints = ({ name }: LoopRef): Line[] =>
  commandList([
    [`handoff watch ${name}`, 'follow it, and answer its questions'],
    [`handoff status ${name}`, 'see where it stands'],
    [`handoff stop ${name}`, 'end it'],
  ]);

function finalView(status: LoopStatus): Line[] {
  const unseen = inTerminal() || exitCodeOf(status) !== EXIT.needsOwner ? [] : openQuestions(status);
  return sections(...unseen.map(questionInFull), overview(status, Date.now()), nextSteps(status));
}

type WatchOptions = Pick<FollowOptions, 'isNew' | 'verbatim'> & { detach?: boolean };

export async function watchLoop(loop: LoopRef, { detach, ...manner }: WatchOptions = {}): Promise<void> {
  if (detach) return print([BLANK, ...detachedHints(loop)]);
  using left = catchInterrupts();
  const answerer = inTerminal() ? askOwner : null;
  const status = await follow(loop, { ...manner, answerer, signal: left.signal, onLeaving: 'detaches' });
  process.exitCode = status ? exitCodeOf(status) : EXIT.detached;
  const detached = line(`Detached. Loop ${loop.name} goes on without this terminal.`);
  print([BLANK, ...(status ? finalView(status) : sections([detached], detachedHints(loop)))]);
}
