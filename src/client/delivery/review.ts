// What the owner reads before accepting: what the engine established, and what it could not.
import { textsOf } from '../../loop/doc-set/text-refs.ts';
import type { Item, Loop } from '../../loop/schema/loop.ts';
import type { Kind, Violation } from '../../loop/schema/plan.ts';
import type { Read } from '../../loop/schema/texts.ts';
import type { ItemStatus } from '../../loop/status/status.ts';
import { readCommit } from '../../repo/commits.ts';
import { patchOf } from '../../repo/diff.ts';
import { readerOf } from '../../repo/records/texts.ts';
import { itemNamed, type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { openRecordedLoop } from '../monitoring/doc-set.ts';

export type ReviewedItem = {
  id: string;
  title: string;
  kind: Kind;
  /** Null for a study. */
  commit: string | null;
  /** The agent's own account, which nothing has checked. */
  summary: string;
  /** What the engine established. */
  proof: string;
  /** Why there is no proof, where there is none. */
  unproven: string | null;
  /** Test files that were there before, and that it changed or removed. */
  changedTests: string[];
  signoffsUsed: Pick<Violation, 'rule' | 'path'>[];
  flakes: string[];
};

export type Review = {
  status: LoopStatus;
  /** The items that are done. */
  items: ReviewedItem[];
  notDone: ItemStatus[];
  /** Problems that passes noticed but did not fix. */
  noticed: { item: string; text: string }[];
  /** Gates that are off, and tests that were red on the base and blocked nothing. */
  unchecked: { gate: string; tests: string[] | null }[];
  /** What later loops in this repository are offered, once this one is accepted. */
  facts: string[];
};

export async function reviewOf(loop: LoopRef): Promise<Review> {
  const { repo, recorded } = await openRecordedLoop(loop);
  const [status, read] = await Promise.all([loopStatus(loop), readerOf(repo, textsOf(recorded))]);
  const items = recorded.items.flatMap((item) => reviewed(item, read));
  const done = new Set(items.map(({ id }) => id));
  const { overrides, knownReds } = recorded.checks;
  const off = Object.keys(overrides).filter((gate) => overrides[gate] === null);
  return {
    status,
    items,
    notDone: status.items.filter(({ id }) => !done.has(id)),
    noticed: recorded.items.flatMap(({ id, latest: { note } }) =>
      note ? read(note).noticed.map((text) => ({ item: id, text })) : [],
    ),
    unchecked: [
      ...off.map((gate) => ({ gate, tests: null })),
      ...Object.entries(knownReds).map(([gate, tests]) => ({ gate, tests: read(tests) })),
    ],
    facts: factsOf(recorded, read),
  };
}

function reviewed({ id, title, kind, stage, latest }: Item, read: Read): ReviewedItem[] {
  if (stage.is !== 'done') return [];
  const proof = latest.proof ? read(latest.proof) : null;
  const item = {
    ...{ id, title, kind, commit: stage.commit },
    summary: latest.note ? read(latest.note).summary : '',
    proof: proof?.summary ?? 'the gates were green; its proof was lost when the loop was restored',
    unproven: proof?.unproven ?? null,
    changedTests: proof?.changedTests ?? [],
    signoffsUsed: (proof?.permissionsUsed ?? []).map(({ rule, path }) => ({ rule, path })),
    flakes: proof?.flakes ?? [],
  };
  return [item];
}

/** Only a study's summary counts as a fact. Other items are described by their commits. */
function factsOf({ charter, items }: Loop, read: Read): string[] {
  const learnt = items.flatMap(({ kind, stage, latest }) => {
    if (stage.is !== 'done' || !latest.note) return [];
    const { summary, facts } = read(latest.note);
    return kind === 'study' ? [summary, ...facts] : facts;
  });
  return [...new Set([...read(charter).facts, ...learnt])].filter(Boolean);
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
