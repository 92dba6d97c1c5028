// Finds the commits that the owner has taken off the base branch, and that a merge of the loop would bring back.
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import type { Status } from '../../loop/status/status.ts';
import { formerHeads } from '../../repo/checkout/checkout.ts';
import { isAncestor, readCommit } from '../../repo/commits.ts';
import { commitsIn, replayCommits } from '../../repo/history.ts';
import type { Repository } from '../../repo/repository.ts';
import { bullets, firstOf } from '../../text.ts';

/** The owner's answer, where it is unclear whether they meant a commit to leave the loop too. */
export const Removed = z.enum(['keep', 'drop']);
export type Removed = z.infer<typeof Removed>;

/**
 * The commits that a replay onto `head` must leave out, each with its history. Null if the loop can be merged as it is.
 * Throws a question if the intent is unclear and `answer` does not settle it.
 */
export async function removedFromBase(repo: Repository, status: Status, head: string, answer?: Removed) {
  const { name, tip, base, merges, items } = status;
  const known = [base.commit, ...merges.flatMap(({ from, commit }) => (from === 'base' ? [commit] : []))];
  const former = await formerHeads(repo.ownerGitDir, base.branch ?? '');
  const [incoming, sinceKnown, fresh, onBase] = await Promise.all([
    commitsIn(repo, tip, [head]),
    commitsIn(repo, tip, [head, ...known]),
    commitsIn(repo, tip, [head, ...known, ...former]),
    commitsIn(repo, head, [tip]),
  ]);
  const isLoops = ({ loop }: { loop: string }) => loop === name;

  // Only the reflog says that these were on the base: accepted work, or commits that the owner took to the loop's branch.
  const doubtful = except(sinceKnown, fresh).filter(({ parents }) => parents.length === 1);
  const isIncoming = new Set(incoming.map(({ commit }) => commit));
  const isUndone = !onBase.some(isLoops) && items.every(({ commit }) => !commit || isIncoming.has(commit));
  // After a plain reset of a whole accept, there is nothing else that accepting again could mean.
  const isRedo = isUndone && fresh.length === 0 && (await isAncestor(repo, head, tip));
  const unclear = isUndone ? doubtful : doubtful.filter((commit) => !isLoops(commit));
  if (unclear.length > 0 && !answer && !isRedo) throw await question(repo, status, unclear);

  const keeps = answer ? answer === 'keep' : isRedo;
  const removed = except(incoming, keeps ? sinceKnown : fresh);
  const parents = new Set(removed.flatMap((commit) => commit.parents));
  if (removed.length > 0) return removed.flatMap(({ commit }) => (parents.has(commit) ? [] : [commit]));

  // The base has copies of the loop's commits, as after a cherry-pick or a rebase merge. A merge would double them.
  const copied = new Set(onBase.filter(isLoops).map(({ item }) => item));
  if (!incoming.some((commit) => isLoops(commit) && copied.has(commit.item))) return null;
  const { pending } = await replayCommits(repo, { loop: name, source: tip, onto: head, without: [] });
  return pending.length === 0 ? [] : null;
}

function except<Commit extends { commit: string }>(commits: Commit[], others: Commit[]): Commit[] {
  const ids = new Set(others.map(({ commit }) => commit));
  return commits.filter(({ commit }) => !ids.has(commit));
}

export class UnclearRewrite extends UserError {
  readonly question: string;

  constructor(question: string) {
    super(`${question} Run this again with "--removed keep" or "--removed drop". Nothing was changed.`);
    this.question = question;
    this.withoutFlags = `${question} Nothing was changed. Accept again, and you are asked which it is.`;
  }
}

async function question(repo: Repository, { base, branch }: Status, commits: { commit: string }[]) {
  const described = async ({ commit }: { commit: string }) =>
    `${commit.slice(0, 12)} ${(await readCommit(repo, commit)).message.split('\n')[0]}`;
  const lines = firstOf(await Promise.all(commits.map(described)), 20);
  return new UnclearRewrite(
    `You took these commits off ${base.branch}, but ${branch} still has them:\n${bullets(lines)}\nShould the loop keep them?`,
  );
}
