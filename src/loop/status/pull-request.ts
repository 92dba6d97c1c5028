// The followed pull request, as the owner sees it.
import { counted, shortId } from '../../text.ts';
import type { Loop, PullRequest } from '../schema/loop.ts';
import { pullRequestObstacle } from '../state/pull-request.ts';
import { hasWait } from '../state/waits.ts';

export function pullRequestStatus(loop: Loop) {
  const pull = loop.pullRequest;
  if (!pull) return undefined;
  const { url, state, head, maxRounds, ignored, trouble } = pull;
  const rounds = Math.min(pull.rounds, maxRounds);
  const isFollowed = state === 'open' && !hasWait(loop, 'paused');
  return {
    ...{ url, state, head, isFollowed, rounds, maxRounds, ignored },
    text: `${url} ${stateText(loop, { ...pull, rounds }, isFollowed)}`,
    trouble:
      pullRequestObstacle(loop) ??
      (state === 'open' && trouble ? `To be tried again: ${trouble.error}` : null),
  };
}

function stateText(loop: Loop, { state, head, rounds, maxRounds }: PullRequest, isFollowed: boolean): string {
  switch (state) {
    case 'open':
      return isFollowed
        ? `is followed: ${rounds} of ${counted(maxRounds, 'round')} used.`
        : 'is not followed until the loop is resumed.';
    case 'merged':
      return head === loop.tip ? 'was merged.' : `was merged without what landed after ${shortId(head)}.`;
    case 'closed':
      return 'was closed without a merge.';
    case 'rewritten':
    case 'left':
      return 'is no longer followed.';
  }
}
