import { UserError } from '../errors.ts';
import type { LoopRef } from '../home/loop-files.ts';
import { passesOf } from '../home/loop-files.ts';
import { readSnapshot } from '../home/snapshot.ts';
import { loopFromDocs, type Reality, reconcile } from '../loop/doc-set/files.ts';
import { PASSES_LOGGED } from '../loop/items/lifecycle.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { updateTrail } from '../loop/state/items.ts';
import { branchOf } from '../loop/state/names.ts';
import { describeObjects } from '../repo/git/objects.ts';
import { git } from '../repo/git/run.ts';
import { landedBetween } from '../repo/landing.ts';
import { readDocs } from '../repo/records/doc-set.ts';
import { readRef, setRef, TIP } from '../repo/refs.ts';
import type { Repository } from '../repo/repository.ts';

/** The loop as it was last recorded, or null before the first record. */
export async function recordedLoop(repo: Repository): Promise<Loop | null> {
  const files = await readDocs(repo);
  return files && loopFromDocs(files);
}

/** The workflow must not be running. The engine's tip is taken for the code branch, and is set to the result's. */
export async function recoverLoop(repo: Repository, { id, name, checkout }: LoopRef): Promise<Loop | null> {
  const recorded = await recordedLoop(repo);
  if (!recorded) return null;
  const [head, snapshot, passes] = await Promise.all([readRef(repo, TIP), readSnapshot(id), passesOf(id)]);
  const missing = await missingCommits(repo, recorded);
  const tip = missing.has(recorded.tip) ? await lastKnownCommit(repo, recorded, head) : recorded.tip;
  const present = reconcile({ ...recorded, tip }, { missing, landed: [] });
  const loop = reconcile(present, { missing: new Set(), landed: await landedSince(repo, present, head) });
  await setRef(repo, TIP, loop.tip);

  const revision = (snapshot?.revision ?? 0) + 1;
  // A pass that started after the last record has a folder, which a new pass must not inherit.
  const pass = passes.reduce((last, begun) => Math.max(last, begun.pass), loop.counters.pass);
  return {
    ...withInterruptedWork(loop, passes),
    id,
    name,
    repository: loop.terms.remote ?? checkout,
    revision,
    counters: { ...loop.counters, pass },
    task: loop.task?.is === 'delivery' ? null : loop.task,
    lookAtBranch: loop.round ? null : revision,
  };
}

/** Every commit that the doc set names. */
export function commitsOf({ tip, base, items }: Loop): string[] {
  const ofItems = items.flatMap(({ stage, trail }) => [
    stage.is === 'done' ? stage.commit : null,
    trail.work?.commit,
  ]);
  return [...new Set([tip, base.commit, ...ofItems])].filter((commit) => typeof commit === 'string');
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

/** The unbroken run of this loop's own commits after its tip. Whatever follows comes in, gated, as the owner's. */
async function landedSince(repo: Repository, loop: Loop, head: string | null): Promise<Reality['landed']> {
  if (!head) return [];
  const open = new Set(loop.items.filter(({ stage }) => stage.is === 'open').map(({ id }) => id));
  const landed: Reality['landed'] = [];
  for (const { commit, parents, loop: name, item } of await landedBetween(repo, loop.tip, head)) {
    const follows = parents.join() === (landed.at(-1)?.commit ?? loop.tip);
    if (!follows || name !== loop.name || !open.delete(item)) break;
    landed.push({ item, commit });
  }
  return landed;
}

/** The next pass of an item goes on from the last checkpoint of one that was lost with the workflow, or was held. */
function withInterruptedWork(loop: Loop, passes: Awaited<ReturnType<typeof passesOf>>): Loop {
  const latest = new Map(passes.filter(({ role }) => role === 'work').map(({ item, pass }) => [item, pass]));
  const ended = loop.passLog.filter(({ outcome }) => outcome !== 'interrupted' && outcome !== 'setback');
  const loggedFrom =
    loop.passLog.length < PASSES_LOGGED ? 0 : Math.min(...loop.passLog.map(({ pass }) => pass));
  return loop.items.reduce((next, { id, stage }) => {
    const cutShort = latest.get(id) ?? -1;
    const isLost =
      stage.is === 'open' && cutShort >= loggedFrom && !ended.some(({ pass }) => pass === cutShort);
    return isLost ? updateTrail(next, id, { cutShort }) : next;
  }, loop);
}
