import { readLastCheckpoint } from '../../agents/journal/journal.ts';
import { passPath } from '../../home/loop-files.ts';
import type { ItemInput } from '../../loop/jobs/inputs.ts';
import { passFolder } from '../../loop/state/names.ts';
import { permits } from '../../loop/state/permissions.ts';
import { commitFiles, commitTree, mergeTrees, overlay, pickTrees, readCommit } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { readFileAt } from '../../repo/files.ts';
import { getText } from '../../repo/records/texts.ts';
import type { Pass } from '../runtime/pass.ts';
import { readReviewerTests } from '../runtime/read-inputs.ts';

type StartingPoint = {
  /** The loop's commit on which the item's change is made. */
  base: string;
  /** What the workspace is given: `base` with the work so far. */
  commit: string;
  /** The tree before this pass did anything. */
  tree: string;
  notices: string[];
};

const IDLED =
  'The last pass asked for more and changed nothing. If this one does so too, it counts as a failure.';

const KEEP_REMOVED = 'Do not bring back anything that the other side removed.';

const SEARCHING =
  'This is one of several tries from the same files, and it holds nothing of the others. Take a way that they did not.';

const MUST_PASS = 'Make it pass, and keep it as it is. If it is wrong, ask the owner, who can drop it.';

/** The item's earlier work merged onto the current tip, or the last checkpoint of a pass that was interrupted. */
export async function startingPoint(pass: Pass, input: ItemInput): Promise<StartingPoint> {
  const start = await withReviewerTests(pass, input, await keptWorkOnTip(pass, input));
  const checkpoint = pass.journal.lastCheckpoint();
  if (checkpoint === null) return start;
  const [base = input.tip] = (await readCommit(pass.repo, checkpoint)).parents;
  return { ...start, base, commit: checkpoint };
}

/** Puts in each test that a reviewer handed in, and takes out those that the owner has dropped. */
async function withReviewerTests({ repo }: Pass, { item }: ItemInput, start: StartingPoint) {
  const tests = await readReviewerTests(repo, item);
  if (tests.length === 0) return start;
  const files: { path: string; text: string | null }[] = [];
  const notices = [...start.notices];
  for (const { path, text, dropped } of new Map(tests.map((test) => [test.path, test])).values()) {
    const present = await readFileAt(repo, start.commit, path);
    if (dropped ? present === text : present === null) files.push({ path, text: dropped ? null : text });
    notices.push(
      dropped
        ? `The owner dropped the reviewer's test ${path}.`
        : `${path} is the reviewer's test. ${MUST_PASS}`,
    );
  }
  const commit = await commitFiles(repo, start.commit, files, "With the reviewer's tests");
  return { ...start, commit, tree: (await readCommit(repo, commit)).tree, notices };
}

async function keptWorkOnTip({ repo }: Pass, { item, tip, loop }: ItemInput): Promise<StartingPoint> {
  const { work, interruptedPass, rejected, idled } = item.latest;
  const notices = [...(idled ? [IDLED] : []), ...(item.history.search ? [SEARCHING] : [])];
  const stopped = interruptedPass && passPath(loop, passFolder(interruptedPass, 'work', item.id));
  const kept = (stopped && (await readLastCheckpoint(stopped))) || work?.commit;
  const onTip = await readCommit(repo, tip);
  if (!kept) return { base: tip, commit: tip, tree: onTip.tree, notices };

  const { tree, conflicts } = await (item.origin.is === 'merge' ? mergeTrees : pickTrees)(repo, tip, kept);
  let commit = await commitTree(repo, { tree, parents: [tip], message: `Work so far on ${item.id}` });
  if (stopped) notices.push('The last pass was cut short, and the item may have changed since.');
  const marked = conflicts.join(', ');
  if (marked)
    notices.push(
      `Other changes have landed, and conflict with it. Resolve the markers in: ${marked}`,
      KEEP_REMOVED,
    );
  if (rejected) {
    // The owner may have allowed some of them, with --only.
    const allowed = { permissions: item.permissions, approved: [] };
    const violations = (await getText(repo, rejected)).filter((one) => !permits(allowed, one));
    const refused = new Set(violations.map(({ path }) => path));
    const changes = await changedFiles(repo, tip, commit);
    const paths = pathsOf(changes.filter(({ path, oldPath }) => refused.has(path) || refused.has(oldPath)));
    commit = await overlay(repo, { onto: commit, from: tip, paths });
    const undone = [...refused].join(', ');
    notices.push(`The owner did not allow the changes to these files, so they were undone: ${undone}`);
  }
  return { base: tip, commit, tree: (await readCommit(repo, commit)).tree, notices };
}
