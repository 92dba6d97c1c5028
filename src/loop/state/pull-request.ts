// What a loop that follows a pull request is to do there next. The rules that use this are in phases/pull-request.ts.
import type { Item, Loop, PullRequest, PullRequestReply } from '../schema/loop.ts';
import { isClosed, itemOf } from './items.ts';
import { isActive } from './phases.ts';

export const DEFAULT_ROUNDS = 10;
export const MAX_IGNORED = 10;
const FAILURES_TO_TELL = 3;
/** It names no flag, since the page shows it too. `status` prints the command among its next steps. */
export const FOLLOW_AGAIN = 'To go on, have the loop follow it again, from a terminal.';

/** With the `url`, so that no outcome is taken for that of a later pull request. */
export type PullRequestJob =
  | { is: 'poll'; url: string; head: string; tip: string; takesWork: boolean }
  | { is: 'push'; url: string; commit: string }
  | { is: 'reply'; url: string; to: string };

export const followed = ({ pullRequest }: Pick<Loop, 'pullRequest'>): PullRequest | null =>
  pullRequest?.state === 'open' ? pullRequest : null;

export const updatePullRequest = (loop: Loop, change: Partial<PullRequest>): Loop =>
  loop.pullRequest ? { ...loop, pullRequest: { ...loop.pullRequest, ...change } } : loop;

/** Ends the permission to push and to reply. */
export const leavePullRequest = (loop: Loop): Loop =>
  followed(loop) ? updatePullRequest(loop, { state: 'left' }) : loop;

/** Nothing is answered until the commit is on the pull request. */
export function dueReply(loop: Loop, { head, replies }: PullRequest): PullRequestReply | undefined {
  return head === loop.tip ? replies.find(({ item }) => isClosed(itemOf(loop, item))) : undefined;
}

/** One at a time. Whatever is said while a round is being worked goes into the next, as one batch. */
export function pullRequestJobs(loop: Loop): PullRequestJob[] {
  const pull = followed(loop);
  if (!pull || !isActive(loop) || loop.rewrite || pull.trouble?.retryAt) return [];
  const { url } = pull;
  if (pull.pushing) return [{ is: 'push', url, commit: pull.pushing }];
  const reply = dueReply(loop, pull);
  if (reply) return [{ is: 'reply', url, to: reply.key }];
  const isWorked = (item: Item) =>
    pull.items.includes(item.id) && !isClosed(item) && item.stage.is !== 'parked';
  const isDelivering = loop.phase.is === 'running' && loop.items.every(isClosed);
  const takesWork = !pull.isOutOfRounds && !isDelivering && !loop.items.some(isWorked);
  return [{ is: 'poll', url, head: pull.head, tip: loop.tip, takesWork }];
}

/** The wait after the `polls`th poll in a row that found nothing. */
export const pollDelay = (polls: number, firstMs = 30_000): number =>
  Math.round(firstMs * Math.min(1.5 ** (polls - 1), 20));

/** Why the pull request needs its owner, if it does. */
export function pullRequestObstacle(loop: Loop): string | null {
  const pull = loop.pullRequest;
  if (pull?.state === 'rewritten' && isActive(loop))
    return `The pull request's branch was force-pushed, so the loop has left it. Reset the loop's branch to that. ${FOLLOW_AGAIN}`;
  if (pull?.state !== 'open') return null;
  if (pull.trouble && pull.trouble.failures >= FAILURES_TO_TELL)
    return `The pull request cannot be followed: ${pull.trouble.error}`;
  return pull.isOutOfRounds
    ? `The pull request asks for more work, and its rounds are spent. ${FOLLOW_AGAIN}`
    : null;
}
