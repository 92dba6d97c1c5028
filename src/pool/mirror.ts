// On a pool, the remote holds a loop, and each machine's folder for it is a copy that may be lost at any time.

import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { assertKnownFormat } from '../format.ts';
import { readDerived, writeJson } from '../home/files.ts';
import { readSnapshot, type Snapshot, writeSnapshot } from '../home/snapshot.ts';
import { branchOf } from '../loop/state/names.ts';
import { asUserError, branchCommit } from '../repo/checkout/checkout.ts';
import { isAncestor } from '../repo/commits.ts';
import { readFileAt } from '../repo/files.ts';
import { GitError, git, retryOnStaleLock } from '../repo/git/run.ts';
import { type BranchState, branchChange } from '../repo/history.ts';
import { type BranchSync, syncBranches } from '../repo/owner/branches.ts';
import { SNAPSHOT_FILE } from '../repo/records/state.ts';
import { DOCS, NOTES, readRef, repackIfNeeded, SHARED_BRANCH, setRef, TIP, UPLOADS } from '../repo/refs.ts';
import { fetchRefs, loopName, type Mirror, NotOnRemote, swapRefs, withTransferLock } from './transport.ts';
import { unpackUploads } from './uploads.ts';
import { applyNotes } from './worker-notes.ts';

/** By mirror: the fetch that is waiting for the lock. All callers share it until it starts. */
const waiting = new Map<string, Promise<void>>();

/** Brings the loop's folder up to what the remote holds now. */
export async function pull(repo: Mirror): Promise<void> {
  const next =
    waiting.get(repo.gitDir) ??
    withTransferLock(repo, async () => {
      waiting.delete(repo.gitDir);
      await retryOnStaleLock(() => fetchRefs(repo));
      await applyRefs(repo);
      await repackIfNeeded(repo);
    }).finally(() => waiting.get(repo.gitDir) === next && waiting.delete(repo.gitDir));
  waiting.set(repo.gitDir, next);
  await next;
}

/** Ref → commit, for all that the mirror has fetched or pushed. */
export async function mirroredRefs(repo: Mirror): Promise<Record<string, string>> {
  const format = '--format=%(refname) %(objectname)';
  const { text } = await git(repo, ['for-each-ref', format, 'refs/heads', SHARED_BRANCH]);
  return Object.fromEntries(text.split('\n').map((line) => line.split(' ')));
}

async function applyRefs(repo: Mirror): Promise<void> {
  const record = join(repo.gitDir, 'applied.json');
  const [refs, applied] = [await mirroredRefs(repo), await readDerived<Record<string, string>>(record)];
  if (!refs[NOTES]) throw new NotOnRemote(repo.loopId, repo.remote.key);
  const moved = Object.entries(refs).filter(([ref, commit]) => applied?.[ref] !== commit);
  for (const [ref, commit] of moved) {
    const sender = ref.startsWith(`${UPLOADS}/`) && ref.slice(UPLOADS.length + 1).replaceAll('/', '-');
    if (sender && sender !== repo.instance) await unpackUploads(repo, sender, applied?.[ref], commit);
    if (ref === NOTES) await applyNotes(repo, commit);
  }
  // The snapshot is written last. It is also rewritten while the owner's branches lag, since the cause may be gone.
  const docs = refs[DOCS];
  const isSettled = async () => (await readSnapshot(repo.loopId))?.status.lag === null;
  if (docs && (docs !== applied?.[DOCS] || !(await isSettled()))) await applySnapshot(repo, docs);
  if (moved.length > 0) await writeJson(record, refs);
}

async function applySnapshot(repo: Mirror, docs: string): Promise<void> {
  const snapshot: Snapshot | null = JSON.parse((await readFileAt(repo, docs, SNAPSHOT_FILE)) ?? 'null');
  if (snapshot?.status.id !== repo.loopId) return;
  assertKnownFormat(`Loop ${repo.loopId} on ${repo.remote.key}`, snapshot);
  const { status } = snapshot;
  const here = repo.ownerGitDir ? await followLocally(repo, status, docs) : null;
  const lag = status.lag ?? here?.lag ?? null;
  await writeSnapshot(repo.loopId, { ...snapshot, status: { ...status, lag } });
}

/** Where this clone's copy of the loop's branch was when it last matched the remote's. */
const FOLLOWED = 'refs/followed';

/** The local branch follows the remote's through a rewrite, unless the owner has changed it here. */
async function followLocally(repo: Mirror, { name, tip, rewriting }: Snapshot['status'], docs: string) {
  const [followed, pushed] = await Promise.all([readRef(repo, FOLLOWED), readRef(repo, SHARED_BRANCH)]);
  const local = await branchCommit(repo.ownerGitDir, branchOf(name));
  const isPushed = pushed !== null && pushed === local;
  // Until the workers have taken in a pushed rewrite, the tip still has what it removed.
  const rewrite = rewriting || (isPushed && pushed !== tip);
  const inTip = (commit: string | null) =>
    commit !== null && isAncestor(repo, commit, tip).catch(() => false);
  const isTakenIn = isPushed || (!(await inTip(followed)) && (await inTip(local)));
  const seenHead = (isTakenIn ? local : followed) ?? undefined;
  const state = seenHead && { seenHead, replacedTips: [seenHead] };
  const here = await syncBranches(repo, { name, tip, docs, rewrite, ...state }, 'pushed');
  const head = here.head ?? seenHead;
  if (head && head !== followed) await setRef(repo, FOLLOWED, head);
  return here;
}

/** Like `syncBranch`, for the loop's branch on the remote. */
export async function syncSharedBranch(repo: Mirror, tip: string, state: Omit<BranchState, 'tip'> = {}) {
  return withTransferLock(repo, async (): Promise<BranchSync> => {
    const from = await readRef(repo, SHARED_BRANCH);
    const change = from && (await branchChange(repo, from, { ...state, tip }));
    if (change) return change;
    if (from === tip) return { is: 'current' };
    try {
      await swapRefs(repo, [{ ref: SHARED_BRANCH, from, to: tip }]);
      return { is: 'current' };
    } catch (error) {
      if (error instanceof GitError) return { is: 'lagging', why: error.reason, head: from ?? undefined };
      throw error;
    }
  });
}

/** The head of the loop's branch on the remote. Throws if the owner has commits on it that they have not pushed. */
export async function sharedBranchHead(repo: Mirror, ownersHead: string | null): Promise<string | null> {
  await pull(repo);
  const [pushed, tip] = await Promise.all([readRef(repo, SHARED_BRANCH), readRef(repo, TIP)]);
  const followed = await readRef(repo, FOLLOWED);
  if (!ownersHead || ownersHead === pushed || ownersHead === followed) return pushed;
  if (followed && !(await isAncestor(repo, followed, ownersHead))) {
    const why = `You rewrote ${branchOf(loopName(repo))}, and the workers cannot see that.`;
    throw new UserError(`${why} Push it with --force-with-lease, and try again.`).orWithoutFlags(
      `${why} Force-push it, and try again.`,
    );
  }
  for (const seen of [pushed, tip]) if (seen && (await isAncestor(repo, ownersHead, seen))) return pushed;
  throw new UserError(
    `${branchOf(loopName(repo))} has commits of yours that the workers cannot see. Push that branch, and try again.`,
  );
}

/** For a command, which can go on with a loop that has been removed from the remote. */
export const pullUnlessGone = (repo: Mirror): Promise<void> =>
  pull(repo).catch((error) => {
    if (!(error instanceof NotOnRemote)) asUserError(`read ${repo.remote.key}`)(error);
  });
