// `handoff accept`. The base branch only ever moves forward, and only to a commit that has passed the gates.

import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { waitForLock } from '../../home/lock.ts';
import { allGates } from '../../loop/state/checks.ts';
import { isUnfinished, wasDelivered } from '../../loop/state/phases.ts';
import { worktreeOf } from '../../repo/checkout/checkout.ts';
import { assertNoOverwrite } from '../../repo/checkout/update.ts';
import { commitTree, isAncestor, mergeTrees, treeOf } from '../../repo/commits.ts';
import { replayCommits } from '../../repo/history.ts';
import { fastForward } from '../../repo/owner/accept.ts';
import { exportCommit } from '../../repo/owner/branches.ts';
import { signCommits } from '../../repo/owner/signing.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { listed } from '../../text.ts';
import type { LoopRef, LoopStatus } from '../loops.ts';
import { type Review, reviewOf } from '../review/review.ts';
import { send, type WaitOptions, waitFor } from '../workflow/send.ts';
import { removedFromBase } from './base-rewrites.ts';
import { saveFacts } from './facts.ts';
import { assertFullyGreen, failureAt } from './gates.ts';
import {
  baseOf,
  checkLoopBranch,
  headOf,
  mergeOf,
  ownersChange,
  type SyncOptions,
  sendRewrite,
  takesCommits,
} from './owner-commits.ts';
import { assertFollowable, followPullRequest, openPullRequest } from './pull-request.ts';

type AcceptOptions = SyncOptions & {
  /** Takes what has landed so far, and leaves the loop as it is. */
  partial?: boolean;
  /** The commit that the owner reviewed. Whatever landed after it is left out. */
  tip?: string | undefined;
  /** Pushes the loop's branch and opens a pull request. The base branch stays where it is. */
  pr?: boolean;
  /** With `pr`: the loop then follows the pull request, for at most so many rounds of work. */
  follow?: { maxRounds: number } | undefined;
  /** Called with what would be accepted, before anything in the owner's repository changes. */
  confirm?: (review: Review) => Promise<boolean>;
};

type Merge =
  /** `gated`: the base had moved, and the merged result passed the gates. */
  | { is: 'merged'; branch: string; commit: string; gated: boolean }
  /** The base branch had all of it already. */
  | { is: 'contained'; branch: string }
  /** Nothing was changed and no model was called. `syncLoop` has a pass resolve it. */
  | NeedsSync;
type NeedsSync = {
  is: 'needsSync';
  branch: string;
  cause: 'conflict' | 'gate';
  detail: string;
  rewritten?: true;
};

type PullRequest = { is: 'pullRequest'; url: string; remote: string };
/** `isStale`: the commit that was reviewed is not one of the loop's. */
type Declined = { is: 'declined'; isStale?: true };
export type Acceptance = { status: LoopStatus } & (Merge | PullRequest | Declined);

const MAX_TRIES = 3;

export async function acceptLoop(loop: LoopRef, options: AcceptOptions = {}): Promise<Acceptance> {
  const { partial = false, pr = false, follow, confirm, onProgress } = options;
  const repo = await openRepository(loop.id);
  // A second accept would take this one's half-written files for a failed one's, and roll them back.
  using _lock = await waitForLock(join(repo.gitDir, 'accept.lock'));
  await waitForOwnerCommits(loop, repo, options);
  const review = await reviewOf(loop, options.tip);
  if (!review.status.tip.startsWith(options.tip ?? ''))
    return { is: 'declined', isStale: true, status: review.status };
  assertAcceptable(review.status, partial || (options.tip !== undefined && review.later.length > 0));
  if (follow) assertFollowable(review, options.tip);
  if (!pr) await baseOf(repo, review.status);
  if (confirm && !(await confirm(review))) return { is: 'declined', status: review.status };

  const prepared = await prepareTip(loop, review.status, options);
  if (prepared.is === 'needsSync') return { ...prepared, status: review.status };
  const { tip, head, status, gated } = prepared;
  if (pr) {
    if (!gated) await assertFullyGreen(loop, { ...status, tip }, options);
    const current = status === review.status ? review : await reviewOf(loop, tip);
    const opened = await openPullRequest(repo, { ...current, status: { ...status, tip } }, onProgress);
    await saveFacts(repo.ownerGitDir, review.facts, review.withdrawnFacts);
    const now = follow ? await followPullRequest(loop, { ...opened, ...follow, head: tip }) : status;
    return { is: 'pullRequest', status: now, ...opened };
  }

  const merge = await mergeIntoBase(loop, { ...status, tip }, head, { ...options, isTipGated: gated });
  if (merge.is === 'needsSync') return { ...merge, status };
  if (merge.is === 'merged') merge.gated ||= gated;
  await saveFacts(repo.ownerGitDir, review.facts, review.withdrawnFacts);
  if (status.phase !== 'delivered') return { ...merge, status };
  return { ...merge, status: await send(loop, { is: 'accept', commit: tip }, onProgress) };
}

/**
 * Replays the reviewed tip if the base was rewritten, and signs it if the owner signs commits. The loop then goes on
 * from the result, so that a later accept doubles nothing.
 */
