// Sees a pull request through. What it asks for becomes items, which are verified like any others, pushed and answered.
//
//   poll ─► a round: a merge of the base, a repair, a follow-up ─► delivery ─► push ─► replies ─► poll
import { addFollowUp } from '../items/follow-ups.ts';
import { dropItems } from '../items/lifecycle.ts';
import { queueMerge } from '../items/owner-commits.ts';
import type { Item, Loop, PullRequest, PullRequestReply } from '../schema/loop.ts';
import type { MessageOf } from '../schema/message.ts';
import type { PullRequestOutcome, PullRequestWork } from '../schema/outcomes.ts';
import { addItems, engineItem, isClosed, isUnderWay, readyItems } from '../state/items.ts';
import { jobsOf } from '../state/jobs.ts';
import { isActive, isFinished } from '../state/phases.ts';
import { followed, leavePullRequest, MAX_IGNORED, updatePullRequest } from '../state/pull-request.ts';
import { shortError } from '../state/sizes.ts';
import { awaitBranchCheck } from '../state/waits.ts';
import { markAccepted } from './delivery.ts';
import { isFullyGreen } from './full-gates.ts';

const FIRST_RETRY_MS = 60_000;
const LAST_RETRY_MS = 30 * 60_000;

/** Following the same pull request again allows more rounds, and repeats nothing. */
export function startFollowing(loop: Loop, { url, remote, head, maxRounds }: MessageOf<'follow'>): Loop {
  const before = loop.pullRequest?.url === url ? loop.pullRequest : undefined;
  const pullRequest: PullRequest = {
    ...{ taken: [], items: [], replies: [], ignored: [], ...before },
    ...{ url, remote, head, maxRounds, state: 'open', isEnding: false, pushing: null, trouble: null },
    ...{ pushedItems: 0, rounds: 0, isOutOfRounds: false },
  };
  return { ...loop, pullRequest };
}

export function advancePullRequest(loop: Loop, now: number): Loop {
  const pull = followed(loop);
  if (!pull || isFinished(loop)) return leavePullRequest(loop);
  const { trouble } = pull;
  const isPushed = pull.head === loop.tip;
  const isDue = !isPushed && isFitToPush(loop);
  // Others' commits are merged even with no round left. But a bot might answer every push with another.
  const isHeld = isDue && pull.rounds > pull.maxRounds;
  return updatePullRequest(loop, {
    pushing: isDue && !isHeld ? loop.tip : null,
    isOutOfRounds: pull.isOutOfRounds || isHeld,
    pushedItems: isPushed ? ownersItems(loop).filter(isClosed).length : pull.pushedItems,
    trouble: trouble?.retryAt && trouble.retryAt <= now ? { ...trouble, retryAt: null } : trouble,
  });
}

/** A loop that waits for its owner still pushes what has landed, so that one question holds up no other reply. */
function isFitToPush(loop: Loop): boolean {
  if (loop.phase.is !== 'running') return loop.phase.is === 'delivered';
  const isAtRest = jobsOf(loop).length === 0 && !loop.items.some(isUnderWay) && !loop.items.every(isClosed);
  const willGoOn = loop.waits.length > 0 && readyItems(loop).length > 0;
  return isAtRest && !willGoOn && isFullyGreen(loop) === true && loop.delivery.checked?.green !== false;
}

/** What the owner planned or sent back, as opposed to what the pull request or the engine added. */
function ownersItems({ items, pullRequest }: Loop): Item[] {
  const isAdded = ({ id, origin }: Item) => pullRequest?.items.includes(id) || origin.is === 'repair';
  return items.filter((item) => !isAdded(item) && item.stage.is !== 'dropped');
}

/** What it asked for is no longer wanted. A merge accepts the loop, unless the owner has work that was not in it. */
export function endPullRequest(loop: Loop): Loop {
  const pull = loop.pullRequest;
  if (!pull?.isEnding || !isActive(loop) || loop.mergeQueue.some(({ step }) => step.is === 'landing'))
    return loop;
  const owners = ownersItems(loop);
  const hasAll = pull.head === loop.tip ? owners.every(isClosed) : owners.length <= pull.pushedItems;
  const accepts = pull.state === 'merged' && hasAll;
  const unwanted = loop.items.filter((item) => !isClosed(item) && (accepts || pull.items.includes(item.id)));
  const ids = unwanted.map(({ id }) => id);
  const ended = updatePullRequest(dropItems(loop, ids), { isEnding: false });
  return accepts ? markAccepted(ended) : ended;
}

