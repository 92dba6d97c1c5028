// The review in a terminal, and the words that the page shares with it.

import type { Acceptance } from '../client/delivery/accept.ts';
import type { Clause } from '../client/delivery/clauses.ts';
import type { ItemReview, Review, ReviewedItem } from '../client/delivery/review.ts';
import type { Risk, RiskGroup } from '../client/delivery/risks.ts';
import { placeOf } from '../loop/items/follow-ups.ts';
import type { Comment, GateRecord, TestPlace } from '../loop/schema/texts.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import { counted, firstOf, listed, shortId } from '../text.ts';
import { numberedDiff, paintOfRow } from './diff.ts';
import { dotted, duration } from './format.ts';
import { FAILURE_LABELS, fullGatesText } from './labels.ts';
import { block, facts, hanging, type Line, line, sections, table, titled, titledText } from './lines.ts';
import { acceptCommand, commandList, overview, type SuggestedCommand } from './status.ts';
import { bold, cyan, dim, gist, green, type Span, yellow } from './text.ts';

/** How much the overview shows. `--item` shows the rest. */
const MOST_LINES = 8;
const MOST_ENTRIES = 20;
const MOST_NAMES = 4;
const CHECK_LINES = 4;

function riskLines({ title, isMinor, entries }: RiskGroup, isBrief: boolean): Line[] {
  const shown = isBrief ? entries.slice(0, MOST_ENTRIES) : entries;
  const width = Math.max(...shown.map(({ subject }) => subject.length));
  const indent = ' '.repeat(width + 4);
  const rows = shown.flatMap((risk) => {
    const place = riskPlace(risk);
    const lines = risk.lines && !(isBrief && isMinor) ? risk.lines.split('\n') : [];
    const text = isBrief ? gist(risk.text, 400) : risk.text;
    return [
      hanging(['  ', bold(risk.subject.padEnd(width)), '  '], cyan(place), place && '  ', text),
      ...(isBrief ? firstOf(lines, MOST_LINES) : lines).flatMap((row) =>
        block(row, `${indent}  `, paintOfRow(row)),
      ),
    ];
  });
  const rest = entries.slice(shown.length).map(({ subject }) => subject);
  const more =
    rest.length > 0 ? block(`… and ${rest.length} more, in ${listed([...new Set(rest)])}`, '  ', dim) : [];
  return titled(line((isMinor ? bold : yellow)(title)), [...rows, ...more]);
}

const risksView = (risks: RiskGroup[], isBrief = true): Line[] =>
  sections(...risks.map((group) => riskLines(group, isBrief)));

/** What `accept` shows before it asks: all that it would take, and each reason to hesitate. */
export function acceptView({ items, risks }: Review): Line[] {
  const rows = items.map(({ id, commit, title }) => [bold(id), dim(commitText(commit)), gist(title)]);
  return sections(table(rows), risksView(risks.filter(({ isMinor }) => !isMinor)));
}

function clausesView({ clauses, ...review }: Review): Line[] {
  const rows = clauses.flatMap((clause) => [
    ...block(`- ${gist(clause.text, 300)}`),
    ...block(
      dotted(
        answerText(clause, review),
        clause.tests.length > 0 && `${TESTS} ${listed([...new Set(clause.tests.map(testName))], MOST_NAMES)}`,
      ),
      '    ',
      clause.items.length > 0 ? dim : yellow,
    ),
  ]);
  const others = outsideGoal({ clauses, ...review });
  const rest = others.length > 0 ? block(`${OUTSIDE_GOAL}: ${listed(others)}`, '  ', dim) : [];
  return titled(line(bold('The goal'), dim(`  ${clausesSource(clauses)}`)), [...rows, ...rest]);
}

const commitText = (commit: string | null) => (commit ? shortId(commit) : 'study');

const itemHeading = (item: ReviewedItem): Span[] => [
  gist(item.title, 200),
  dim(item.files.length > 0 ? `  ${sizeText(item.files)}` : ''),
];