async function prepareTip(loop: LoopRef, status: LoopStatus, options: SyncOptions) {
  const repo = await openRepository(loop.id);
  const branch = status.base.branch ?? '';
  const head = branch ? await headOf(repo, branch) : null;
  const without = head && (await removedFromBase(repo, status, head, options.removed));
  let { tip } = status;
  let gated = false;
  if (head && without) {
    options.onProgress?.(`${branch} was rewritten, so the loop's own commits are replayed onto it`);
    const replayed = await replayCommits(repo, { loop: status.name, source: tip, onto: head, without });
    tip = replayed.tip;
    gated = tip !== head && hasGates(status);
    const refusal =
      replayed.pending.length > 0
        ? conflictIn(branch, replayed.conflicts)
        : gated && (await gate(loop, status, tip, options));
    if (refusal) return { ...refusal, rewritten: true as const };
  }
  tip = await signCommits(repo, tip, [head ?? status.base.commit, ...onGitHub(status)]);
  if (tip === status.tip) return { is: 'ready', tip, head, status, gated } as const;
  const base = head && without ? head : undefined;
  const now = await sendRewrite(loop, { is: 'accept', head: tip, without: [status.tip], base }, options);
  return { is: 'ready', tip, head, status: now, gated } as const;
}

/** Signed copies of these would need a forced push, and would double the base's commits. */
const onGitHub = ({ merges, pullRequest }: LoopStatus): string[] => [
  ...merges.flatMap(({ from, commit }) => (from === 'remoteBase' || from === 'remoteBranch' ? [commit] : [])),
  ...(pullRequest?.state === 'open' ? [pullRequest.head] : []),
];

const hasGates = ({ checks }: LoopStatus) => Object.keys(allGates(checks)).length > 0;

const conflictIn = (branch: string, files: string[]): NeedsSync => ({
  is: 'needsSync',
  branch,
  cause: 'conflict',
  detail: listed(files),
});

/** Null if the gates pass on `commit`. */
async function gate(
  loop: LoopRef,
  status: LoopStatus,
  commit: string,
  options: WaitOptions,
): Promise<NeedsSync | null> {
  const detail = await failureAt(loop, status, commit, options);
  return detail === null
    ? null
    : { is: 'needsSync', branch: status.base.branch ?? '', cause: 'gate', detail };
}

function assertAcceptable({ name, phase, tip, base }: LoopStatus, partial: boolean): void {
  if (wasDelivered({ phase })) return;
  if (tip === base.commit) throw new UserError(`Nothing has landed in loop ${name} yet.`);
  if (partial) return;
  const why = `Loop ${name} is not delivered: its phase is ${phase}.`;
  throw new UserError(`${why} To take what has landed so far, add --partial.`).orWithoutFlags(why);
}

/** Waits while the owner's commits on the loop's branch are gated. It does not wait for a pass. */
async function waitForOwnerCommits(loop: LoopRef, repo: Repository, options: AcceptOptions): Promise<void> {
  const checked = await checkLoopBranch(loop, options);
  const commit = (await ownersChange(repo, checked))?.head;
  // A rewritten tip is gated as a merge too.
  const gating = ({ merges }: LoopStatus) =>
    merges.filter(isUnfinished).findLast(({ from }) => from === 'branch');
  if (commit || gating(checked)) options.onProgress?.(`Taking in your commits on ${checked.branch}`);
  const taken = async (status: LoopStatus) => {
    const merge = gating(status);
    const isTaken = async () =>
      !commit || mergeOf(status, commit)?.state === 'dropped' || isAncestor(repo, commit, status.tip);
    if (!merge && (await isTaken())) {
      // The final delivery check needs neither a model nor the owner, so wait for it.
      const closing =
        status.phase === 'running' && ['delivery', 'fullGates'].includes(status.task ?? 'delivery');
      return closing && !status.items.some(isUnfinished) && !options.partial ? undefined : status;
    }
    const moving = takesCommits(status) && status.waiting === null;
    if (moving && merge?.state === 'working' && merge.passes === 0) return undefined;
    const advice = moving
      ? `They conflict or fail a gate, so a pass is fixing them: "handoff watch ${loop.name}". Then accept again.`
      : `The loop must run to take them in: "handoff status ${loop.name}" says how.`;
    throw new UserError(`${status.branch} has commits of yours that have not passed the gates. ${advice}`);
  };
  await waitFor(loop, taken, options.signal);
}

async function mergeIntoBase(
  loop: LoopRef,
  status: LoopStatus,
  seen: string | null,
  options: WaitOptions & { isTipGated: boolean },
): Promise<Merge> {
  const repo = await openRepository(loop.id);
  const { tip, base } = status;
  let last = seen;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const { branch, head } = await baseOf(repo, status);
    if (await isAncestor(repo, tip, head)) return { is: 'contained', branch };
    // The owner may have rewritten the base while the gates ran.
    if (last && !(await isAncestor(repo, last, head))) break;
    last = head;
    const moved = !(await isAncestor(repo, head, tip));
    let commit = tip;
    if (moved) {
      const { tree, conflicts } = await mergeTrees(repo, head, tip);
      if (conflicts.length > 0) return conflictIn(branch, conflicts);
      // The base already has the same files, as after a squash merge.
      if (tree === (await treeOf(repo, head))) return { is: 'contained', branch };
      const message = `Merge branch '${status.branch}'`;
      commit = await signCommits(repo, await commitTree(repo, { tree, parents: [head, tip], message }), [
        head,
        tip,
      ]);
    }
    await exportCommit(repo, commit);
    const worktree = await worktreeOf(repo.ownerGitDir, branch);
    // Say so before the gates run, and not after.
    if (moved && worktree) await assertNoOverwrite({ worktree, from: head, to: commit });
    const gated = moved && hasGates(status);
    if (gated) {
      options.onProgress?.(`${branch} has moved, so the gates run on the merged result`);
      const refusal = await gate(loop, status, commit, options);
      if (refusal) return refusal;
    } else if (!options.isTipGated) await assertFullyGreen(loop, status, options);
    if ((await headOf(repo, branch)) !== head) continue;
    await fastForward(repo.ownerGitDir, branch, commit);
    return { is: 'merged', branch, commit, gated };
  }
  throw new UserError(`${base.branch} kept moving while the gates ran, so it was not changed. Try again.`);
}
