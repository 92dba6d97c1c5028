// The owner's own commits, on the base branch and on the loop's, that the loop's tip lacks.

import { UserError } from '../../errors.ts';
import type { Rewrite } from '../../loop/schema/loop.ts';
import { branchOf, nameIn } from '../../loop/state/names.ts';
import { isFinished } from '../../loop/state/phases.ts';
import type { Status } from '../../loop/status/status.ts';
import { branchCommit } from '../../repo/checkout/checkout.ts';
import { isAncestor } from '../../repo/commits.ts';
import { importCommit } from '../../repo/copy.ts';
import { branchChange } from '../../repo/history.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { storageOf } from '../../storage/open.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { send, type WaitOptions, waitFor } from '../workflow/send.ts';
import { type Removed, removedFromBase } from './base-rewrites.ts';

/** The head of one of the owner's branches, copied into the engine's repository. */
export async function headOf(repo: Repository, branch: string): Promise<string | null> {
  const commit = await branchCommit(repo.ownerGitDir, branch);
  if (commit) await importCommit(repo, commit);
  const isLoopBranch = branch === branchOf(nameIn(repo.loopId) ?? '');
  return isLoopBranch ? (await storageOf(repo)).branchHead(commit) : commit;
}

/** What the owner has done to the loop's branch, beyond what the loop has taken in. */
export async function ownersChange(repo: Repository, status: Status) {
  const head = await headOf(repo, status.branch);
  return head ? branchChange(repo, head, status) : null;
}

/** Resolves once the loop has its new tip. That may yet have to pass the gates. */
export async function sendRewrite(loop: LoopRef, rewrite: Rewrite, { onProgress, signal }: WaitOptions) {
  await send(loop, { is: 'rewrite', rewrite }, onProgress);
  return waitFor(loop, (status) => (isRewriting(status) ? undefined : status), signal);
}

function isRewriting({ name, rewriting, modelHold }: LoopStatus): boolean {
  if (rewriting && modelHold?.includes('replay step'))
    throw new UserError(`Loop ${name} could not take in the rewritten history. ${modelHold}`);
  return rewriting === true;
}

/** The head of `branch`, if `tip` lacks it. */
export async function unmergedHead(repo: Repository, branch: string | null, tip: string) {
  const head = branch === null ? null : await headOf(repo, branch);
  return head && !(await isAncestor(repo, head, tip)) ? head : null;
}

export async function baseOf(repo: Repository, { name, base, branch }: Status) {
  const byHand = `Its work is on ${branch}, which "git merge" can take.`;
  if (base.branch === null) {
    throw new UserError(`Loop ${name} started from a detached HEAD, so it has no base branch. ${byHand}`);
  }
  const head = await headOf(repo, base.branch);
  if (!head) throw new UserError(`Loop ${name} started from ${base.branch}, which is gone. ${byHand}`);
  return { branch: base.branch, head };
}

/** Whether the loop currently merges the owner's commits from its branch. */
export const takesCommits = (status: LoopStatus): boolean => status.armed && !isFinished(status);

/** Makes an idle loop notice changes to its branch. Starts the service only if the branch has changed. */
export async function checkLoopBranch(loop: LoopRef, { onProgress, signal }: WaitOptions = {}) {
  const status = await loopStatus(loop);
  if (status.needsRestore || !status.armed) return status;
  const repo = await openRepository(loop.id);
  if (isFinished(status)) {
    const change = await ownersChange(repo, status);
    return change && change.is !== 'ahead' ? sendRewrite(loop, change, { onProgress, signal }) : status;
  }
  if ((await headOf(repo, status.branch)) === status.tip && !status.lag) return status;
  await send(loop, { is: 'look' }, onProgress);
  const noticed = async (now: LoopStatus) => {
    if (isRewriting(now)) return undefined;
    const change = takesCommits(now) && (await ownersChange(repo, now));
    if (!change || (change.is === 'ahead' && mergeOf(now, change.head))) return now;
    // The owner may have committed again since the loop checked.
    await send(loop, { is: 'look' });
    return undefined;
  };
  return waitFor(loop, noticed, signal);
}

export const mergeOf = ({ merges }: Status, commit: string) =>
  merges.findLast((merge) => merge.commit === commit && !merge.removed);

/** Replays the loop onto its base branch, if the owner has rewritten that. Null if they have not. */
export async function followRewrittenBase(loop: LoopRef, status: Status, head: string, options: SyncOptions) {
  const without = await removedFromBase(await openRepository(loop.id), status, head, options.removed);
  if (!without) return null;
  options.onProgress?.(`${status.base.branch} was rewritten, so the loop's own commits are replayed onto it`);
  return sendRewrite(loop, { is: 'base', head, without, base: head }, options);
}

export type SyncOptions = WaitOptions & { removed?: Removed };

/**
 * Queues the base branch's new commits as an item, and does not wait for it to land. `item` is null if the loop has
 * them all. A merge that is clean and green costs no pass.
 */
export async function syncLoop(loop: LoopRef, options: SyncOptions = {}) {
  const before = await checkLoopBranch(loop, options);
  const repo = await openRepository(loop.id);
  const { head } = await baseOf(repo, before);
  const replayed = takesCommits(before) && (await followRewrittenBase(loop, before, head, options));
  if (replayed) return { status: replayed, item: null, replayed: true };
  if (await isAncestor(repo, head, before.tip)) return { status: before, item: null };
  const status = await send(loop, { is: 'sync', commit: head }, options.onProgress);
  return { status, item: status.merges.findLast(({ commit }) => commit === head)?.id ?? null };
}
