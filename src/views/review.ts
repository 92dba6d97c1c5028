import type { Review, ReviewedItem } from '../client/review.ts';
import { leaveText } from '../loop/wording.ts';
import { shortId } from './figures.ts';
import { commandList } from './next.ts';
import { costText, headline, notices } from './status.ts';
import {
  block,
  bold,
  cyan,
  dim,
  gist,
  green,
  type Line,
  line,
  type Paint,
  red,
  type Span,
  sections,
  table,
  yellow,
} from './text.ts';

const listing = (title: string, rows: Span[][], paint: Paint = bold): Line[] =>
  rows.length > 0 ? [line(paint(title)), ...table(rows)] : [];

/** What green gates do not vouch for. */
export function caveats({ items, notDone, unchecked }: Review): Line[] {
  const warning = (title: string, entriesOf: (item: ReviewedItem) => string[]) =>
    listing(
      title,
      items.flatMap((item) => entriesOf(item).map((entry) => [item.id, gist(entry, 400)])),
      yellow,
    );
  const unseen = unchecked.map(({ gate, tests }) => [
    gate,
    tests ? `red on the base, and ignored: ${gist(tests.join(', '), 400)}` : 'this gate is off',
  ]);
  return sections(
    warning('Unproven', ({ unproven }) => (unproven ? [unproven] : [])),
    warning('Existing tests that changed', ({ changedTests }) => changedTests),
    warning('Sign-offs used', ({ signoffsUsed }) =>
      signoffsUsed.map(({ rule, path }) => leaveText({ rule, paths: [path] })),
    ),
    warning('Tests that passed only on a rerun', ({ flakes }) => flakes),
    listing('Not checked', unseen, yellow),
    listing(
      'Not done',
      notDone.map(({ id, state, title }) => [id, dim(state), gist(title, 200)]),
      yellow,
    ),
  );
}

function itemRows({ id, commit, title, proof, unproven }: ReviewedItem): Span[][] {
  return [
    [bold(id), dim(commit ? shortId(commit) : 'study'), gist(title, 200)],
    ['', '', unproven ? yellow('unproven') : green(proof)],
  ];
}

export function reviewView(review: Review, now: number): Line[] {
  const { status, items, noticed, facts } = review;
  const { name, phase } = status;
  const fresh = status.freshCheckoutGreen ? [line(green('The gates pass on a fresh checkout.'))] : [];
  const accept = phase === 'delivered' ? `handoff accept ${name}` : `handoff accept ${name} --partial`;
  const [first] = items;
  return sections(
    [headline(status), line(dim(costText(status))), ...fresh, ...notices(status, now)],
    first ? table(items.flatMap(itemRows)) : [line('Nothing has landed yet.')],
    caveats(review),
    listing(
      'Noticed, and left for you',
      noticed.map(({ item, text }) => [item, gist(text, 1000)]),
    ),
    listing(
      'Facts that later loops are offered',
      facts.map((fact) => ['-', gist(fact, 300)]),
    ),
    first && phase !== 'accepted'
      ? commandList([
          [`handoff review ${name} --diff ${first.id}`, "read an item's change"],
          [accept, 'take it'],
        ])
      : [],
  );
}

const DIFF_LINES: [RegExp, Paint][] = [
  [/^(diff |--- |\+\+\+ )/, bold],
  [/^@@/, cyan],
  [/^\+/, green],
  [/^-/, red],
];

export const diffView = (diff: string): Line[] =>
  diff
    .trimEnd()
    .split(/\r?\n/)
    .flatMap((row) => block(row, '', DIFF_LINES.find(([start]) => start.test(row))?.[1]));
