// What the owner reads before accepting: what the engine established, and what it could not.

import { textsOf } from '../../loop/doc-set/text-refs.ts';
import type { Item, Loop } from '../../loop/schema/loop.ts';
import type { Read } from '../../loop/schema/texts.ts';
import { checksOf } from '../../loop/state/checks.ts';
import { factsOf } from '../../loop/state/facts.ts';
import { currentRuns, fullRunsOf } from '../../loop/state/full-runs.ts';
import { readCommit } from '../../repo/commits.ts';
import { patchOf } from '../../repo/diff.ts';
import { commitsIn } from '../../repo/history.ts';
import { readerOf } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { itemNamed, type LoopRef, loopStatus } from '../loops.ts';
import { openRecordedLoop } from '../workflow/send.ts';

export type Review = Awaited<ReturnType<typeof reviewOf>>;
export type ReviewedItem = Review['items'][number];

export async function reviewOf(loop: LoopRef) {
  const { repo, recorded } = await openRecordedLoop(loop);
  const [status, read] = await Promise.all([loopStatus(loop), readerOf(repo, textsOf(recorded))]);
  const fullRunAt = await fullRunFinder(repo, recorded);
  const items = recorded.items.flatMap((item) =>
    item.stage.is === 'done'
      ? [{ ...reviewed(item, item.stage.commit, read), fullGates: fullRunAt(item.stage.commit) }]
      : [],
  );
  const done = new Set(items.map(({ id }) => id));
  const { overrides, knownReds } = recorded.checks;
  const off = Object.keys(overrides).filter((gate) => overrides[gate] === null);
  return {
    status,
    /** The items that are done. */
    items,
    notDone: status.items.filter(({ id }) => !done.has(id)),
    /** Problems that passes noticed but did not fix. */
    noticed: [
      ...(read(recorded.charter).noticed ?? []).map((text) => ({ item: 'discovery', text })),
      ...recorded.items.flatMap(({ id, latest: { note } }) =>
        note ? read(note).noticed.map((text) => ({ item: id, text })) : [],
      ),
    ],
    /** Gates that are off, and tests that were red on the base and blocked nothing. */
    unchecked: [
      ...off.map((gate) => ({ gate, tests: null })),
      ...Object.entries(knownReds).map(([gate, tests]) => ({ gate, tests: read(tests) })),
    ],
    /** The latest runs of the full gates, oldest first. `red` is the gate that failed. */
    fullRuns: fullRunsOf(recorded).ended.map(({ commands, flakes, ...run }) => ({
      ...run,
      flakes: flakes ? read(flakes) : [],
    })),
    /** What later loops in this repository are offered, once this one is accepted, and what they no longer are. */
    ...factsOf(recorded, read),
  };
}

/** For a commit: the full gates' run on it, and the first commit from it on at which they passed. Null if there are none. */
async function fullRunFinder(repo: Repository, loop: Loop) {
  const gates = Object.keys(checksOf(loop).fullGates ?? {});
  if (gates.length === 0) return () => null;
  const commits = (await commitsIn(repo, loop.tip, [loop.base.commit], ['--first-parent'])).map(
    ({ commit }) => commit,
  );
  const runs = new Map(currentRuns(loop).map((run) => [run.commit, run]));
  return (commit: string | null) => {
    if (commit === null) return null;
    const later = commits.slice(Math.max(0, commits.indexOf(commit)));
    const passedAt = later.find((one) => runs.get(one)?.red === null) ?? null;
    return { gates, ran: runs.has(commit), red: runs.get(commit)?.red ?? null, passedAt };
  };
}

/** `commit` is null for a study. */
function reviewed({ id, title, kind, latest }: Item, commit: string | null, read: Read) {
  const proof = latest.proof ? read(latest.proof) : null;
  return {
    ...{ id, title, kind, commit },
    /** The agent's own account, which nothing has checked. */
    summary: latest.note ? read(latest.note).summary : '',
    /** What the engine established. */
    proof: proof?.summary ?? 'its proof was lost when the loop was restored',
    /** Why there is no proof, where there is none. */
    unproven: proof?.unproven ?? null,
    /** A benchmark's ratio, with its spread. */
    speedup: proof?.speedup,
    /** How many mutants the tests killed, and the others. One with an `excuse` is harmless by the reviewer's word. */
    mutants: proof?.mutants ? { killed: proof.mutants.killed, survivors: proof.mutants.survivors } : null,
    /** Test files that were there before, and that it changed or removed. */
    changedTests: proof?.changedTests ?? [],
    signoffsUsed: (proof?.permissionsUsed ?? []).map(({ rule, path }) => ({ rule, path })),
    /** The gates that ran on its commit before it landed. Null if that was not recorded. */
    gates: proof?.gates ?? null,
    flakes: proof?.flakes ?? [],
    suppressions: proof?.suppressions ?? [],
    rewrites: proof?.rewrites ?? [],
  };
}

/** The item's commit as a unified diff, or its work so far if it has not landed. Empty where there is neither. */
export async function itemDiff(loop: LoopRef, item: string): Promise<string> {
  const { repo, recorded } = await openRecordedLoop(loop);
  const { stage, latest, origin } = itemNamed(recorded.items, item, loop);
  const commit = stage.is === 'done' ? stage.commit : latest.work?.commit;
  if (!commit) return '';
  // A fast-forwarded merge spans all of the owner's commits, so diff from the previous tip.
  const isOwners = origin.is === 'merge' && origin.commit === commit;
  const [parent = commit] = isOwners ? [origin.onto] : (await readCommit(repo, commit)).parents;
  return patchOf(repo, parent, commit);
}
