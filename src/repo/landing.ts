// Building the commit that will be gated, and moving the loop's tip to it.
import { commitTree, isAncestor, mergeTrees, pickTrees, readCommit } from './commits.ts';
import { type GitOutput, git, nulFields, revision } from './git/run.ts';
import { readRef, swapLocalRef, TIP } from './refs.ts';
import type { Repository } from './repository.ts';

type Replay = { parent: string; commit: string; merge: boolean };

/** Replays `commit` on `parent`, or merges it into `parent`. The same input gives the same id. */
export async function buildCandidate(repo: Repository, { parent, commit, merge }: Replay) {
  const change = await readCommit(repo, commit);
  const fits = merge ? await isAncestor(repo, parent, commit) : change.parents.join() === parent;
  if (fits) return { is: 'built', commit } as const;

  const onto = await readCommit(repo, parent);
  const { tree, conflicts } = await (merge ? mergeTrees : pickTrees)(repo, parent, commit);
  if (conflicts.length > 0) return { is: 'conflict', files: conflicts, tree } as const;

  const date = Number.parseInt(onto.date, 10) > Number.parseInt(change.date, 10) ? onto.date : change.date;
  const shape = merge
    ? { parents: [parent, commit], message: `Merge ${commit.slice(0, 12)}: ${change.message.split('\n')[0]}` }
    : { parents: [parent], message: change.message, author: change.author };
  return { is: 'built', commit: await commitTree(repo, { tree, date, ...shape }) } as const;
}

/** Compare-and-swap to a commit that need not descend from the tip. Idempotent. */
export async function replaceTip(repo: Repository, from: string, to: string, swap = swapLocalRef) {
  if ((await readRef(repo, TIP)) !== to) await swap(repo, { ref: TIP, from, to });
}

/** Compare-and-swap. Idempotent, even if the tip has since moved further. */
export async function moveTip(repo: Repository, from: string, to: string, swap = swapLocalRef) {
  if (!(await isAncestor(repo, from, to))) throw new Error(`${to} does not descend from the tip ${from}.`);
  try {
    await swap(repo, { ref: TIP, from, to });
  } catch (error) {
    const tip = await readRef(repo, TIP);
    if (!tip || tip === from) throw error;
    if (!(await isAncestor(repo, to, tip))) {
      throw new Error(`The tip is at ${tip} and not at ${from}, so ${to} cannot land.`);
    }
  }
}

const trailer = (key: string) => `%(trailers:key=${key},valueonly,unfold,separator=%x20)`;

/** The commits in `range`, oldest first, with the loop and the item that each one's trailers name. */
export async function commitsWithTrailers(run: (args: string[]) => Promise<GitOutput>, range: string[]) {
  const format = `--format=%H%n%P%n${trailer('Handoff-Loop')}%n${trailer('Handoff-Item')}`;
  const { text } = await run(['log', '-z', '--reverse', '--no-show-signature', format, ...range, '--']);
  return nulFields(text).map((entry) => {
    const [commit = '', parents = '', loop = '', item = ''] = entry.split('\n');
    return { commit, parents: parents.split(' '), loop, item };
  });
}

/** The first-parent commits in `from..to`. */
export const landedBetween = (repo: Repository, from: string, to: string) =>
  commitsWithTrailers((args) => git(repo, args), ['--first-parent', `${revision(from)}..${revision(to)}`]);
