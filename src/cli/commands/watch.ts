import { checkLoopBranch } from '../../client/delivery/owner-commits.ts';
import { findLoop, type LoopRef, type LoopStatus } from '../../client/loops.ts';
import { questionsToAsk } from '../../views/labels.ts';
import { BLANK, type Line, line, sections } from '../../views/lines.ts';
import { commandList, nextSteps } from '../../views/next-steps.ts';
import { questionInFull } from '../../views/question.ts';
import { overview } from '../../views/status.ts';
import { type FollowOptions, follow } from '../follow/follow.ts';
import { catchInterrupts, EXIT, exitCodeOf, inTerminal, print } from '../terminal/output.ts';
import { askOwner } from '../terminal/prompts.ts';

const detachedHints = ({ name }: LoopRef): Line[] =>
  commandList([
    [`handoff watch ${name}`, 'follow it, and answer its questions'],
    [`handoff status ${name}`, 'see its progress'],
    [`handoff stop ${name}`, 'stop it'],
  ]);

function finalView(status: LoopStatus): Line[] {
  const unasked = inTerminal() || exitCodeOf(status) !== EXIT.needsOwner ? [] : questionsToAsk(status);
  return sections(...unasked.map(questionInFull), overview(status, Date.now()), nextSteps(status));
}

type WatchOptions = Pick<FollowOptions, 'isNew' | 'verbatim'> & { detach?: boolean };

export async function watch(name: string | undefined) {
  const loop = await findLoop(process.cwd(), name);
  await checkLoopBranch(loop);
  await watchLoop(loop);
}

/** Follows the loop, prints how it ended, and sets the exit code. */
export async function watchLoop(loop: LoopRef, { detach, ...options }: WatchOptions = {}): Promise<void> {
  if (detach) return print([BLANK, ...detachedHints(loop)]);
  using interrupt = catchInterrupts();
  const { signal } = interrupt;
  const answerer = inTerminal() ? askOwner : null;
  const status = await follow(loop, { ...options, answerer, signal, onLeaving: 'detaches' });
  process.exitCode = status ? exitCodeOf(status) : EXIT.detached;
  const detached = line(`Detached. Loop ${loop.name} continues without this terminal.`);
  print([BLANK, ...(status ? finalView(status) : sections([detached], detachedHints(loop)))]);
}
