import type { Clause } from '../../client/review/clauses.ts';
import type { Review, ReviewedItem } from '../../client/review/review.ts';
import type { Risk } from '../../client/review/risks.ts';
import { placeOf } from '../../loop/items/follow-ups.ts';
import type { Comment, GateRecord, TestPlace } from '../../loop/schema/texts.ts';
import { counted, shortId } from '../../text.ts';
import { dotted, duration } from '../format.ts';
import { fullGatesText } from '../labels.ts';

export const NO_RISK = 'Nothing stands out: no unproven work, no changed test and no sign-off used.';
export const TESTS = 'tested by';
export const FACTS = 'Facts saved for later loops';
export const OUTSIDE_GOAL = 'Matched with no clause';

export const riskPlace = ({ path, line }: Pick<Risk, 'path' | 'line'>): string =>
  placeOf({ path, lines: line ? [line, line] : undefined });

export const testName = ({ name, path }: TestPlace): string => name ?? path;

export const decidedBy = (byDefault: boolean): string => (byDefault ? 'By default' : 'You said');

export const commentTitle = (comment: Comment): string =>
  `${comment.author ?? 'You'} said${comment.path ? `, on ${placeOf(comment)}` : ''}`;

/** Only the last few are kept, so each gets its number. */
export const failuresOf = ({ attempts, failures }: ReviewedItem) =>
  failures.map(
    (failure, index) => [`Attempt ${Math.max(0, attempts - failures.length) + index + 1}`, failure] as const,
  );

export function sizeText(files: ReviewedItem['files']): string {
  const sum = (key: 'added' | 'removed') => files.reduce((total, file) => total + file[key], 0);
  return `${counted(new Set(files.map(({ path }) => path)).size, 'file')}, +${sum('added')} −${sum('removed')}`;
}

function testCounts({ tests }: GateRecord): string {
  if (!tests) return 'green, with no count of tests';
  const { passed, skipped, failed } = tests;
  return [
    `${counted(passed, 'test')} passed`,
    skipped > 0 && `${skipped} skipped`,
    failed > 0 && `${failed} known to fail`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const runResult = (run: GateRecord): string => `${testCounts(run)}, in ${duration(run.ms)}`;

const gateCounts = (run: GateRecord) =>
  run.tests ? `${run.name}: ${testCounts(run)}` : `${run.name}: green`;

export function summaryOf({
  status,
  items,
  tipGates,
}: Review): [name: string, value: string | null | false][] {
  const { tip, freshCheckoutGreen: green } = status;
  const areCounted = tipGates.length === 0 || tipGates.some(({ tests }) => tests);
  return [
    [
      'Landed',
      dotted(
        `${counted(items.length, 'item')}, up to ${shortId(tip)}`,
        sizeText(items.flatMap(({ files }) => files)),
      ),
    ],
    ['Gates', dotted(...tipGates.map(gateCounts), !areCounted && 'no gate counts its tests')],
    ['Delivery', green !== null && `${green ? 'Green' : 'Red'} on a fresh checkout`],
    ['Full gates', fullGatesText(status)],
  ];
}

/** Which gates an item's commit had. In a loop with full gates, not every commit has them all. */
export function gatesHad({
  gates,
  runs,
  fullGates,
}: Pick<ReviewedItem, 'gates' | 'runs' | 'fullGates'>): string {
  const had = (gates ?? []).map((name) => {
    const run = runs.find((one) => one.name === name);
    return run ? gateCounts(run) : name;
  });
  const quick = gates?.length === 0 ? ['none'] : had;
  if (!fullGates) return dotted(...quick);
  const { ran, red, passedAt } = fullGates;
  const here = ran ? (red === null ? 'passed here' : `${red} was red here`) : 'not run here';
  const later = passedAt ? `passed later, at ${shortId(passedAt)}` : 'not passed since';
  const full = `full gates (${fullGates.gates.join(', ')}): ${here}${ran && red === null ? '' : `; ${later}`}`;
  return dotted(...quick, full);
}

/** What is left to say of the gates where each run is shown. */
export const gatesBesideRuns = (item: ReviewedItem): string =>
  gatesHad({ ...item, gates: item.runs.length > 0 ? null : item.gates });

export type Landings = { items: Review['items']; status: Pick<Review['status'], 'items'> };

/** An item's id, with its state unless it is among those reviewed. */
export function withState(id: string, { items, status }: Landings): string {
  if (items.some((item) => item.id === id)) return id;
  const state = status.items.find((item) => item.id === id)?.state;
  return `${id} (${state === 'done' ? 'landed later' : state})`;
}

/** What a clause lacks, if anything. */
export function clauseGap({ items, isUntested, by }: Clause): string | false {
  if (items.length === 0) return by === 'audit' ? 'no item answers it' : 'no item shares its words';
  return isUntested && 'no new test';
}

/** Neither way of matching is a proof, so the owner is told which it was. */
export function clausesSource(clauses: Clause[]): string {
  const audited = clauses.filter(({ by }) => by === 'audit').length;
  if (audited === 0) return 'matched with the items by their words';
  return audited === clauses.length ? 'matched by the audit' : 'matched by the audit, and in part by words';
}

export function outsideGoal({ clauses, items }: Pick<Review, 'clauses' | 'items'>): string[] {
  const answering = new Set(clauses.flatMap((clause) => clause.items));
  return items.flatMap(({ id }) => (answering.has(id) ? [] : [id]));
}
