// What happened between two statuses, one line for each event.

import type { LoopRef, LoopStatus } from '../../client/loops.ts';
import { withDetails } from '../../client/monitoring/item.ts';
import type { ItemStatus, QuestionStatus } from '../../loop/status/status.ts';
import { shortId } from '../../text.ts';
import { clockTime } from '../../views/format.ts';
import { FAILURE_LABELS, fullGatesText, STATE_COLOURS, TASK_LABELS } from '../../views/labels.ts';
import { BLANK, hanging, type Line } from '../../views/lines.ts';
import { revisingText } from '../../views/revision.ts';
import { roundView } from '../../views/round/terminal.ts';
import { waitingText } from '../../views/status.ts';
import { cyan, dim, gist, green, type Paint, red, yellow } from '../../views/text.ts';

type Event = [paint: Paint, verb: string, text: string];

/** The first two lines, without the marker that says that output was left out. */
const firstLines = (text: string): string =>
  text
    .split(/\n+/, 2)
    .filter((row) => !row.startsWith('[…'))
    .join(' ');

function itemEvents(before: ItemStatus | undefined, item: ItemStatus): Event[] {
  const { id, title, state, step, commit, attempts, failure } = item;
  const named = `${id}: ${title}`;
  const events: Event[] = [];
  if (before && attempts > before.attempts) {
    const why = failure ? ` (${FAILURE_LABELS[failure.cause]}): ${firstLines(failure.detail)}` : '';
    events.push([red, 'failed', `${id}, attempt ${attempts}${why}`]);
  }
  if (before?.tried === null)
    events.push(...(item.tried?.warnings ?? []).map((text): Event => [yellow, 'warning', `${id}: ${text}`]));
  if (state === before?.state && step === before.step) return events;
  if (step === 'work') events.push([cyan, 'working', named]);
  if (step === 'split') events.push([cyan, 'splitting', named]);
  if (state === 'done')
    events.push(
      commit
        ? [
            green,
            'landed',
            `${named} (${shortId(commit)})${item.speedup ? `, ${item.speedup}` : ''}${item.unproven ? ', unproven' : ''}`,
          ]
        : [green, 'done', named],
    );
  const why = item.removed ? ' (you removed its commit)' : '';
  if (state === 'parked' || state === 'dropped') events.push([STATE_COLOURS[state], state, named + why]);
  if (state === 'open' && !before) events.push([dim, 'added', named]);
  return events;
}

function questionEvents(before: QuestionStatus | undefined, question: QuestionStatus): Event[] {
  const { id, text, answer, byDefault, signoff } = question;
  if (answer === null) return before || signoff ? [] : [[yellow, 'asked', `${id}: ${firstLines(text)}`]];
  if (before?.answer != null) return [];
  if (byDefault) return [[yellow, 'default', `${id}: ${answer}. ${text}`]];
  return [[dim, 'answered', `${id}: ${answer}`]];
}

function loopEvents(before: LoopStatus, status: LoopStatus, now: number): Event[] {
  const { task, waiting, lag, branch } = status;
  const events: Event[] = [];
  if (before.waiting?.reason === 'paused' && !waiting && status.phase !== 'stopped')
    events.push([cyan, 'resumed', status.name]);
  const revising = status.revising && revisingText(status.revising);
  if (revising && revising !== (before.revising && revisingText(before.revising)))
    events.push([cyan, 'revision', revising]);
  if (task && task !== before.task) events.push([cyan, task, TASK_LABELS[task]]);
  const run = status.fullGates?.last;
  if (run && JSON.stringify(run) !== JSON.stringify(before.fullGates?.last))
    events.push([run.red ? yellow : cyan, 'full gates', fullGatesText(status) ?? '']);
  // Any other wait ends the watch, and the final summary reports it.
  const timed = waiting && (waiting.until !== null || waiting.reason === 'schedule');
  if (timed && (waiting.until !== before.waiting?.until || waiting.reason !== before.waiting.reason)) {
    events.push([yellow, 'waiting', waitingText(waiting, now)]);
  }
  if (lag && lag !== before.lag) events.push([yellow, 'lagging', `${branch}: ${lag}`]);
  return events;
}

const byId = <Entry extends { id: string }>(entries: Entry[]) =>
  new Map(entries.map((entry) => [entry.id, entry]));

const isPlanning = ({ phase, round, task }: LoopStatus) =>
  round || phase === 'discovering' || task === 'trial' || task === 'discovery';

function eventsBetween(before: LoopStatus, status: LoopStatus, now: number): Line[] {
  const [items, questions] = [byId(before.items), byId(before.questions)];
  const ofQuestions = status.questions.flatMap((each) => questionEvents(questions.get(each.id), each));
  // A new plan's items are listed in the sign-off round, so they need no "added" events.
  const planning = isPlanning(before) || isPlanning(status);
  const ofItems = status.items
    .flatMap((item) => itemEvents(items.get(item.id), item))
    .filter(([, verb]) => !(planning && verb === 'added'));
  const isAsking = ([, verb]: Event) => verb === 'asked';
  const isStart = ([, verb]: Event) => verb === 'working';
  const events = [
    ...ofQuestions.filter((event) => !isAsking(event)),
    ...ofItems.filter((event) => !isStart(event)),
    ...ofQuestions.filter(isAsking),
    ...ofItems.filter(isStart),
    ...loopEvents(before, status, now),
  ];
  return events.map(([paint, verb, text]) =>
    hanging([dim(clockTime(now)), ' ', paint(verb.padEnd(9)), ' '], gist(text, 300)),
  );
}

const defaultsTaken = ({ questions }: LoopStatus) => questions.filter(({ byDefault }) => byDefault).length;

/** What the first status is compared with. For a new loop everything is an event; otherwise only current work is. */
function initialStatus(status: LoopStatus, isNew: boolean): LoopStatus {
  const items = status.items.map((item) =>
    isNew || item.state === 'working'
      ? { ...item, state: 'open' as const, step: null, attempts: isNew ? 0 : item.attempts }
      : item,
  );
  return {
    ...status,
    items,
    questions: isNew ? [] : status.questions,
    task: null,
    waiting: null,
    lag: null,
    revising: null,
  };
}

/** Returns a function that lists what is new in each status. A round is shown once, and again if it is revised. */
export function eventLog(loop: LoopRef, isNew: boolean): (status: LoopStatus) => Promise<Line[]> {
  let last: LoopStatus | null = null;
  let shownRound = '';
  return async (status) => {
    const before = last ?? initialStatus(status, isNew);
    last = status;
    const events = eventsBetween(before, status, Date.now());
    // With --yes the loop does not stop for the sign-off round, but the owner must still see what was approved.
    const skipped = defaultsTaken(status) > defaultsTaken(before) && status.outlook;
    const round = status.round ?? (skipped && { ...skipped, plan: await withDetails(loop, status.items) });
    if (!round || JSON.stringify(round) === shownRound) return events;
    shownRound = JSON.stringify(round);
    const view = roundView(status, round);
    return status.round ? [...events, BLANK, ...view] : [BLANK, ...view, BLANK, ...events];
  };
}
