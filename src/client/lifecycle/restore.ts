import { UserError } from '../../errors.ts';
import { loopExists, storedEnvironment } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { readSnapshot } from '../../home/snapshot.ts';
import type { OnProgress } from '../../home/tools.ts';
import { withNothingUnderWay } from '../../loop/doc-set/reconcile.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { branchOf, docsBranchOf } from '../../loop/state/names.ts';
import { isFinished, movesByItself } from '../../loop/state/phases.ts';
import { followed, leavePullRequest } from '../../loop/state/pull-request.ts';
import { assertSupported, descendsFrom, formerHeads, requireCheckout } from '../../repo/checkout/checkout.ts';
import { isAncestor } from '../../repo/commits.ts';
import { importCommit } from '../../repo/copy.ts';
import { describeObjects } from '../../repo/git/objects.ts';
import { type LoopBranch, loopBranches, syncBranch } from '../../repo/owner/branches.ts';
import { adoptDocs } from '../../repo/records/doc-set.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { DOCS, readRef, setRef, TIP } from '../../repo/refs.ts';
import {
  createRepository,
  type Repository,
  replaceRepository,
  repositoryDamage,
} from '../../repo/repository.ts';
import { removeFolder } from '../../repo/workspace/folders.ts';
import { storeSettings } from '../../repo/workspace/siblings.ts';
import type { ServiceConnection } from '../../service/connection.ts';
import { isRunning, latestRun } from '../../service/workflow-state.ts';
import { commitsOf, recoverLoop } from '../../storage/recovery.ts';
import { didYouMean } from '../input/did-you-mean.ts';
import { adoptFromPool, type LoopRef, loopStatus, loopsHere } from '../loops.ts';
import { assertName, lockName, newLoopId } from '../names.ts';
import { launch } from './launch.ts';
import { preflight } from './preflight.ts';

/** Rebuilds a loop from its two branches, local or fetched, and from whatever this home still has of it. */
export async function restoreLoop(cwd: string, name: string, onProgress?: OnProgress): Promise<LoopRef> {
  assertName(name);
  const checkout = await requireCheckout(cwd);
  const { root, key } = checkout;
  using _lock = await lockName(name);
  await adoptFromPool(root, name);
  const known = (await loopsHere(root)).find((loop) => loop.name === name);
  const isOnPool = known && (await readSnapshot(known.id))?.status.remote;
  let damage = known && (await repositoryDamage(known.id));
  if (known && damage && isOnPool) {
    // Only this machine's copy is damaged, so the loop is left running.
    await removeFolder(loopPaths(known.id).root);
    await adoptFromPool(root, name);
    if (loopExists(known.id) && !(await loopStatus(known)).needsRestore) return known;
    damage = await repositoryDamage(known.id);
  }
  const last = known && (await loopStatus(known).catch(() => undefined));
  // A copy gets an id of its own, since the original may be in this very home.
  const loop = { id: known?.id ?? newLoopId(name), name, checkout: root };

  const { branches, ...found } = await headsOf(root, name);
  const seed = found.code ?? found.docs;
  if (!found.docs && (!known || damage)) throw noDocSet(name, branches);
  await assertSupported({ root, commit: checkout.commit ?? seed });
  const before = await storedEnvironment(loop.id).catch(() => ({}));
  // Refuse bad settings before the service starts. They are read again once the loop's grants are known.
  const { remote } = await preflight(root, { before });
  if (last && last.remote !== remote?.key && !last.needsRestore && !isFinished(last))
    throw new UserError(
      `Loop ${name} is not finished where it runs now. To move it, first run: handoff stop ${name}`,
    );

  async function prepare(connecting: Promise<ServiceConnection>) {
    if (known) await endLostRun(await connecting, known, Boolean(damage || !last || last.needsRestore));
    // The run that has just been ended may have moved the branches.
    const { code, docs } = damage ? await headsOf(root, name) : found;
    const repo = await (damage ? replaceRepository : createRepository)(loop.id, root, seed ?? '');
    // Anyone who can push can forge a doc set, so grants are taken only from this home's own record.
    const own = repo.remote ? null : await recordedLoop(repo).catch(() => null);
    const grants = own?.grants ?? {};
    if (docs) await adoptDocs(repo, docs);
    const recorded = await recordedLoop(repo);
    if (!recorded) throw noDocSet(name, branches);
    if (recorded.id !== loop.id) await assertOriginalAtRest(recorded.id);
    await gatherCommits(repo, recorded, code);
    const recovered = await recoverLoop(repo, withNothingUnderWay(recorded));
    await setRef(repo, TIP, recovered.tip);

    // A clone has only remote-tracking branches, but the loop looks for the owner's commits on a local one.
    const local = code ? await syncBranch(repo, branchOf(name), code) : null;
    await syncBranch(repo, docsBranchOf(name), (await readRef(repo, DOCS)) ?? '');
    const { settings, config, environment } = await preflight(root, { grants, before, onProgress });
    const [kept, recordedGrants] = [Object.values(grants).flat(), Object.values(recovered.grants).flat()];
    const dropped = recordedGrants.filter((name) => !kept.includes(name));
    if (dropped.length > 0) {
      onProgress?.(
        `Grants do not come with a branch. If the loop still needs these, add them to "sandbox" in handoff.yaml and resume: ${dropped.join(', ')}.`,
      );
    }
    const stored = await storeSettings(repo, settings, onProgress);
    // A branch that is behind because it is checked out, or is in other storage, has not been reset by the owner.
    const seenHere = local?.is === 'lagging' ? local.head : recovered.seenHead;
    const seenHead = recorded.config.remote === config.remote ? seenHere : undefined;
    const [granted, claimed] = [own, recovered].map((one) => one && followed(one));
    const mayFollow = !remote && granted?.url === claimed?.url && granted?.remote === claimed?.remote;
    const state = {
      ...(mayFollow ? recovered : leavePullRequest(recovered)),
      seenHead,
      grants,
      id: loop.id,
      name,
      settings: stored,
      config,
    };
    return { repo, environment, state };
  }
  await launch({ loop, key, prepare, remote, onProgress });
  return loop;
}

