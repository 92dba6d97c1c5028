// A loop's status: its headline, its warnings and its items.

import type { LoopStatus } from '../client/loops.ts';
import { movesByItself } from '../loop/state/phases.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import type { Waiting } from '../loop/status/waiting-text.ts';
import { counted, listed, shortId } from '../text.ts';
import { dotted, duration, passCount, priceCaveat, spending, timeWithCountdown } from './format.ts';
import {
  fullGatesText,
  heldUpText,
  itemsIn,
  progressText,
  questionsToAsk,
  STATE_COLOURS,
  stateSpan,
  taskText,
} from './labels.ts';
import { block, facts, hanging, type Line, line, sections, table, titled } from './lines.ts';
import { nextSteps } from './next-steps.ts';
import { revisingText } from './revision.ts';
import { bold, cyan, dim, gist, red, type Span, yellow } from './text.ts';

const MAX_REASONS = 5;
const MAX_ITEMS = 30;
const MAX_QUESTIONS = 10;

const WAIT_LABELS: Record<Waiting['reason'], string> = {
  owner: 'Waiting for you',
  limit: "Waiting for the model's limit to reset",
  provider: "Waiting for the model's provider",
  budget: 'Waiting for a higher budget',
  schedule: 'Waiting for its working hours',
  paused: 'Paused',
};

export function waitingText({ reason, until, detail }: Waiting, now: number): string {
  const again = until === null ? '' : `; next try at ${timeWithCountdown(until, now)}`;
  return `${WAIT_LABELS[reason]}${again}.${reason === 'paused' || reason === 'schedule' ? '' : ` ${detail}`}`;
}

export const SANDBOX_LABELS = {
  none: 'sandbox: none. Agents and gates run with all of your access.',
  auto: 'sandbox: auto. Agents and gates run in a sandbox.',
  pool: "Agents and gates run on a pool, in each worker's own sandbox.",
};

/** The loop should be moving, and nothing is there to run it. */
export const isDown = (status: LoopStatus): boolean =>
  !status.serviceRunning &&
  !status.needsRestore &&
  (movesByItself(status) || status.pullRequest?.isFollowed === true);

const LOST = 'The loop has lost its workflow or its files, and must be restored from its branches.';

/** What only the owner can clear, apart from questions and their own pause: a lapsed login, say, or a spent budget. */
export function stallText(status: LoopStatus, now: number): string | null {
  const { waiting, modelHold, needsRestore, unreachable } = status;
  if (needsRestore) return unreachable ? null : LOST;
  if (!waiting || waiting.until !== null) return null;
  const isFault = waiting.reason === 'owner' && (modelHold !== null || questionsToAsk(status).length === 0);
  return isFault || waiting.reason === 'budget' ? waitingText(waiting, now) : null;
}

export function phaseSpan(status: LoopStatus): Span {
  const { phase, waiting, needsRestore, unreachable } = status;
  if (needsRestore) return red('needs restoring');
  if (isDown(status) && !unreachable && !waiting) return red('not running');
  if (waiting) return yellow(waiting.reason === 'paused' ? 'paused' : `waiting (${waiting.reason})`);
  return STATE_COLOURS[phase](phase === 'discovering' && status.revising ? 'revising' : phase);
}

export const headline = (status: LoopStatus): Line =>
  line(bold(status.name), '  ', phaseSpan(status), '  ', progressText(status));

export const costText = ({ usage, workedMs }: LoopStatus): string =>
  dotted(passCount(usage.passes), spending(usage), priceCaveat(usage), `${duration(workedMs)} of work`);

const restartText = ({ cause, detail }: NonNullable<LoopStatus['restarted']>): string =>
  cause === 'upgrade'
    ? 'This version of Handoff has taken the loop over from another.'
    : `The loop's workflow failed, and was restored from its doc set: ${detail}`;

function pullRequestNotices({ pullRequest }: LoopStatus): Line[] {
  if (!pullRequest) return [];
  const { text, trouble, ignored, state } = pullRequest;
  const passedOver = `Comments by ${listed(ignored)} cause no work: GitHub shows no write access for them.`;
  return [
    ...block(text, ''),
    ...(trouble ? block(trouble, '', yellow) : []),
    ...(ignored.length > 0 && state === 'open' ? block(passedOver, '', dim) : []),
  ];
}

