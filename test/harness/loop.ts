// One loop, as a test drives it: through the client API, in this process.

import { answerQuestion, pauseLoop, resumeLoop, stopLoop } from '../../src/client/control/owner.ts';
import { removeLoop } from '../../src/client/lifecycle/remove.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../../src/client/loops.ts';
import { followLoop } from '../../src/client/monitoring/follow.ts';
import { send } from '../../src/client/workflow/send.ts';
import { loopPaths } from '../../src/home/paths.ts';
import type { Answer } from '../../src/loop/owner/verdicts.ts';
import type { Budget } from '../../src/loop/schema/loop.ts';
import type { MessageBody } from '../../src/loop/schema/message.ts';
import { branchOf, docsBranchOf } from '../../src/loop/state/names.ts';
import { movesByItself } from '../../src/loop/state/phases.ts';
import { runGit } from './git.ts';

const TIMEOUT_MS = 60_000;

const statesOf = ({ items }: LoopStatus) => Object.fromEntries(items.map(({ id, state }) => [id, state]));
const openIn = ({ questions }: LoopStatus) => questions.filter(({ answer }) => answer === null);

function described(status: LoopStatus): string {
  const { phase, waiting, task } = status;
  const questions = openIn(status).map(({ id, text }) => `${id}: ${text}`);
  return JSON.stringify({ phase, waiting, task, states: statesOf(status), questions }, null, 2);
}

export function driveLoop(ref: LoopRef) {
  const branch = branchOf(ref.name);
  const git = (...args: string[]) => runGit(ref.checkout, ...args);
  const status = () => loopStatus(ref);

  /** The first status, from now on, for which `holds` is true. */
  async function until(holds: (status: LoopStatus) => unknown, what = `${holds}`): Promise<LoopStatus> {
    for await (const now of followLoop(ref, AbortSignal.timeout(TIMEOUT_MS))) if (holds(now)) return now;
    throw new Error(`Gave up waiting for ${what}. The loop is at ${described(await status())}`);
  }

  /** Like `until`, but fails at once if the loop stops in any other state. */
  async function reaches(what: string, holds: (status: LoopStatus) => unknown): Promise<LoopStatus> {
    const reached = await until((now) => holds(now) || !movesByItself(now), what);
    if (holds(reached)) return reached;
    throw new Error(`Expected ${what}, but the loop came to rest at ${described(reached)}`);
  }

  const untilPhase = (phase: LoopStatus['phase']) => () =>
    reaches(`the phase ${phase}`, (now) => now.phase === phase);

  /** `which` is a question's id, or the id of the item that it blocks. */
  async function answer(which: string, given: string | Partial<Answer>) {
    const question = openIn(await status()).find(({ item }) => item === which)?.id ?? which;
    return answerQuestion(ref, { question, ...(typeof given === 'string' ? { words: given } : given) });
  }

  return {
    ...ref,
    ref,
    branch,
    docsBranch: docsBranchOf(ref.name),
    paths: loopPaths(ref.id),

    status,
    /** Item → state. */
    states: async () => statesOf(await status()),
    item: async (id: string) => (await status()).items.find((item) => item.id === id),
    /** The unanswered questions. */
    questions: async () => openIn(await status()),

    until,
    untilSignoff: untilPhase('signoff'),
    untilWaiting: untilPhase('waiting'),
    untilDelivered: untilPhase('delivered'),
    /** Until nothing can move without the owner. */
    untilAtRest: () => until((now) => !movesByItself(now), 'the loop to come to rest'),
    untilItem: (id: string, state: string) =>
      reaches(`${id} to be ${state}`, (now) => statesOf(now)[id] === state),

    answer,
    approve: (which: string, rest: Partial<Answer> = {}) => answer(which, { choice: 'approve', ...rest }),
    reject: (which: string, rest: Partial<Answer> = {}) => answer(which, { choice: 'reject', ...rest }),
    pause: () => pauseLoop(ref),
    resume: (budget?: Partial<Budget>) => resumeLoop(ref, { budget }),
    stop: () => stopLoop(ref),
    send: (body: MessageBody) => send(ref, body),
    remove: (options?: { force: boolean }) => removeLoop(ref, options),

    // The loop's branch, in the owner's repository.
    file: (path: string) => git('show', `${branch}:${path}`),
    files: () => git('ls-tree', '-r', '-z', '--name-only', branch).split('\0').filter(Boolean),
    /** The item of each commit that the loop landed, oldest first. */
    landed: () =>
      git(
        'log',
        '--first-parent',
        '--reverse',
        '--format=%(trailers:key=Handoff-Item,valueonly)',
        branch,
        '--',
      )
        .split('\n')
        .filter(Boolean),
  };
}
