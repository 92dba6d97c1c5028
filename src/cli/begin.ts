// What `start` and `run` share.
import type { InitOffer } from '../client/first-commit.ts';
import { type StartOptions, startLoop } from '../client/start.ts';
import { branchOf } from '../loop/status.ts';
import { BLANK, bold, dim, line } from '../views/text.ts';
import { attend, leftRunning } from './attend.ts';
import { mayInstall } from './consent.ts';
import { inTerminal, print, showProgress } from './terminal/output.ts';
import { agree } from './terminal/prompts.ts';

export type Beginning = { name?: string; yes?: true; detach?: true };

async function mayInit({ folder, isRepository, hasFiles }: InitOffer, yes: boolean): Promise<boolean> {
  const doing = isRepository
    ? `an empty first commit in ${folder}`
    : `a git repository in ${folder}, with an empty first commit`;
  const unseen = hasFiles ? ' The files there stay uncommitted, so the loop will not see them.' : '';
  if (!yes) return inTerminal() && agree(`Make ${doing}?${unseen}`, !hasFiles);
  showProgress(`Making ${doing}.${unseen}`);
  return true;
}

export async function begin(work: Pick<StartOptions, 'goal' | 'from' | 'task' | 'kind'>, options: Beginning) {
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
  if (options.detach) print([BLANK, ...leftRunning(loop)]);
  else await attend(loop, { isNew: true, verbatim: isTask });
}
