// The review in a terminal.

import type { Clause } from '../../client/review/clauses.ts';
import type { ItemReview, Review, ReviewedItem } from '../../client/review/review.ts';
import type { RiskGroup } from '../../client/review/risks.ts';
import type { ItemStatus } from '../../loop/status/status.ts';
import { firstOf, listed, shortId } from '../../text.ts';
import { dotted } from '../format.ts';
import { FAILURE_LABELS } from '../labels.ts';
import { block, facts, hanging, type Line, line, sections, table, titled, titledText } from '../lines.ts';
import { acceptCommand, commandList, type SuggestedCommand } from '../next-steps.ts';
import { overview } from '../status.ts';
import { bold, cyan, dim, gist, green, type Span, yellow } from '../text.ts';
import { numberedDiff, paintOfRow } from './diff.ts';
import {
  clauseGap,
  clausesSource,
  commentTitle,
  decidedBy,
  FACTS,
  failuresOf,
  gatesBesideRuns,
  gatesHad,
  type Landings,
  NO_RISK,
  OUTSIDE_GOAL,
  outsideGoal,
  riskPlace,
  runResult,
  sizeText,
  summaryOf,
  TESTS,
  testName,
  withState,
} from './words.ts';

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

const followUpsText = ({ followUps }: ReviewedItem, review: Review): string =>
  followUps.length > 0 ? `as ${followUps.map((id) => withState(id, review)).join(', ')}` : '';

const answerText = (clause: Clause, review: Landings): string =>
  dotted(listed(clause.items.map((id) => withState(id, review))), clauseGap(clause));
