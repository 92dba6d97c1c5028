// Keeps the loop's two branches in the owner's repository in sync with the engine's repository.

import { existsSync } from 'node:fs';
import { withMutex } from '../../home/mutex.ts';
import type { BranchChange, Recorded } from '../../loop/schema/outcomes.ts';
import { branchOf, docsBranchOf } from '../../loop/state/names.ts';
import { asUserError, branchCommit } from '../checkout/checkout.ts';
import { exportLfsObjects } from '../clone/lfs.ts';
import { isAncestor } from '../commits.ts';
import { importCommit } from '../copy.ts';
import { FETCH, GitError, git, NO_HOOKS, ownerGit, retryOnStaleLock, revision } from '../git/run.ts';
import { type BranchState, branchChange } from '../history.ts';
import { readRef } from '../refs.ts';
import type { Repository } from '../repository.ts';

/** `head` is where a lagging branch stays. */
export type BranchSync = { is: 'current' } | { is: 'lagging'; why: string; head?: string } | BranchChange;

async function fetchIntoCheckout(repo: Repository, refspec: string) {
  if (repo.gitSettings.lfs) await exportLfsObjects(repo);
  return git({ gitDir: repo.ownerGitDir }, [...NO_HOOKS, ...FETCH, repo.gitDir, revision(refspec)]);
}

/**
 * Uses fetch, which refuses to move a branch that is checked out, rebasing or bisecting. It rewinds one only from a tip
 * that was replaced.
 */
export function syncBranch(
  repo: Repository,
  branch: string,
  tip: string,
  state: Omit<BranchState, 'tip'> = {},
): Promise<BranchSync> {
  const owner = { gitDir: repo.ownerGitDir, hash: repo.hash };
  const ref = `refs/heads/${branch}`;
  async function look() {
    const head = await readRef(owner, ref);
    if (head && head !== tip && head !== state.seenHead) await importCommit(repo, head);
    return { head, change: head && (await branchChange(repo, head, { ...state, tip })) };
  }
  return withMutex(`${owner.gitDir}/${ref}`, async () => {
    if (!existsSync(owner.gitDir))
      return { is: 'lagging', why: `${repo.checkout} has been moved or deleted` };
    // A fetch alone would undo the owner's reset, since that leaves a fast-forward.
    const before = state.seenHead || state.replacedTips ? await look() : null;
    if (before?.change) return before.change;
    if (before?.head === tip) return { is: 'current' };
    const rewinds = before?.head && state.replacedTips?.length && !(await isAncestor(repo, before.head, tip));
    try {
      await retryOnStaleLock(() => fetchIntoCheckout(repo, `${rewinds ? '+' : ''}${tip}:${ref}`));
      return { is: 'current' };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const { head, change } = await look();
      if (change) return change;
      if (head === tip) return { is: 'current' };
      return { is: 'lagging', why: whyNotMoved(repo, branch, error.reason), head: head ?? undefined };
    }
  });
}

function whyNotMoved({ ownerGitDir }: Repository, branch: string, reason: string): string {
  const worktree = /checked out at '(.+)'/.exec(reason)?.[1];
  if (worktree) return `${branch} is checked out in ${worktree}`;
  // Git's error omits this lock. It guards all of the owner's refs, so only the owner may delete it.
  const lock = `${ownerGitDir}/reftable/tables.list.lock`;
  return existsSync(lock) ? `the refs are locked; if no git is running, delete ${lock}` : reason;
}

type Heads = BranchState & { name: string; docs: string; rewrite?: unknown };

/** Returns why the branches lag, if they do, and what the owner has done to the loop's. */
export async function syncBranches(repo: Repository, heads: Heads, awaited?: 'pushed') {
  const { name, tip, docs } = heads;
  const [ofDocs, ofCode] = await Promise.all([
    syncBranch(repo, docsBranchOf(name), docs),
    heads.rewrite ? REPLAYING : syncBranch(repo, branchOf(name), tip, heads),
  ]);
  const { lag, ...found } = branchLag(heads, ofCode, awaited);
  const lags = [
    lag,
    ofDocs.is === 'lagging' && ofDocs.why,
    ofDocs.is === 'ahead' &&
      `${docsBranchOf(name)} has commits that Handoff did not write; delete that branch`,
  ];
  return { lag: lags.filter(Boolean).join('; ') || null, ...found };
}

/** The loop's branch is left alone while its tip is being replaced. */
export const REPLAYING: BranchSync = { is: 'lagging', why: 'the rewritten history is being taken in' };

export function branchLag(
  { name, tip }: { name: string; tip: string },
  code: BranchSync,
  awaited: 'merged' | 'pushed' = 'merged',
): Omit<Recorded, 'docs'> & { lag: string | null } {
  if (code.is === 'current') return { lag: null, head: tip };
  if (code.is === 'lagging') return { lag: code.why, head: code.head };
  const what = code.is === 'branch' ? 'was rewritten, and that is' : 'has commits of yours that are';
  return { lag: `${branchOf(name)} ${what} not ${awaited} yet`, change: code };
}

/** Copies a commit into the owner's repository without updating any ref. */
export async function exportCommit(repo: Repository, commit: string): Promise<void> {
  await fetchIntoCheckout(repo, commit).catch(asUserError(`copy the loop's commits to ${repo.checkout}`));
}

/** Git refuses to delete a branch that is checked out. */
export async function removeBranches(checkoutRoot: string, branches: string[]): Promise<void> {
  for (const branch of branches) {
    if (!(await branchCommit(checkoutRoot, branch))) continue;
    await ownerGit(checkoutRoot, ['branch', '--quiet', '--delete', '--force', '--', branch]).catch(
      asUserError(`delete the branch ${branch}. If it is checked out, switch to another and try again`),
    );
  }
}

export type LoopBranch = { name: string; holds: 'code' | 'docs'; remote: string | null; commit: string };

const LINE = /^(\w+) refs\/(?:heads|remotes\/(.+?))\/handoff(-docs)?\/(.+)$/;

/** Every loop's branches in the owner's repository: the local ones, and then those fetched from remotes. */
export async function loopBranches(checkout: string): Promise<LoopBranch[]> {
  const patterns = ['refs/heads', 'refs/remotes/*'].flatMap((at) => [
    `${at}/handoff/**`,
    `${at}/handoff-docs/**`,
  ]);
  const listed = ownerGit(checkout, ['for-each-ref', '--format=%(objectname) %(refname)', ...patterns]);
  return (await listed.catch(asUserError(`read ${checkout}`))).text.split('\n').flatMap((line) => {
    const [, commit, remote = null, docs, name] = LINE.exec(line) ?? [];
    return commit && name ? [{ name, holds: docs ? 'docs' : 'code', remote, commit }] : [];
  });
}
