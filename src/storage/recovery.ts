// Rebuilds a loop's state when no workflow holds it: from the doc set, the tip, and the journals of its passes.
import { UserError } from '../errors.ts';
import { passesOf } from '../home/loop-files.ts';
import { readSnapshot } from '../home/snapshot.ts';
import { withInterruptedWork, withLandings, withoutCommits } from '../loop/doc-set/reconcile.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { closeItem, isClosed, itemOf } from '../loop/state/items.ts';
import { branchOf } from '../loop/state/names.ts';
import { roundOf } from '../loop/state/phases.ts';
import { awaitBranchCheck } from '../loop/state/waits.ts';
import { formerHeads } from '../repo/checkout/checkout.ts';
import { describeObjects } from '../repo/git/objects.ts';
import { git } from '../repo/git/run.ts';
import { landedBetween } from '../repo/landing.ts';
import { readRef, TIP } from '../repo/refs.ts';
import type { Repository } from '../repo/repository.ts';

/** More than a run can advance between two records. So a late record from the old run is older, and is refused. */
const REVISION_GAP = 1_000_000;

/** The caller must then move the engine's tip to the result's, which may be behind it. */
export async function recoverLoop(repo: Repository, recorded: Loop): Promise<Loop> {
  const { loopId } = repo;
  const [head, passes] = await Promise.all([readRef(repo, TIP), passesOf(loopId)]);
  const snapshot = await readSnapshot(loopId);
  const missing = await missingCommits(repo, recorded);
  const tip = missing.has(recorded.tip) ? await lastKnownCommit(repo, recorded, head) : recorded.tip;
  const present = withoutCommits({ ...recorded, tip }, missing);
  const landed = withLandings(present, await landedSince(repo, present, head));
  // The branch had the recorded tip, and now has other commits in its place. So the owner rewrote it, and a clone that
  // lacks the old commits must not do their items again.
  const wasRewritten = recorded.seenHead === recorded.tip && tip !== recorded.tip && head !== tip;
  const loop = withKnownCommits(
    wasRewritten ? await withRewrittenItems(repo, recorded, landed, head) : landed,
    missing,
  );

  // A pass that started after the last record has a folder, which a new pass must not inherit.
  const pass = passes.reduce((last, begun) => Math.max(last, begun.pass), loop.counters.pass);
  const wasDelivering = loop.phase.is === 'running' && loop.phase.task?.is === 'delivery';
  const recovered: Loop = {
    ...withInterruptedWork(loop, passes),
    revision: Math.max(loop.revision, snapshot?.revision ?? 0) + REVISION_GAP,
    phase: wasDelivering ? { is: 'running', task: null } : loop.phase,
    seenHead: loop.seenHead ?? (await tipIfSeen(repo, loop)),
    counters: { ...loop.counters, pass },
    // The time since the last record is not counted as work.
    clock: { ...loop.clock, workingSince: null },
  };
  return roundOf(loop) ? recovered : awaitBranchCheck(recovered);
}

/** Format 1 did not record where the loop's branch was, so its reflog says whether it ever had the tip. */
async function tipIfSeen({ ownerGitDir, remote }: Repository, { name, tip }: Loop) {
  return !remote && (await formerHeads(ownerGitDir, branchOf(name))).includes(tip) ? tip : undefined;
}

function withKnownCommits(loop: Loop, missing: Set<string>): Loop {
  const { seenHead = '', rewrite } = loop;
  return {
    ...loop,
    seenHead: missing.has(seenHead) ? undefined : loop.seenHead,
    rewrite: missing.has(rewrite?.head ?? '') ? undefined : rewrite,
  };
}

/** Items that were done stay done if `head` still names them, and are dropped otherwise. */
async function withRewrittenItems(repo: Repository, recorded: Loop, loop: Loop, head: string | null) {
  const commits = await landedBetween(repo, loop.tip, head ?? loop.tip);
  return recorded.items.reduce((next, { id, stage }) => {
    if (stage.is !== 'done' || isClosed(itemOf(next, id))) return next;
    const commit = commits.find(({ loop: name, item }) => name === loop.name && item === id)?.commit;
    return closeItem(
      next,
      id,
      commit ? { is: 'done', commit, rewritten: true } : { is: 'dropped', removed: true },
    );
  }, loop);
}

/** Every commit that the doc set names. */
export function commitsOf({ tip, base, items, seenHead, rewrite }: Loop): string[] {
  const ofItems = items.flatMap(({ stage, latest }) => [
    stage.is === 'done' ? stage.commit : null,
    latest.work?.commit,
  ]);
  return [...new Set([tip, base.commit, seenHead, rewrite?.head, ...ofItems])].filter(
    (commit) => typeof commit === 'string',
  );
}

async function missingCommits(repo: Repository, loop: Loop): Promise<Set<string>> {
  const named = commitsOf(loop);
  const found = await describeObjects(repo, named);
  return new Set(named.filter((_, index) => found[index]?.kind !== 'commit'));
}

async function lastKnownCommit(repo: Repository, loop: Loop, head: string | null): Promise<string> {
  const known = new Set(commitsOf(loop));
  const history = head ? (await git(repo, ['rev-list', '--first-parent', head, '--'])).text.split('\n') : [];
  const commit = history.find((id) => known.has(id));
  if (commit) return commit;
  throw new UserError(
    `The loop started from commit ${loop.base.commit.slice(0, 12)}, which is not in the history of ` +
      `${branchOf(loop.name)} here. Fetch that branch with all of its history, and try again.`,
  );
}

/** The unbroken run of this loop's own commits after its tip. Any commit after those is gated like one of the owner's. */
async function landedSince(repo: Repository, loop: Loop, head: string | null) {
  if (!head) return [];
  const open = loop.items.filter((item) => !isClosed(item) && item.stage.is !== 'parked');
  const unfinished = new Set(open.map(({ id }) => id));
  const landed: { item: string; commit: string }[] = [];
  for (const { commit, parents, loop: name, item } of await landedBetween(repo, loop.tip, head)) {
    const follows = parents.join() === (landed.at(-1)?.commit ?? loop.tip);
    if (!follows || name !== loop.name || !unfinished.delete(item)) break;
    landed.push({ item, commit });
  }
  return landed;
}
