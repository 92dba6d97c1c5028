// One item: what it is to do, and what it waits behind.

import type { LoopStatus } from '../client/loops.ts';
import type { ItemReport } from '../client/monitoring/item.ts';
import { isFinished, isUnfinished } from '../loop/state/phases.ts';
import { commandsText } from '../loop/status/question-text.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import { listed, shortId } from '../text.ts';
import { clockTime, costInDollars, dotted, passCount } from './format.ts';
import { FAILURE_LABELS, stateSpan, stateText } from './labels.ts';
import { facts, type Line, line, sections, table, titled, titledText } from './lines.ts';
import { gateResultSpan, gateRunText } from './logs.ts';
import { isDown, waitingText } from './status.ts';
import { bold, gist } from './text.ts';

export const effortText = ({ passes, attempts, ...cost }: ItemStatus): string =>
  dotted(
    passes > 0 && passCount(passes),
    attempts > 0 && `${attempts} failed`,
    cost.usd !== 0 && costInDollars(cost),
  );

/** One thing that an item waits for. `item` is the other item that it is about, if there is one. */
type Obstacle = { item?: string; text: string };

const MAX_OBSTACLES = 10;

/** Its unfinished dependencies, and then any further back that wait for the owner. */
function dependenciesOf({ items }: LoopStatus, { after }: ItemStatus): Obstacle[] {
  const unfinished = new Map(items.filter(isUnfinished).map((item) => [item.id, item]));
  const reached = new Set(after);
  for (const id of reached) for (const earlier of unfinished.get(id)?.after ?? []) reached.add(earlier);
  const found = [...reached]
    .flatMap((id) => unfinished.get(id) ?? [])
    .filter(({ id, awaits }) => awaits || after.includes(id));
  const shown = found.slice(0, MAX_OBSTACLES).map((other) => {
    const state = other.awaits ? `waits for your answer to ${other.awaits}` : stateText(other);
    return {
      item: other.id,
      text: `${gist(other.title, 100)} (${after.includes(other.id) ? '' : 'further back; '}${state})`,
    };
  });
  return found.length > shown.length
    ? [...shown, { text: `… and ${found.length - shown.length} more` }]
    : shown;
}

/** Why nothing starts in the loop as a whole, if that is so. */
function loopObstacle(status: LoopStatus, now: number): string | null {
  const { phase, waiting, armed, modelHold } = status;
  if (isFinished(status)) return `The loop, which is ${phase}`;
  if (isDown(status)) return status.remote ? 'A worker for its pool' : 'The service, which is down';
  if (waiting?.reason === 'paused') return 'The loop, which is paused';
  if (waiting) return gist(waitingText(waiting, now), 300);
  return armed ? modelHold && gist(modelHold, 300) : 'The sign-off round';
}

/** Empty for an item that is moving, or closed. */
export function obstaclesTo(status: LoopStatus, item: ItemStatus, now: number): Obstacle[] {
  const { id, state, step, awaits, paused } = item;
  // A snapshot written by an older version has no `mergeQueue`.
  const { mergeQueue = [], limits } = status;
  if (paused) return [{ text: loopObstacle(status, now) ?? 'The loop' }];
  if (step === 'queued' && mergeQueue.indexOf(id) > 0)
    return [
      { text: `${listed(mergeQueue.slice(0, mergeQueue.indexOf(id)))}, ahead of it in the merge queue` },
    ];
  if (state !== 'open' && state !== 'parked') return [];
  const own = [...(awaits ? [{ text: `Your answer to ${awaits}` }] : []), ...dependenciesOf(status, item)];
  if (own.length > 0 || state === 'parked') return own;
  return [
    { text: loopObstacle(status, now) ?? `A free slot: the loop works on ${limits.parallel} at a time` },
  ];
}

const obstacleText = ({ item, text }: Obstacle): string => (item ? `${item}: ${text}` : text);

export const itemInFull = ({ status, item, gateRuns, ...text }: ItemReport, now: number) => ({
  ...item,
  ...text,
  waitsFor: obstaclesTo(status, item, now).map(obstacleText),
  // Their output is too long to be here.
  gateRuns: gateRuns.map(({ gate, green, attempt, ranWith, at }) => ({ gate, green, attempt, ranWith, at })),
});

export function itemView({ status, item, details, reads, gateRuns }: ItemReport, now: number): Line[] {
  const { id, title, kind, size, after, commit, failure } = item;
  const later = status.items.flatMap((other) => (other.after.includes(id) ? [other.id] : []));

  const runs = gateRuns.map((run) => [
    run.gate,
    gateResultSpan(run),
    dotted(gateRunText(run), clockTime(run.at)),
  ]);
  return sections(
    [line(bold(`${id}: ${title}`), '  ', stateSpan(item))],
    facts(
      ['Kind', dotted(kind, size)],
      ['So far', effortText(item)],
      ['Commit', commit && shortId(commit)],
      ['After', listed(after)],
      ['Before', listed(later)],
      ['Reads', listed(reads)],
    ),
    titledText('Waits for', obstaclesTo(status, item, now).map(obstacleText).join('\n')),
    titledText('Details', details),
    titledText('Commands', commandsText(item).join('\n')),
    titledText('Unproven', item.whyUnproven),
    titled('Gates', table(runs)),
    failure ? titledText(`Last failure: ${FAILURE_LABELS[failure.cause]}`, failure.detail) : [],
  );
}
