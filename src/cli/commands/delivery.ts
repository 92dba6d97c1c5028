import { extendLoop } from '../../client/control/steer.ts';
import { acceptLoop } from '../../client/delivery/accept.ts';
import { Removed } from '../../client/delivery/base-rewrites.ts';
import { syncLoop } from '../../client/delivery/owner-commits.ts';
import { findLoop, type LoopRef, loopStatus } from '../../client/loops.ts';
import { type Review, reviewOf } from '../../client/review/review.ts';
import { FollowUpKind, reviseItem } from '../../client/review/revise.ts';
import { UserError } from '../../errors.ts';
import { DEFAULT_ROUNDS } from '../../loop/state/pull-request.ts';
import { counted, shortId } from '../../text.ts';
import { BLANK, block, line } from '../../views/lines.ts';
import { commandList, nextSteps } from '../../views/next-steps.ts';
import { acceptanceText, leftOutText, sentBackText } from '../../views/review/acceptance.ts';
import { acceptView } from '../../views/review/terminal.ts';
import { bold, yellow } from '../../views/text.ts';
import { EXIT, inTerminal, print, printOutcome, showProgress } from '../terminal/output.ts';
import { askYesNo } from '../terminal/prompts.ts';
import { oneOf } from './flags.ts';
import { watchLoop } from './watch.ts';

type AcceptFlags = {
  partial?: true;
  tip?: string;
  pr?: true;
  follow?: true;
  rounds?: string;
  yes?: true;
  removed?: string;
};

const removedIn = ({ removed }: AcceptFlags) => oneOf('removed', Removed.options, removed);

function followingIn({ pr, follow, rounds }: AcceptFlags) {
  if (follow && !pr) throw new UserError('--follow follows a pull request, so it needs --pr.');
  if (rounds !== undefined && !follow) throw new UserError('--rounds needs --pr --follow.');
  if (rounds !== undefined && !/^(\d\d?|100)$/.test(rounds))
    throw new UserError(`--rounds takes a whole number from 0 to 100, not ${JSON.stringify(rounds)}.`);
  return follow && { maxRounds: Number(rounds ?? DEFAULT_ROUNDS) };
}

async function confirmAccept(review: Review, { pr, follow, yes }: AcceptFlags): Promise<boolean> {
  const { branch, base, tip } = review.status;
  const work = `${branch} (${counted(review.items.length, 'item')}, up to ${shortId(tip)})`;
  const then = follow ? ', then push and reply there until it is merged or closed' : '';
  const doing = pr ? `push ${work} and open a pull request${then}` : `merge ${work} into ${base.branch}`;
  if (!yes && !inTerminal()) throw new UserError(`This would ${doing}. Add --yes to go ahead.`);
  print([...acceptView(review), BLANK]);
  return (
    yes ??
    askYesNo(
      `Go ahead and ${doing}?`,
      review.risks.every(({ isMinor }) => isMinor),
    )
  );
}

/** A pass costs money, so `--yes` does not start one. */
async function offerSync(loop: LoopRef, branch: string, options: AcceptFlags) {
  const { yes } = options;
  process.exitCode = EXIT.failed;
  if (yes || !(await askYesNo(`Bring ${branch} into the loop, and have a pass fix this?`, false))) {
    return print(commandList([[`handoff sync ${loop.name}`, 'have a pass fix it, then accept again']]));
  }
  await syncLoop(loop, { removed: removedIn(options), onProgress: showProgress });
  await watchLoop(loop);
}

export async function accept(name: string, options: AcceptFlags) {
  const follow = followingIn(options);
  const loop = await findLoop(process.cwd(), name);
  const { partial, pr } = options;
  const tip = options.tip?.toLowerCase();
  if (tip !== undefined && !/^[0-9a-f]{7,64}$/.test(tip))
    throw new UserError(
      `--tip takes a commit's id as "handoff review" prints it, not ${JSON.stringify(options.tip)}.`,
    );
  let shown = tip;
  function confirm(review: Review) {
    shown = review.status.tip;
    return confirmAccept(review, options);
  }
  const result = await acceptLoop(loop, {
    partial,
    tip,
    pr,
    follow,
    removed: removedIn(options),
    confirm,
    onProgress: showProgress,
  });
  const message = acceptanceText(result);
  if (result.is === 'declined' && result.isStale) throw new UserError(message);
  if (result.is === 'merged' || result.is === 'contained') {
    const status = await loopStatus(loop);
    return printOutcome(
      message + (status.tip === shown ? '' : leftOutText(await reviewOf(loop, shown))),
      status,
    );
  }
  if (result.is === 'pullRequest' && follow)
    return print([...block(message, ''), BLANK, ...nextSteps(result.status)]);
  if (result.is !== 'needsSync') return print(block(message, ''));
  print([line(yellow(message)), ...block(result.detail), BLANK]);
  await offerSync(loop, result.branch, options);
}

export async function revise(
  name: string,
  item: string,
  words: string,
  flags: { at?: string; kind?: string },
) {
  const kind = oneOf('kind', FollowUpKind.options, flags.kind);
  const [, path, lines] = /^(?:\.\/)?(.+?)(?::(\d+(?:-\d+)?))?$/s.exec(flags.at ?? '') ?? [];
  const comments = [{ words, path, lines: lines?.split('-').map(Number) }];
  const loop = await findLoop(process.cwd(), name);
  const sent = await reviseItem(loop, { item, comments, kind }, { onProgress: showProgress });
  printOutcome(sentBackText(sent), sent.status);
}

export async function sync(name: string, options: { detach?: true; removed?: string }) {
  const loop = await findLoop(process.cwd(), name);
  const { status, item, replayed } = await syncLoop(loop, {
    removed: removedIn(options),
    onProgress: showProgress,
  });
  if (item === null && !replayed)
    return printOutcome(`The loop is up to date with ${status.base.branch}.`, status);
  const queued = replayed
    ? `The loop's commits were replayed onto ${status.base.branch}.`
    : `The new commits of ${status.base.branch} will be merged as item ${item}.`;
  if (options.detach) return printOutcome(queued, status);
  print([line(queued)]);
  await watchLoop(loop);
}

export async function extend(name: string, words: string, options: { yes?: true; detach?: true }) {
  const loop = await findLoop(process.cwd(), name);
  await extendLoop(loop, words, { takeDefaults: options.yes, onProgress: showProgress });
  print([line('Extending loop ', bold(loop.name))]);
  await watchLoop(loop, { detach: options.detach });
}
