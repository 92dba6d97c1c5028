// What `accept` and `revise` did, in words.
import type { Acceptance } from '../../client/delivery/accept.ts';
import type { Review } from '../../client/review/review.ts';
import { listed, shortId } from '../../text.ts';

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
