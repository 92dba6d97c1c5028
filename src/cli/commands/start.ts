import { restoreLoop } from '../../client/lifecycle/restore.ts';
import {
  assertCanStart,
  type InitOffer,
  initText,
  type StartOptions,
  startLoop,
} from '../../client/lifecycle/start.ts';
import { loopStatus } from '../../client/loops.ts';
import { branchOf } from '../../loop/state/names.ts';
import { line } from '../../views/lines.ts';
import { bold, dim } from '../../views/text.ts';
import { EXIT, inTerminal, print, printOutcome, showProgress } from '../terminal/output.ts';
import { askText, askYesNo, mayInstall } from '../terminal/prompts.ts';
import { watchLoop } from './watch.ts';

type Work = Pick<StartOptions, 'goal' | 'from' | 'task' | 'item' | 'plan'>;
type StartFlags = { name?: string; init?: true; yes?: true; detach?: true };

async function mayInit(offer: InitOffer, yes: boolean): Promise<boolean> {
  const { question, notice } = initText(offer);
  if (!yes) return inTerminal() && askYesNo(question, !offer.hasFiles);
  showProgress(notice);
  return true;
}

export async function startAndWatch(work: Work, { name, init, yes, detach }: StartFlags) {
  const isTask = work.task !== undefined;
  const loop = await startLoop({
    ...work,
    cwd: process.cwd(),
    name,
    takeDefaults: yes ?? false,
    // A task in an empty folder can only mean a new project.
    mayInit: (offer) => mayInit(offer, init || yes || (isTask && !offer.hasFiles)),
    mayInstall: mayInstall(yes),
    onProgress: showProgress,
  });
  print([line('Started loop ', bold(loop.name), dim(` on ${branchOf(loop.name)}`))]);
  await watchLoop(loop, { isNew: true, verbatim: isTask, detach });
}

export async function start(goal: string | undefined, options: StartFlags & { from?: string }) {
  const { from, name } = options;
  if (goal !== undefined || from !== undefined || !inTerminal())
    return startAndWatch({ goal, from }, options);

  await assertCanStart(process.cwd(), name, mayInstall(options.yes));
  const words = await askText('What should the loop do? A paragraph is plenty.');
  if (words === null) process.exitCode = EXIT.detached;
  else await startAndWatch({ goal: words }, options);
}

export const run = (
  task: string,
  { kind, sameOutput, benchmark, gain, ...options }: StartFlags & NonNullable<Work['item']>,
) => startAndWatch({ task, item: { kind, sameOutput, benchmark, gain } }, options);

export async function restore(name: string) {
  printOutcome('Restored.', await loopStatus(await restoreLoop(process.cwd(), name, showProgress)));
}
