import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { UserError } from '../../errors.ts';
import { loopExists, readIdentity } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { branchOf, docsBranchOf } from '../../loop/state/names.ts';
import { branchCommit, worktreeOf } from '../../repo/checkout/checkout.ts';
import { repositoryRoot } from '../../repo/checkout/root.ts';
import { ownerGit } from '../../repo/git/run.ts';
import { commitsWithTrailers } from '../../repo/landing.ts';
import { removeBranches } from '../../repo/owner/branches.ts';
import { removeFolder } from '../../repo/workspace/folders.ts';
import { nullIfGone, signalLoop } from '../../service/connection.ts';
import { openStorage } from '../../storage/open.ts';
import { type LoopRef, loopStatus } from '../loops.ts';
import { lockName } from '../names.ts';
import { dropSchedules } from '../schedule/schedules.ts';
import { lockTimetable } from '../schedule/timetable.ts';
import { connectFor } from '../workflow/execution.ts';

/** Long enough for passes to hear that they are cancelled, and to end their programs. */
const GRACE_MS = 20_000;

/**
 * Ends the loop, and deletes its schedules, workspaces, state and both branches. Safe to repeat. With `force`, commits that
 * the owner made on the loop's branch go too.
 */
export async function removeLoop(loop: LoopRef, { force = false }: { force?: boolean } = {}): Promise<void> {
  using _timetable = await lockTimetable(loop.id);
  using _lock = await lockName(loop.name);
  const paths = loopPaths(loop.id);
  // Once the loop is gone, branches of that name are no longer its own.
  if (loopExists(loop.id)) {
    const branches = [branchOf(loop.name), docsBranchOf(loop.name)];
    const checkout = await survivingCheckout(loop);
    if (checkout) await assertNotCheckedOut(checkout, branches);
    if (checkout && !force) await assertNoOwnCommits(checkout, loop);
    const storage = await openStorage(loop.id).catch(() => null);
    if (!force) await storage?.assertRemovable();
    if (!(await storage?.hasMoved())) {
      await dropSchedules(loop.id);
      await endWorkflow(loop);
    }
    await storage?.remove();
    if (checkout) await removeBranches(checkout, branches);
    await rm(paths.launched, { force: true });
    await rm(paths.snapshot, { force: true });
  }
  await rm(paths.environment, { force: true });
  await removeFolder(paths.root);
}

/** The worktree in which the loop was started may be gone while its repository is not. */
async function survivingCheckout(loop: LoopRef): Promise<string | null> {
  const key = (await readIdentity(loop.id))?.key;
  if (repositoryRoot(loop.checkout)?.key === key) return loop.checkout;
  return key && existsSync(key) ? key : null;
}

async function assertNotCheckedOut(checkout: string, branches: string[]): Promise<void> {
  for (const branch of branches) {
    const worktree = await worktreeOf(checkout, branch);
    const advice = 'Switch to another branch there, and try again.';
    if (worktree) throw new UserError(`${branch} is checked out in ${worktree}. ${advice}`);
  }
}

async function assertNoOwnCommits(checkout: string, loop: LoopRef): Promise<void> {
  const branch = branchOf(loop.name);
  if (!(await branchCommit(checkout, branch))) return;
  const elsewhere = [`--exclude=${branch}`, '--branches', '--tags', '--remotes'];
  const range = [`refs/heads/${branch}`, '--not', ...elsewhere];
  const commits = await commitsWithTrailers((args) => ownerGit(checkout, args), range);
  const { items, merges } = await loopStatus(loop);
  const landed = new Map(items.map(({ id, commit, rewritten }) => [id, rewritten ? undefined : commit]));
  // The engine's merge commits have no trailer. If no merge was needed, the item's commit is the owner's own.
  const enginesMerges = commits.filter(({ commit }) =>
    merges.some((merge) => landed.get(merge.id) === commit && merge.commit !== commit),
  );
  const isLoops = ({ commit, item }: (typeof commits)[number]) =>
    // An item's commit that the owner has amended is theirs. The branch shows a landing just before the status does.
    landed.get(item) === commit ||
    landed.get(item) === null ||
    enginesMerges.some((merge) => merge.commit === commit) ||
    // A pass's fix for a merge, which was then merged with what had landed meanwhile.
    enginesMerges.some((merge) => merge.commit === landed.get(item) && merge.parents.includes(commit));
  const own = commits.filter((commit) => !isLoops(commit));
  if (own.length === 0) return;
  throw new UserError(
    `${branch} has ${own.length === 1 ? 'a commit' : `${own.length} commits`} of your own that no other branch has. ` +
      `To keep them: git branch ${loop.name}-kept ${branch}. To delete them too, add --force.`,
  );
}

/** A stop lets the passes end first, so that nothing writes to the loop's folder or branches afterwards. */
async function endWorkflow(loop: LoopRef): Promise<void> {
  await using service = await connectFor(loop.id);
  const { client } = service;
  const handle = client.workflow.getHandle(loop.id);
  if (!(await signalLoop(client, loop.id, { is: 'stop' }))) return;
  await client
    .withAbortSignal(AbortSignal.timeout(GRACE_MS), () => handle.result())
    .catch(() => handle.terminate('The loop was removed').catch(nullIfGone));
}
