import type { Review, ReviewedItem } from '../client/delivery/review.ts';
import { shortId } from './format.ts';
import { block, type Line, line, sections, table, titled } from './lines.ts';
import { commandList, type SuggestedCommand } from './next-steps.ts';
import { caveatsOf } from './review-text.ts';
import { overview } from './status.ts';
import { bold, cyan, dim, gist, green, type Paint, red, type Span, yellow } from './text.ts';

const listing = (title: string, rows: [string, string][]): Line[] =>
  titled(line(yellow(title)), table(rows.map(([subject, text]) => [subject, gist(text, 400)])));

export const caveats = (review: Review): Line[] =>
  sections(...caveatsOf(review).map(([title, rows]) => listing(title, rows)));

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
  const steps: SuggestedCommand[] = [
    [`handoff review ${name} --diff ${first?.id}`, "read an item's change"],
    [accept, 'merge the work'],
  ];
  return sections(
    [...overview(status, now), ...fresh],
    first ? table(items.flatMap(itemRows)) : [line('Nothing has landed yet.')],
    caveats(review),
    titled('Noticed, and left for you', table(noticed.map(({ item, text }) => [item, gist(text, 1000)]))),
    titled(
      'Facts saved for later loops',
      facts.flatMap((fact) => block(`- ${gist(fact, 300)}`)),
    ),
    first && phase !== 'accepted' ? commandList(steps) : [],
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
