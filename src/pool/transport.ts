// Fetching from and pushing to the git remote that a pool shares. There, a loop is its two branches and these refs:
//   refs/handoff/<id>/tip               the loop's tip
//   refs/handoff/<id>/notes             what the owner's machine knows, and workers need
//   refs/handoff/<id>/parcels/<mirror>  everything else that one machine has made: see uploads.ts

import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { waitForLock } from '../home/lock.ts';
import { withMutex } from '../home/mutex.ts';
import { branchOf, docsBranchOf, nameIn } from '../loop/state/names.ts';
import { FETCH_ONLY } from '../repo/git/run.ts';
import { DOCS, SHARED_BRANCH } from '../repo/refs.ts';
import type { Repository } from '../repo/repository.ts';
import { type Remote, type RemoteAccess, RemoteTimeout, remoteGit } from './remote.ts';

/** An engine repository that is a copy of what a remote holds. */
export type Mirror = Repository & { remote: Remote };

export const loopName = ({ loopId }: Mirror): string => nameIn(loopId) ?? loopId;

/** Most fetches finish in this time. A remote that is up answers within twice this time. */
const USUAL_MS = 5000;
/** To list refs by a pattern, git has the remote send all of them. */
const LISTING_MS = 60_000;

export class NotOnRemote extends UserError {
  constructor(loopId: string, remote: string) {
    super(`Loop ${loopId} is not on ${remote}. It has been removed there, or moved off the pool.`);
  }
}

/** The remote's name for a ref of the mirror. */
function remoteRef(repo: Mirror, ref: string): string {
  const name = loopName(repo);
  if (ref === SHARED_BRANCH) return `refs/heads/${branchOf(name)}`;
  if (ref === DOCS) return `refs/heads/${docsBranchOf(name)}`;
  return ref.replace('refs/heads/', `refs/handoff/${repo.loopId}/`);
}

/** Refspecs that also make a push update the mirror. They are patterns, because a fetch fails on a missing plain name. */
function tracking({ loopId }: Mirror): string[] {
  const name = nameIn(loopId);
  return [
    `+refs/handoff/${loopId}/*:refs/heads/*`,
    `+refs/heads/handoff-docs*/${name}:refs/heads/docs*`,
    `+refs/heads/handoff*/${name}:${SHARED_BRANCH}*`,
  ].flatMap((refspec) => ['-c', `remote.shared.fetch=${refspec}`]);
}

/** Serializes fetches and pushes. Otherwise a slow fetch could undo a ref that a push has just moved. */
export function withTransferLock<T>(repo: Mirror, work: () => Promise<T>): Promise<T> {
  return withMutex(`exchange ${repo.gitDir}`, async () => {
    using _lock = await waitForLock(join(repo.gitDir, 'exchange.lock'));
    return await work();
  });
}

/** A fetch gets the long timeout only after the remote has shown that it answers. */
export async function fetchRefs(repo: Mirror): Promise<void> {
  const fetch = [...tracking(repo), 'fetch', '--quiet', '--prune', ...FETCH_ONLY, 'shared'];
  await remoteGit(repo, fetch, USUAL_MS).catch(async (error) => {
    if (!(error instanceof RemoteTimeout)) throw error;
    await remoteGit(repo, ['ls-remote', '--heads', 'shared', 'handoff/*'], 2 * USUAL_MS);
    await remoteGit(repo, fetch);
  });
}

/** The head of one of the remote's own branches, with its history. Null if there is no such branch. */
export async function fetchBranch(repo: Mirror, branch: string): Promise<string | null> {
  const { text } = await remoteGit(repo, ['ls-remote', 'shared', `refs/heads/${branch}`]);
  const listed = text.split('\n').map((line) => line.split('\t'));
  const [commit] = listed.find(([, ref]) => ref === `refs/heads/${branch}`) ?? [];
  if (commit) await remoteGit(repo, ['fetch', '--quiet', ...FETCH_ONLY, 'shared', `refs/heads/${branch}`]);
  return commit ?? null;
}

/** `to` and `from` are null for a ref that is absent. With no `from`, the ref is moved from wherever it is. */
type Swap = { ref: string; to: string | null; from?: string | null | 'ancestor' };

/** Compare and swap, on the remote: all of the refs move, or none does. */
export async function swapRefs(repo: Mirror, swaps: Swap[]): Promise<void> {
  const leased = swaps.filter(({ from }) => from !== undefined && from !== 'ancestor');
  const leases = leased.map(({ ref, from }) => `--force-with-lease=${remoteRef(repo, ref)}:${from ?? ''}`);
  const refspecs = swaps.map(
    ({ ref, to, from }) => `${from === undefined && to ? '+' : ''}${to ?? ''}:${remoteRef(repo, ref)}`,
  );
  const how = ['--quiet', '--atomic', '--no-follow-tags', '--recurse-submodules=no', '--no-signed'];
  await remoteGit(repo, [...tracking(repo), 'push', ...how, ...leases, 'shared', ...refspecs]);
}

/** If the swap fails, the mirror is fetched, so that the caller can see where the ref is now. */
export function swapRefOnRemote(repo: Mirror, swap: Swap): Promise<void> {
  return withTransferLock(repo, () =>
    swapRefs(repo, [swap]).catch(async (error) => {
      await fetchRefs(repo);
      throw error;
    }),
  );
}

/** The loops on the remote whose ids match `pattern`, each with the hash function of its objects. */
export async function loopsOn(access: RemoteAccess, pattern: string) {
  const notes = `refs/handoff/${pattern}/notes`;
  const { text } = await remoteGit(access, ['ls-remote', 'shared', notes], LISTING_MS);
  const found = [...text.matchAll(/^(\w+)\trefs\/handoff\/(\w[\w.-]*)\/notes$/gm)];
  return found.map(
    ([, commit = '', id = '']) => ({ id, hash: commit.length === 40 ? 'sha1' : 'sha256' }) as const,
  );
}