const proofSpan = ({ proof, unproven }: ReviewedItem) =>
  unproven ? yellow(`unproven; ${proof}`) : green(proof);

function itemLines(item: ReviewedItem, review: Review): Line[] {
  const brief = (text: string | null) => (text ? gist(text, 300) : false);
  const check = item.runs.find(({ name }) => !item.gates?.includes(name));
  const rows: [string, Span | false][] = [
    ['Agent says', brief(item.summary)],
    ['Proof', proofSpan(item)],
    ['Gates', gatesHad(item)],
    ['Check', check ? `${gist(check.command, 200)}: ${runResult(check)}` : false],
    // A count of tests says more than the end of their output.
    ...(check?.output && !check.tests ? check.output.split('\n').slice(-CHECK_LINES) : []).map(
      (row): [string, Span] => ['', dim(gist(row, 200))],
    ),
    ['Reviewer', brief(item.reasons)],
    ...failuresOf(item).map(([name, { detail }]): [string, Span] => [
      name,
      gist(detail.split('\n\n', 2).join(' '), 200),
    ]),
    ['Sent back', followUpsText(item, review)],
  ];
  return [
    hanging(['  ', bold(item.id), '  ', dim(commitText(item.commit)), '  '], ...itemHeading(item)),
    ...table(
      rows.flatMap(([name, value]) => (value ? [[dim(name.padEnd(10)), value]] : [])),
      '    ',
    ),
  ];
}

const decisionRows = (decisions: Review['decisions'], most = Number.POSITIVE_INFINITY): Line[] =>
  table(
    decisions.flatMap(({ id, item, question, answer, byDefault }) => [
      [bold(id), `${item ? `${item}: ` : ''}${gist(question, most)}`],
      ['', dim(`${decidedBy(byDefault)}: ${gist(answer, most)}`)],
    ]),
  );

const withoutRisks = (item: ItemStatus) => ({ ...item, unproven: false, whyUnproven: undefined });

export function reviewView(review: Review, now: number): Line[] {
  const { status, items, risks, decisions, noticed } = review;
  const { name, phase } = status;
  const first = items.find(({ id }) => risks.some(({ entries }) => entries[0]?.subject === id)) ?? items[0];
  const steps: SuggestedCommand[] = [
    [`handoff review ${name} --item ${first?.id}`, 'read an item in full, with its diff'],
    [`handoff revise ${name} ${first?.id} "<words>"`, 'send it back'],
    [acceptCommand(status), 'merge exactly this'],
  ];
  return sections(
    // The risks say, in their own order, what these notices would.
    overview({ ...status, items: status.items.map(withoutRisks), gaps: [], gatesOff: [] }, now),
    first ? facts(...summaryOf(review)) : [line('Nothing has landed yet.')],
    first && risks.every(({ isMinor }) => isMinor) ? [line(green(NO_RISK))] : [],
    risksView(risks),
    first ? clausesView(review) : [],
    titled('What landed', sections(...items.map((item) => itemLines(item, review)))),
    titled('Decisions', decisionRows(decisions, 300)),
    titled('Noticed, and left for you', table(noticed.map(({ item, text }) => [item, gist(text, 1000)]))),
    titled(
      FACTS,
      review.facts.flatMap((fact) => block(`- ${gist(fact, 300)}`)),
    ),
    first && phase !== 'accepted' ? commandList(steps) : [],
  );
}

