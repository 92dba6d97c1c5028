// Keeps the loop's two branches in the owner's repository in sync with the engine's repository.
import { existsSync } from 'node:fs';
import { withMutex } from '../home/mutex.ts';
import { branchOf, docsBranchOf } from '../loop/state/names.ts';
import { asUserError, branchCommit } from './checkout/checkout.ts';
import { exportLfsObjects } from './clone/lfs.ts';
import { isAncestor } from './commits.ts';
import { configArgs, GitError, git, NO_HOOKS, ownerGit, retryOnStaleLock, revision } from './git/run.ts';
import { readRef } from './refs.ts';
import { importCommit, type Repository } from './repository.ts';

export type BranchSync = { is: 'current' } | { is: 'lagging'; why: string } | { is: 'ahead'; commit: string };

/** Flags that stop a fetch from doing more than fetch. */
export const FETCH_ONLY = [
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--no-auto-maintenance',
];

/** A fetch that updates only the given refspec, and flushes it to disk. */
export const FETCH = [
  ...configArgs(['protocol.file.allow=always', 'protocol.version=2']),
  ...configArgs(['core.fsync=objects,reference', 'core.fsyncMethod=batch']),
  // A reftable has one lock for all refs, so wait for other writers instead of failing.
  ...configArgs(['reftable.lockTimeout=2000']),
  ...['fetch', ...FETCH_ONLY, '--no-prune', '--no-write-commit-graph'],
];

async function fetchIntoCheckout(repo: Repository, refspec: string) {
  if (repo.gitSettings.lfs) await exportLfsObjects(repo);
  return git({ gitDir: repo.ownerGitDir }, [...NO_HOOKS, ...FETCH, repo.gitDir, revision(refspec)]);
}

/** Uses fetch, which refuses to rewind a branch or to move one that is checked out, rebasing or bisecting. */
export function syncBranch(repo: Repository, branch: string, commit: string): Promise<BranchSync> {
  const owner = { gitDir: repo.ownerGitDir, hash: repo.hash };
  const ref = `refs/heads/${branch}`;
  return withMutex(`${owner.gitDir}/${ref}`, async () => {
    if (!existsSync(owner.gitDir))
      return { is: 'lagging', why: `${repo.checkout} has been moved or deleted` };
    try {
      await retryOnStaleLock(() => fetchIntoCheckout(repo, `${commit}:${ref}`));
      return { is: 'current' };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const theirs = await readRef(owner, ref);
      if (theirs === commit) return { is: 'current' };
      if (theirs) {
        await importCommit(repo, theirs);
        if (!(await isAncestor(repo, theirs, commit))) return { is: 'ahead', commit: theirs };
      }
      return { is: 'lagging', why: whyNotMoved(repo, branch, error.reason) };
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

type Heads = { name: string; tip: string; docs: string };

/** Returns why the branches lag, if they do, and any commit of the owner's that the tip lacks. */
export async function syncBranches(repo: Repository, { name, tip, docs }: Heads, awaited?: 'pushed') {
  const [ofDocs, ofCode] = await Promise.all([
    syncBranch(repo, docsBranchOf(name), docs),
    syncBranch(repo, branchOf(name), tip),
  ]);
  const { lag, ownerCommit } = branchLag(name, ofCode, awaited);
  const lags = [
    lag,
    ofDocs.is === 'lagging' && ofDocs.why,
    ofDocs.is === 'ahead' &&
      `${docsBranchOf(name)} has commits that Handoff did not write; delete that branch`,
  ];
  return { lag: lags.filter(Boolean).join('; ') || null, ownerCommit };
}

export function branchLag(name: string, code: BranchSync, awaited: 'merged' | 'pushed' = 'merged') {
  return code.is === 'ahead'
    ? { lag: `${branchOf(name)} has commits of yours that are not ${awaited} yet`, ownerCommit: code.commit }
    : { lag: code.is === 'lagging' ? code.why : null, ownerCommit: null };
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