/** Warnings that the owner should see before anything else. */
export function notices(status: LoopStatus, now: number, maxReasons = MAX_REASONS): Line[] {
  const { waiting, lag, needsRestore, sandbox, gaps, remote, unreachable } = status;
  // A snapshot written by an older version has no `gatesOff`.
  const { gatesOff = [] } = status;
  const cause = remote ? `No worker serves ${remote}` : 'The service is down';
  const unproven = status.items.flatMap((item) => (item.unproven ? [item.id] : []));
  const warnings = status.items.flatMap(({ id, state, tried }) =>
    (state === 'done' || status.round ? [] : (tried?.warnings ?? [])).map((text) => [id, text] as const),
  );
  const reasons = status.items.flatMap(({ id, whyUnproven }) =>
    whyUnproven ? [hanging([yellow(`  ${id}: `)], gist(whyUnproven, 400))] : [],
  );
  const unprovenText = `Landed unproven: ${listed(unproven)}.`;
  return [
    ...(needsRestore && !unreachable ? [line(red(LOST))] : []),
    ...(isDown(status) ? [line(red(`${cause}, so the loop is not running.`))] : []),
    ...(unreachable ? block(`This may be out of date. ${unreachable}`, '', yellow) : []),
    ...(waiting ? block(waitingText(waiting, now), '', yellow) : []),
    ...(status.revising ? block(revisingText(status.revising), '', cyan) : []),
    ...(status.restarted ? block(restartText(status.restarted), '', dim) : []),
    ...(lag ? block(`${status.branch} is behind the loop: ${lag}`, '', yellow) : []),
    ...(status.notifications.trouble ? block(status.notifications.trouble, '', yellow) : []),
    ...pullRequestNotices(status),
    ...(status.freshCheckoutGreen === false ? [line(red('The gates are red on a fresh checkout.'))] : []),
    ...(unproven.length > 0 ? block(unprovenText, '', yellow) : []),
    ...reasons.slice(0, maxReasons),
    ...warnings.slice(0, MAX_QUESTIONS).map(([id, text]) => hanging([yellow(`${id}: `)], gist(text, 400))),
    ...gatesOff.map((gate) => line(yellow(`The gate "${gate}" is off, and checks no change.`))),
    ...gaps.map((gap) => hanging([yellow('Still missing: ')], gist(gap, 400))),
    ...(sandbox === 'none' ? [line(yellow(SANDBOX_LABELS.none))] : []),
  ];
}

export const overview = (status: LoopStatus, now: number): Line[] => [
  headline(status),
  line(dim(costText(status))),
  ...notices(status, now),
];

function itemRow(item: ItemStatus, done: Set<string>): Span[] {
  const { id, state, title, commit, attempts, after } = item;
  const awaited = state === 'open' ? after.filter((other) => !done.has(other)) : [];
  const remarks = dotted(
    awaited.length > 0 && gist(`after ${awaited.join(', ')}`, 60),
    attempts > 0 && counted(attempts, 'failed attempt'),
    item.speedup ?? false,
    item.unproven === true && 'unproven',
  );
  const about = `${gist(title, 200)}${remarks && ` (${remarks})`}`;
  return [bold(id), stateSpan(item), dim(commit ? shortId(commit) : ''), about];
}

function itemList(status: LoopStatus, all: boolean): Line[] {
  const picked = new Set(all ? status.items : itemsIn(status).slice(0, MAX_ITEMS));
  const done = new Set(itemsIn(status, 'done').map(({ id }) => id));
  const rest = status.items.length - picked.size;
  return [
    ...table(status.items.filter((item) => picked.has(item)).map((item) => itemRow(item, done))),
    ...(rest > 0 ? block(`… and ${rest} more; --all lists them`, '  ', dim) : []),
  ];
}

function questionList(status: LoopStatus): Line[] {
  const open = questionsToAsk(status);
  const shown = open.filter(({ topic }, index) => index < MAX_QUESTIONS || topic === 'start');
  const rows = shown.map((question) => {
    const { id, item, itemTitle, text } = question;
    const about = dotted(itemTitle ? gist(itemTitle, 60) : null, heldUpText(question));
    return [yellow(id), item ?? '', `${gist(text)}${about && ` (${about})`}`];
  });
  const where = dim(`  in full: handoff questions ${status.name}`);
  // A snapshot written by an older version has no `advice`.
  const advice = shown.flatMap(({ advice = [] }) => advice).flatMap((text) => block(text, '  ', dim));
  return titled(line(bold(counted(open.length, 'open question')), where), [...table(rows), ...advice]);
}

export function statusView(status: LoopStatus, all: boolean, now: number): Line[] {
  const { goal, checkout, branch, base } = status;
  return sections(
    [headline(status)],
    facts(
      ['Goal', gist(goal, 300)],
      ['Repository', checkout],
      ['Branch', `${branch}, from ${base.branch ?? 'a detached HEAD'} at ${shortId(base.commit)}`],
      ['Spent', costText(status)],
      ['Now', taskText(status)],
      ['Full gates', fullGatesText(status)],
    ),
    notices(status, now),
    itemList(status, all),
    questionList(status),
    nextSteps(status),
  );
}
