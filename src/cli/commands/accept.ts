import { type Acceptance, acceptLoop } from '../../client/accept.ts';
import { findLoop, type LoopRef } from '../../client/loops.ts';
import type { Review } from '../../client/review.ts';
import { syncLoop } from '../../client/sync.ts';
import { Mistake } from '../../loop/mistake.ts';
import { counted, shortId } from '../../views/figures.ts';
import { commandList } from '../../views/next.ts';
import { caveats } from '../../views/review.ts';
import { BLANK, block, line, yellow } from '../../views/text.ts';
import { attend, EXIT } from '../attend.ts';
import { tell } from '../tell.ts';
import { inTerminal, print, showProgress } from '../terminal/output.ts';
import { agree } from '../terminal/prompts.ts';

type Options = { partial?: true; pr?: true; yes?: true };

async function confirm(review: Review, { pr, yes }: Options): Promise<boolean> {
  const { branch, base } = review.status;
  const work = `${branch} (${counted(review.items.length, 'item')})`;
  const doing = pr ? `push ${work} and open a pull request` : `merge ${work} into ${base.branch}`;
  if (!yes && !inTerminal()) throw new Mistake(`This would ${doing}. Add --yes to go ahead.`);
  const warnings = caveats(review);
  if (warnings.length > 0) print([...warnings, BLANK]);
  return yes ?? agree(`Go ahead and ${doing}?`, warnings.length === 0);
}

/** A pass costs money, so `--yes` does not start one. */
async function offerSync(
  loop: LoopRef,
  { branch, cause, detail }: Acceptance & { is: 'needsSync' },
  options: Options,
) {
  const why = cause === 'conflict' ? 'it conflicts with the loop in' : 'the merged result fails a gate';
  print([line(yellow(`${branch} was not changed. It has moved, and ${why}:`)), ...block(detail), BLANK]);
  process.exitCode = EXIT.failed;
  if (options.yes || !(await agree(`Bring ${branch} into the loop, and have a pass mend this?`, false))) {
    return print(commandList([[`handoff sync ${loop.name}`, 'have a pass mend it, and then accept again']]));
  }
  await syncLoop(loop, { onProgress: showProgress });
  await attend(loop, { isNew: false });
}

export default async function accept(name: string, options: Options) {
  const loop = await findLoop(process.cwd(), name);
  const { partial, pr } = options;
  const result = await acceptLoop(loop, {
    ...{ partial, pr, onProgress: showProgress },
    confirm: (review) => confirm(review, options),
  });
  switch (result.is) {
    case 'declined':
      return print([line('Nothing was changed.')]);
    case 'merged': {
      const gated = result.gated ? ' The merged result passed the gates.' : '';
      return tell(`${result.branch} is now at ${shortId(result.commit)}.${gated}`, result.status);
    }
    case 'contained':
      return tell(`${result.branch} has all of it already.`, result.status);
    case 'pullRequest':
      return print([line(`Pushed ${result.status.branch} to ${result.remote}.`), line(result.url)]);
    case 'needsSync':
      return offerSync(loop, result, options);
  }
}