/** One item with nothing cut, and its diff with the line numbers that `revise --at` takes. */
export function reviewedItemView({ item, risks, decisions, diff }: ItemReview): Line[] {
  return sections(
    [
      line(bold(item.id), '  ', dim(commitText(item.commit)), '  ', ...itemHeading(item)),
      hanging(['  '], proofSpan(item)),
    ],
    risksView(risks, false),
    ...item.comments.map((comment) => titledText(commentTitle(comment), comment.words)),
    titledText('The agent says', item.summary),
    titledText('The reviewer says', item.reasons),
    titled(
      'Tests that it adds',
      table(item.newTests.map((test) => [cyan(riskPlace(test)), test.name ?? ''])),
    ),
    titledText('Gates', gatesBesideRuns(item)),
    ...item.runs.map((run) =>
      titled(line(bold(run.name), dim(`  ${runResult(run)}`)), [
        ...block(`$ ${run.command}`),
        ...block(run.output || 'It printed nothing.', '  ', dim),
      ]),
    ),
    ...failuresOf(item).map(([name, { cause, detail }]) =>
      titledText(`${name}: ${FAILURE_LABELS[cause]}`, detail),
    ),
    titled('Decisions', decisionRows(decisions)),
    titledText('Sent back', item.followUps.join(', ')),
    numberedDiff(diff),
  );
}

// The page shows the same text as the terminal, through what is below.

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
function gatesHad({ gates, runs, fullGates }: Pick<ReviewedItem, 'gates' | 'runs' | 'fullGates'>): string {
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

type Landings = { items: Review['items']; status: Pick<Review['status'], 'items'> };

/** An item's id, with its state unless it is among those reviewed. */
export function withState(id: string, { items, status }: Landings): string {
  if (items.some((item) => item.id === id)) return id;
  const state = status.items.find((item) => item.id === id)?.state;
  return `${id} (${state === 'done' ? 'landed later' : state})`;
}

const followUpsText = ({ followUps }: ReviewedItem, review: Review): string =>
  followUps.length > 0 ? `as ${followUps.map((id) => withState(id, review)).join(', ')}` : '';

/** What a clause lacks, if anything. */
export function clauseGap({ items, isUntested, by }: Clause): string | false {
  if (items.length === 0) return by === 'audit' ? 'no item answers it' : 'no item shares its words';
  return isUntested && 'no new test';
}

const answerText = (clause: Clause, review: Landings): string =>
  dotted(listed(clause.items.map((id) => withState(id, review))), clauseGap(clause));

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

export const sentBackText = ({ of, added }: { of: string; added: string }): string =>
  `Sent ${of} back. The follow-up item is ${added}.`;

const SYNC_REASONS = { conflict: 'it conflicts with the loop in', gate: 'the merged result fails a gate' };

/** For `needsSync` the text ends in a colon, and the caller adds the detail. */
export function acceptanceText(outcome: Acceptance): string {
  const removed = outcome.status.items.flatMap(({ id, removed }) => (removed ? [id] : []));
  const note =
    removed.length > 0 ? `Left out, because you removed their commits: ${removed.join(', ')}. ` : '';
  return note + outcomeText(outcome);
}

function outcomeText(outcome: Acceptance): string {
  switch (outcome.is) {
    case 'merged': {
      const gated = outcome.gated ? ' The merged result passed the gates.' : '';
      return `${outcome.branch} is now at ${shortId(outcome.commit)}.${gated}`;
    }
    case 'contained':
      return `${outcome.branch} already contains this work.`;
    case 'needsSync':
      return `${outcome.branch} was not changed. It has ${outcome.rewritten ? 'been rewritten' : 'moved'}, and ${SYNC_REASONS[outcome.cause]}:`;
    case 'pullRequest': {
      const then = outcome.status.pullRequest?.isFollowed
        ? ' The loop follows the pull request in the background.'
        : '';
      return `Pushed ${outcome.status.branch} to ${outcome.remote}.${then}\n${outcome.url}`;
    }
    case 'declined':
      return outcome.isStale
        ? 'Nothing was changed, because the commit that you reviewed is not one that the loop landed. Its history may have been rewritten: review it again.'
        : 'Nothing was changed.';
  }
}

export const leftOutText = ({ later }: Pick<Review, 'later'>): string =>
  later.length > 0
    ? ` What landed after your review was left out: ${listed(later.map(({ id }) => id))}.`
    : '';
