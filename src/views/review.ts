import type { Acceptance } from '../client/delivery/accept.ts';
import type { Review, ReviewedItem } from '../client/delivery/review.ts';
import { survivorText } from '../loop/state/mutants.ts';
import { permissionText } from '../loop/status/question-text.ts';
import { dotted, shortId } from './format.ts';
import { fullGatesText } from './labels.ts';
import { block, type Line, line, sections, table, titled } from './lines.ts';
import { commandList, overview, type SuggestedCommand } from './status.ts';
import { bold, cyan, dim, gist, green, type Paint, red, type Span, yellow } from './text.ts';

const listing = ([title, rows]: Caveat): Line[] =>
  titled(line(yellow(title)), table(rows.map(([subject, text]) => [subject, gist(text, 400)])));

export const caveats = (review: Review): Line[] => sections(...caveatsOf(review).map(listing));

const itemRows = ({ id, commit, title, proof, unproven, ...had }: ReviewedItem): Span[][] => [
  [bold(id), dim(commit ? shortId(commit) : 'study'), gist(title, 200)],
  ['', '', unproven ? yellow(`unproven; ${proof}`) : green(proof)],
  ...(had.fullGates ? [['', '', dim(gatesHad(had))]] : []),
];

export function reviewView(review: Review, now: number): Line[] {
  const { status, items, noticed, facts } = review;
  const { name, phase } = status;
  const fresh = status.freshCheckoutGreen ? [line(green('The gates pass on a fresh checkout.'))] : [];
  const accept = phase === 'delivered' ? `handoff accept ${name}` : `handoff accept ${name} --partial`;
  const saved = facts.flatMap((fact) => block(`- ${gist(fact, 300)}`));
  const [first] = items;
  const steps: SuggestedCommand[] = [
    [`handoff review ${name} --diff ${first?.id}`, "read an item's change"],
    [accept, 'merge the work'],
  ];
  return sections(
    [
      ...overview(status, now),
      ...fresh,
      ...(status.fullGates ? [line(`Full gates: ${fullGatesText(status)}.`)] : []),
    ],
    first ? table(items.flatMap(itemRows)) : [line('Nothing has landed yet.')],
    caveats(review),
    titled('Noticed, and left for you', table(noticed.map(({ item, text }) => [item, gist(text, 1000)]))),
    titled('Facts saved for later loops', saved),
    first && phase !== 'accepted' ? commandList(steps) : [],
  );
}

const DIFF_LINES: [RegExp, Paint][] = [
  [/^(diff |--- |\+\+\+ )/, bold],
  [/^@@/, cyan],
  [/^\+/, green],
  [/^-/, red],
];

export function diffView(diff: string): Line[] {
  const rows = diff.trimEnd().split(/\r?\n/);
  return rows.flatMap((row) => block(row, '', DIFF_LINES.find(([start]) => start.test(row))?.[1]));
}

// The page shows the same text as the terminal, through the functions below.

type Row = [subject: string, text: string];
type Caveat = [title: string, rows: Row[]];

/** Which gates an item's commit had, in a loop where not every commit has them all. */
export function gatesHad({ gates, fullGates }: Pick<ReviewedItem, 'gates' | 'fullGates'>): string {
  if (!fullGates) return '';
  const { ran, red, passedAt } = fullGates;
  const here = ran ? (red === null ? 'passed here' : `${red} was red here`) : 'not run here';
  const later = passedAt ? `passed later, at ${shortId(passedAt)}` : 'not passed since';
  const full = `full gates (${fullGates.gates.join(', ')}): ${here}${ran && red === null ? '' : `; ${later}`}`;
  return dotted(gates !== null && `gates: ${gates.join(', ') || 'none'}`, full);
}

/** What the owner should check although the gates are green. */
export function caveatsOf({ status, items, notDone, unchecked, fullRuns }: Review): Caveat[] {
  const ofItems = (title: string, entriesOf: (item: ReviewedItem) => string[]): Caveat => [
    title,
    items.flatMap((item) => entriesOf(item).map((entry): [string, string] => [item.id, entry])),
  ];
  const unseen = (tests: string[] | null) =>
    tests ? `red on the base, and ignored: ${tests.join(', ')}` : 'this gate is off';
  const ungated: Row[] =
    Object.keys(status.checks.gates).length > 0 || status.fullGates ? [] : [['gates', 'there are none']];
  return [
    ofItems('Unproven', ({ unproven }) => (unproven ? [unproven] : [])),
    [
      'Warnings from before the work',
      status.items.flatMap(({ id, tried }) => (tried?.warnings ?? []).map((text): Row => [id, text])),
    ],
    ofItems(
      'Mutants that survive',
      ({ mutants }) => mutants?.survivors.flatMap((one) => (one.excuse ? [] : survivorText(one))) ?? [],
    ),
    ofItems(
      'Mutants that the reviewer found harmless',
      ({ mutants }) =>
        mutants?.survivors.flatMap((one) => (one.excuse ? `${one.path}:${one.line}: ${one.excuse}` : [])) ??
        [],
    ),
    ofItems('Existing tests that changed', ({ changedTests }) => changedTests),
    ofItems('Sign-offs used', ({ signoffsUsed }) =>
      signoffsUsed.map(({ rule, path }) => permissionText({ rule, paths: [path] })),
    ),
    ofItems('New suppressions', ({ suppressions }) =>
      suppressions.map(({ path, line, text }) => `${path}:${line}: ${text}`),
    ),
    ofItems('Tests that passed only on a rerun', ({ flakes }) => flakes),
    [
      'Tests of a full gate that passed only on a rerun',
      fullRuns.flatMap(({ commit, flakes }) => flakes.map((test): Row => [shortId(commit), test])),
    ],
    ofItems('Files that a gate rewrote, and that landed without those edits', ({ rewrites }) => rewrites),
    ['Not checked', [...ungated, ...unchecked.map(({ gate, tests }): Row => [gate, unseen(tests)])]],
    [
      'Not done',
      notDone.map(({ id, state, title, removed }) => [
        id,
        `${removed ? 'you removed its commit' : state}: ${title}`,
      ]),
    ],
  ];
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
    case 'pullRequest':
      return `Pushed ${outcome.status.branch} to ${outcome.remote}.\n${outcome.url}`;
    case 'declined':
      return 'Nothing was changed.';
  }
}
