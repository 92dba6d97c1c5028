import type { LoopStatus } from '../client/loops.ts';
import { movesByItself } from '../loop/state/phases.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import { counted } from '../text.ts';
import { dotted, duration, passCount, shortId, spending } from './format.ts';
import {
  itemsIn,
  openQuestions,
  phaseSpan,
  progressText,
  SANDBOX_LABELS,
  STATE_COLOURS,
  STATES_BY_PRIORITY,
  stateText,
  TASK_LABELS,
  waitingText,
} from './labels.ts';
import { block, facts, hanging, type Line, line, sections, table, titled } from './lines.ts';
import { nextSteps } from './next-steps.ts';
import { bold, dim, gist, red, yellow } from './text.ts';

const MAX_ITEMS = 30;
const MAX_QUESTIONS = 10;

export const headline = (status: LoopStatus): Line =>
  line(bold(status.name), '  ', phaseSpan(status), '  ', progressText(status));

export const costText = ({ usage, workedMs }: LoopStatus): string =>
  dotted(
    passCount(usage.passes),
    spending(usage),
    usage.usd === null && usage.inputTokens > 0 && 'price unknown',
    `${duration(workedMs)} of work`,
  );

const restartText = ({ cause, detail }: NonNullable<LoopStatus['restarted']>): string =>
  cause === 'upgrade'
    ? 'This version of Handoff has taken the loop over from another.'
    : `The loop's workflow failed, and was restored from its doc set: ${detail}`;

/** Warnings that the owner should see before anything else. */
export function notices(status: LoopStatus, now: number): Line[] {
  const { waiting, lag, needsRestore, serviceRunning, sandbox, gaps, remote, unreachable } = status;
  const down = !serviceRunning && !needsRestore && movesByItself(status);
  const cause = remote ? `No worker serves ${remote}` : 'The service is down';
  const lost = 'The loop has lost its workflow or its files, and must be restored from its branches.';
  return [
    ...(needsRestore && !unreachable ? [line(red(lost))] : []),
    ...(down ? [line(red(`${cause}, so the loop is not running.`))] : []),
    ...(unreachable ? block(`This may be out of date. ${unreachable}`, '', yellow) : []),
    ...(waiting ? block(waitingText(waiting, now), '', yellow) : []),
    ...(status.restarted ? block(restartText(status.restarted), '', dim) : []),
    ...(lag ? block(`${status.branch} is behind the loop: ${lag}`, '', yellow) : []),
    ...(status.notifications.trouble ? block(status.notifications.trouble, '', yellow) : []),
    ...(status.freshCheckoutGreen === false ? [line(red('The gates are red on a fresh checkout.'))] : []),
    // A snapshot written by an older version has no `gatesOff`.
    ...(status.gatesOff ?? []).map((gate) =>
      line(yellow(`The gate "${gate}" is off, and checks no change.`)),
    ),
    ...gaps.map((gap) => hanging([yellow('Still missing: ')], gist(gap, 400))),
    ...(sandbox === 'none' ? [line(yellow(SANDBOX_LABELS.none))] : []),
  ];
}

export const overview = (status: LoopStatus, now: number): Line[] => [
  headline(status),
  line(dim(costText(status))),
  ...notices(status, now),
];

function itemRow(item: ItemStatus, done: Set<string>): Line['body'] {
  const { id, state, title, commit, attempts, after } = item;
  const awaited = state === 'open' ? after.filter((other) => !done.has(other)) : [];
  const remarks = dotted(
    awaited.length > 0 && gist(`after ${awaited.join(', ')}`, 60),
    attempts > 0 && counted(attempts, 'failed attempt'),
  );
  const about = `${gist(title, 200)}${remarks && ` (${remarks})`}`;
  return [bold(id), STATE_COLOURS[state](stateText(item)), dim(commit ? shortId(commit) : ''), about];
}

function itemList(status: LoopStatus, all: boolean): Line[] {
  const picked = new Set(all ? status.items : itemsIn(status, ...STATES_BY_PRIORITY).slice(0, MAX_ITEMS));
  const done = new Set(itemsIn(status, 'done').map(({ id }) => id));
  const rest = status.items.length - picked.size;
  return [
    ...table(status.items.filter((item) => picked.has(item)).map((item) => itemRow(item, done))),
    ...(rest > 0 ? block(`… and ${rest} more; --all lists them`, '  ', dim) : []),
  ];
}

function questionList(status: LoopStatus): Line[] {
  const open = openQuestions(status);
  const rows = open.map(({ id, item, text }) => [yellow(id), item ?? '', gist(text)]);
  const where = dim(`  in full: handoff questions ${status.name}`);
  return titled(
    line(bold(counted(open.length, 'open question')), where),
    table(rows.slice(0, MAX_QUESTIONS)),
  );
}

export function statusView(status: LoopStatus, all: boolean, now: number): Line[] {
  const { goal, branch, base, task } = status;
  return sections(
    [headline(status)],
    facts(
      ['Goal', gist(goal, 300)],
      ['Branch', `${branch}, from ${base.branch ?? 'a detached HEAD'} at ${shortId(base.commit)}`],
      ['Spent', costText(status)],
      ['Now', task && !status.waiting && TASK_LABELS[task]],
    ),
    notices(status, now),
    itemList(status, all),
    questionList(status),
    nextSteps(status),
  );
}