/** Takes the outcome of a poll, a push or a reply. */
export function afterPullRequestJob(loop: Loop, outcome: PullRequestOutcome): Loop {
  const pull = followed(loop);
  if (!pull) return loop;
  const next = updatePullRequest(loop, { trouble: null });
  switch (outcome.is) {
    case 'limited': {
      const trouble = { error: outcome.error, failures: pull.trouble?.failures ?? 0, retryAt: outcome.until };
      return updatePullRequest(loop, { trouble });
    }
    case 'ended': {
      const head = outcome.head === loop.tip ? loop.tip : pull.head;
      return updatePullRequest(next, { state: outcome.state, head, isEnding: true });
    }
    case 'moved': {
      const moved = updatePullRequest(next, {
        head: outcome.head,
        rounds: pull.rounds + Number(outcome.isNew),
      });
      return outcome.isNew ? noteAdded(moved, queueMerge(moved, outcome.head, 'remoteBranch'), []) : moved;
    }
    case 'replied':
      return updatePullRequest(next, { replies: pull.replies.filter(({ key }) => key !== outcome.key) });
    case 'read': {
      const ignored = [...pull.ignored, ...outcome.ignored].slice(0, MAX_IGNORED);
      const noted = updatePullRequest(next, { ignored, taken: [...pull.taken, ...outcome.resolved] });
      return startRound(noted, pull, outcome.work);
    }
  }
}

function startRound(loop: Loop, { rounds, maxRounds }: PullRequest, work: PullRequestWork[]): Loop {
  if (work.length === 0) return loop;
  if (rounds >= maxRounds) return updatePullRequest(loop, { isOutOfRounds: true });
  const counted = updatePullRequest(loop, { rounds: rounds + 1 });
  // No pass starts until the round is recorded, so that a restart from the doc set cannot take it twice.
  return awaitBranchCheck(
    work.reduce((next, one) => noteAdded(next, withItem(next, one), one.answers), counted),
  );
}

function withItem(loop: Loop, work: PullRequestWork): Loop {
  switch (work.is) {
    case 'conflict':
      return queueMerge(loop, work.commit, 'remoteBase');
    case 'checks': {
      const origin = { is: 'repair', detail: work.detail, inCi: true } as const;
      return addItems(loop, [engineItem(loop, 'repair', "Make the pull request's checks pass", origin)]);
    }
    case 'comments':
      return addFollowUp(loop, { ...work.followUp, isWish: true });
  }
}

/** Notes what the item that `after` has gained answers. Each thread gets one reply. */
function noteAdded(before: Loop, after: Loop, answers: Omit<PullRequestReply, 'item'>[]): Loop {
  const { taken = [], items = [], replies = [] } = before.pullRequest ?? {};
  const added = after.items.slice(before.items.length).map(({ id }) => id);
  const byThread = [...new Map(answers.map((one) => [one.thread, one])).values()];
  return updatePullRequest(after, {
    taken: [...taken, ...answers.map(({ key }) => key)],
    items: [...items, ...added],
    replies: [...replies, ...added.flatMap((item) => byThread.map((one) => ({ ...one, item })))],
  });
}

/** Only the pull request waits. The loop's own work goes on. */
export function afterPullRequestError(loop: Loop, error: string, now: number): Loop {
  const failures = loop.pullRequest?.trouble?.failures ?? 0;
  const retryAt = now + Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS);
  return updatePullRequest(loop, { trouble: { error: shortError(error), failures: failures + 1, retryAt } });
}

export function retryPullRequest(loop: Loop): Loop {
  const trouble = loop.pullRequest?.trouble;
  return trouble ? updatePullRequest(loop, { trouble: { ...trouble, retryAt: null } }) : loop;
}
