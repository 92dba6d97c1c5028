// Rewritten history: what the owner did to the loop's branch, and replaying commits onto the result.
import type { Rewrite } from '../loop/schema/loop.ts';
import type { BranchChange, Replayed } from '../loop/schema/outcomes.ts';
import { commitTree, isAncestor, pickTrees, readCommit, treeOf } from './commits.ts';
import { changedFiles, pathsOf } from './diff.ts';
import { git } from './git/run.ts';
import { buildCandidate, commitsWithTrailers } from './landing.ts';
import type { Repository } from './repository.ts';

const not = (commits: string[]) => commits.map((commit) => `^${commit}`);

/** The commits that `from` reaches and `without` do not, oldest first. Unknown commits in `without` are ignored. */
export function commitsIn(repo: Repository, from: string, without: string[], flags: string[] = []) {
  const run = (args: string[]) => git(repo, args, { input: `${[from, ...not(without)].join('\n')}\n` });
  return commitsWithTrailers(run, ['--topo-order', ...flags, '--ignore-missing', '--stdin']);
}

export type BranchState = { tip: string; seenHead?: string; replacedTips?: string[] };

/** What the owner has done to the loop's branch. Null if `head` holds nothing of theirs that the tip lacks. */
export async function branchChange(
  repo: Repository,
  head: string,
  { tip, seenHead = head, replacedTips = [] }: BranchState,
): Promise<BranchChange | null> {
  if (seenHead !== head && !(await isAncestor(repo, seenHead, head)))
    return { is: 'branch', head, without: [seenHead] };
  if (head === tip || (await isAncestor(repo, head, tip))) return null;
  const added = await commitsIn(repo, head, [tip, ...replacedTips]);
  if (added.length === 0) return null;
  // A merge of commits that were made on a replaced tip would bring its history back.
  const isOnTip = added.length === (await commitsIn(repo, head, [tip])).length;
  return isOnTip ? { is: 'ahead', head } : { is: 'outdated', head, without: replacedTips };
}

type Replay = { loop: string; source: string; onto: string; without: string[] };

/** Like `git rebase`. It stops at the first conflict, and gives the rest as `pending`. The same input gives the same ids. */
export async function replayCommits(repo: Repository, { loop, source, onto, without }: Replay) {
  const flags = ['--no-merges', '--cherry-pick', '--right-only'];
  const commits = await commitsIn(repo, `${onto}...${source}`, without, flags);
  // The owner has seen these items under other ids, so `onto` has as much of them as they want.
  const seen = (await Promise.all(without.map((head) => commitsIn(repo, head, [source])))).flat();
  const copies = new Map<string, string>();
  const pending: Replayed['pending'] = [];
  let [tip, conflicts]: [string, string[]] = [onto, []];
  for (const { commit, parents, item, loop: name } of commits) {
    if (name === loop && seen.some((other) => other.loop === loop && other.item === item)) continue;
    const built = pending.length === 0 && (await buildCandidate(repo, { parent: tip, commit, merge: false }));
    if (built && built.is === 'built') {
      const isEmpty = async (id: string, parent: string) =>
        (await treeOf(repo, id)) === (await treeOf(repo, parent));
      // A commit whose change `onto` already has is left out. One that never had a change stays.
      if (!(await isEmpty(built.commit, tip)) || (await isEmpty(commit, parents[0] || tip)))
        tip = built.commit;
      copies.set(commit, tip);
      continue;
    }
    if (built) conflicts = built.files;
    pending.push({ base: parents[0] || onto, commit, tree: await treeOf(repo, commit) });
  }
  return { tip, copies, pending, conflicts };
}

type Landed = { id: string; commit: string; isMerge: boolean };
type Rewriting = { name: string; tip: string; base: string; rewrite: Rewrite; landed: Landed[] };

/** Builds the tip that follows from a rewrite, and finds each landed item in it. */
export async function rewriteTip(repo: Repository, input: Rewriting): Promise<Replayed> {
  const { name, tip: old, rewrite } = input;
  const [source, onto] = rewrite.is === 'outdated' ? [rewrite.head, old] : [old, rewrite.head];
  const without = [...rewrite.without, ...(rewrite.is === 'branch' ? [input.base] : [])];
  const { tip, copies, pending } = await replayCommits(repo, { loop: name, source, onto, without });
  const [removed, added] = [await commitsIn(repo, old, [tip]), await commitsIn(repo, tip, [old])];
  const isRemoved = new Set(removed.map(({ commit }) => commit));
  const isPending = new Set(pending.map(({ commit }) => commit));

  // A squash leaves the trailers in the middle of its message, where git does not look for them.
  const named = new Map<string | undefined, string>();
  for (const { commit } of added) {
    const { message } = await readCommit(repo, commit);
    for (const [, loop, item] of message.matchAll(/^Handoff-Loop: (.+)\nHandoff-Item: (.+)$/gm))
      if (loop === name) named.set(item, commit);
  }
  const tree = await treeOf(repo, tip);
  const items: Replayed['items'] = [];
  for (const { id, commit, isMerge } of input.landed) {
    if (!isRemoved.has(commit) || (isPending.has(commit) && !isMerge)) continue;
    const found = copies.get(commit) ?? named.get(id);
    const now = found ?? (isMerge ? null : await findByContent(repo, commit, { old, tip }));
    items.push({ id, commit: now, byOwner: rewrite.is === 'branch' && !copies.has(commit) });
  }
  return { tip, items, pending, sameFiles: tree === (await treeOf(repo, old)) };
}

/** The commit that holds an item whose trailers are gone, as after a fixup. Null if its change is gone too. */
async function findByContent(repo: Repository, commit: string, { old, tip }: { old: string; tip: string }) {
  const change = await readCommit(repo, commit);
  const [parent = commit] = change.parents;
  const revert = await commitTree(repo, { ...change, tree: await treeOf(repo, parent), parents: [commit] });
  const tree = await treeOf(repo, tip);
  if (change.tree === (await treeOf(repo, parent))) return tree === (await treeOf(repo, old)) ? tip : null;
  const reverted = await pickTrees(repo, tip, revert);
  if (reverted.tree === tree && reverted.conflicts.length === 0) return null;
  const paths = pathsOf(await changedFiles(repo, parent, commit)).slice(0, 200);
  return (await git(repo, ['rev-list', '-1', tip, `^${old}`, '--', ...paths])).text || null;
}