async function endLostRun(service: ServiceConnection, { id, name }: LoopRef, isLost: boolean): Promise<void> {
  if (!isRunning(await latestRun(service, id))) return;
  const running = `Loop ${name} is running, so there is nothing to restore. "handoff status ${name}" shows it.`;
  if (!isLost) throw new UserError(running);
  await service.client.workflow.getHandle(id).terminate('Its files are lost, and it is being restored');
}

/** A copy of a running loop would do all of its work a second time. */
async function assertOriginalAtRest(id: string): Promise<void> {
  const original = (await loopsHere(null)).find((loop) => loop.id === id);
  const status = original && (await loopStatus(original));
  if (!original || !status || status.needsRestore || !movesByItself(status)) return;
  throw new UserError(
    `Loop ${original.name} is running in ${original.checkout}. Stop it first: handoff stop ${id}`,
  );
}

async function headsOf(root: string, name: string) {
  const branches = await loopBranches(root);
  const own = branches.filter((branch) => branch.name === name);
  const [code, docs] = await Promise.all([newestOf(root, own, 'code'), newestOf(root, own, 'docs')]);
  return { branches, code, docs };
}

/** The first branch's commit, unless a later branch descends from it, as after fetching another machine's work. */
async function newestOf(root: string, branches: LoopBranch[], holds: LoopBranch['holds']) {
  let newest: string | null = null;
  // A remote may still have what the owner has reset off the local branch.
  const left = holds === 'code' ? await formerHeads(root, branchOf(branches[0]?.name ?? '')) : [];
  for (const { commit } of branches.filter((branch) => branch.holds === holds)) {
    if (newest === null || (!left.includes(commit) && (await descendsFrom(root, commit, newest))))
      newest = commit;
  }
  return newest;
}

/** Imports the loop's commits from the owner's repository, and fast-forwards the engine's tip to `code`. */
async function gatherCommits(repo: Repository, recorded: Loop, code: string | null): Promise<void> {
  if (code) await importCommit(repo, code);
  const named = commitsOf(recorded);
  const owners = await describeObjects({ gitDir: repo.ownerGitDir, hash: repo.hash }, named);
  const ours = await describeObjects(repo, named);
  for (const [index, commit] of named.entries()) {
    if (owners[index]?.kind === 'commit' && !ours[index]) await importCommit(repo, commit);
  }
  const tip = await readRef(repo, TIP);
  if (code && tip && (await isAncestor(repo, tip, code))) await setRef(repo, TIP, code);
}

function noDocSet(name: string, branches: LoopBranch[]): UserError {
  const others = branches.filter(({ holds }) => holds === 'docs').map((branch) => branch.name);
  const advice =
    didYouMean(name, others) ||
    ` If a remote has it, fetch it first: git fetch origin "refs/heads/handoff*:refs/remotes/origin/handoff*"`;
  return new UserError(`There is no branch ${docsBranchOf(name)} to restore loop ${name} from.${advice}`);
}
