// The text of `review` and `accept`, shared by the terminal and the page.
import type { Acceptance } from '../client/delivery/accept.ts';
import type { Review, ReviewedItem } from '../client/delivery/review.ts';
import { permissionText } from '../loop/status/question-text.ts';
import { shortId } from './format.ts';

type Caveat = [title: string, rows: [subject: string, text: string][]];

/** What the owner should check although the gates are green. */
export function caveatsOf({ items, notDone, unchecked }: Review): Caveat[] {
  const ofItems = (title: string, entriesOf: (item: ReviewedItem) => string[]): Caveat => [
    title,
    items.flatMap((item) => entriesOf(item).map((entry): [string, string] => [item.id, entry])),
  ];
  const unseen = (tests: string[] | null) =>
    tests ? `red on the base, and ignored: ${tests.join(', ')}` : 'this gate is off';
  return [
    ofItems('Unproven', ({ unproven }) => (unproven ? [unproven] : [])),
    ofItems('Existing tests that changed', ({ changedTests }) => changedTests),
    ofItems('Sign-offs used', ({ signoffsUsed }) =>
      signoffsUsed.map(({ rule, path }) => permissionText({ rule, paths: [path] })),
    ),
    ofItems('Tests that passed only on a rerun', ({ flakes }) => flakes),
    ['Not checked', unchecked.map(({ gate, tests }) => [gate, unseen(tests)])],
    ['Not done', notDone.map(({ id, state, title }) => [id, `${state}: ${title}`])],
  ];
}

const SYNC_REASONS = { conflict: 'it conflicts with the loop in', gate: 'the merged result fails a gate' };

/** For `needsSync` the text ends in a colon, and the caller adds the detail. */
export function acceptanceText(outcome: Acceptance): string {
  switch (outcome.is) {
    case 'merged': {
      const gated = outcome.gated ? ' The merged result passed the gates.' : '';
      return `${outcome.branch} is now at ${shortId(outcome.commit)}.${gated}`;
    }
    case 'contained':
      return `${outcome.branch} already contains this work.`;
    case 'needsSync':
      return `${outcome.branch} was not changed. It has moved, and ${SYNC_REASONS[outcome.cause]}:`;
    case 'pullRequest':
      return `Pushed ${outcome.status.branch} to ${outcome.remote}.\n${outcome.url}`;
    case 'declined':
      return 'Nothing was changed.';
  }
}
