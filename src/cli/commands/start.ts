import { assertCanStart, type InitOffer } from '../../client/lifecycle/first-commit.ts';
import { type StartOptions, startLoop } from '../../client/lifecycle/start.ts';
import type { Kind } from '../../loop/schema/plan.ts';
import { branchOf } from '../../loop/state/names.ts';
import { line } from '../../views/lines.ts';
import { bold, dim } from '../../views/text.ts';
import { attend } from '../attend.ts';
import { EXIT } from '../tell.ts';
import { inTerminal, print, showProgress } from '../terminal/output.ts';
import { agree, askWords, mayInstall } from '../terminal/prompts.ts';

type Beginning = { name?: string; yes?: true; detach?: true };

async function mayInit({ folder, isRepository, hasFiles }: InitOffer, yes: boolean): Promise<boolean> {
  const doing = isRepository
    ? `an empty first commit in ${folder}`
    : `a git repository in ${folder}, with an empty first commit`;
  const unseen = hasFiles ? ' The files there stay uncommitted, so the loop will not see them.' : '';
  if (!yes) return inTerminal() && agree(`Make ${doing}?${unseen}`, !hasFiles);
  showProgress(`Making ${doing}.${unseen}`);
  return true;
}

async function begin(work: Pick<StartOptions, 'goal' | 'from' | 'task' | 'kind'>, options: Beginning) {
  const yes = options.yes ?? false;
  const isTask = work.task !== undefined;
  const loop = await startLoop({
    ...work,
    cwd: process.cwd(),
    name: options.name,
    takeDefaults: yes,
    // A task in an empty folder can only mean a new project.
    mayInit: (offer) => mayInit(offer, yes || (isTask && !offer.hasFiles)),
    mayInstall: mayInstall(yes),
    onProgress: showProgress,
  });
  print([line('Started loop ', bold(loop.name), dim(` on ${branchOf(loop.name)}`))]);
  await attend(loop, { isNew: true, verbatim: isTask, detach: options.detach });
}

export async function start(goal: string | undefined, options: Beginning & { from?: string }) {
  const { from, name } = options;
  if (goal !== undefined || from !== undefined || !inTerminal()) return begin({ goal, from }, options);

  await assertCanStart(process.cwd(), name, mayInstall(options.yes));
  const words = await askWords('What should the loop do? A paragraph is plenty.');
  if (words === null) process.exitCode = EXIT.detached;
  else await begin({ goal: words }, options);
}

export async function run(task: string, options: Beginning & { kind?: Kind }) {
  await begin({ task, kind: options.kind }, options);
}
