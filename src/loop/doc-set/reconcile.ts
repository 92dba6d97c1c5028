// Brings a recorded state into line with what git holds, which may be ahead of the doc set or behind it.

import { markLanded } from '../items/lifecycle.ts';
import { unverified } from '../items/merge-queue.ts';
import type { Item, Loop } from '../schema/loop.ts';
import { afterNewTip } from '../state/full-runs.ts';
import { enqueue, isUnderWay, openItem, updateItem, updateLatest } from '../state/items.ts';
import { PASSES_LOGGED } from '../state/limits.ts';

/** `missing` are commits that the state names and that are gone: unlanded work, or landings that the branch never got. */
export function withoutCommits(loop: Loop, missing: Set<string>): Loop {
  return loop.items.reduce((next, { id, stage, latest }) => {
    if (stage.is === 'done' && missing.has(stage.commit ?? '')) return openItem(next, id);
    if (!missing.has(latest.work?.commit ?? '')) return next;
    const reopened = stage.is === 'parked' ? next : openItem(next, id);
    return updateItem(reopened, id, () => ({ latest: { ...latest, work: undefined } }));
  }, loop);
}

/** `landed` are the loop's own commits after the recorded tip, oldest first. What is still queued is verified again. */
export function withLandings(loop: Loop, landed: { item: string; commit: string }[]): Loop {
  const next = landed.reduce((sofar, { item, commit }) => markLanded(sofar, item, commit), loop);
  return { ...next, mergeQueue: next.mergeQueue.map(unverified) };
}

/** The owner's own commits, which get a pass only if they conflict. */
const isPlainMerge = ({ origin, passes }: Item) => origin.is === 'merge' && passes === 0;

/**
 * For `restore`, which may run on another machine or with another agent. Journals and a search's snapshots may be gone
 * there, and a doc set from a branch is no proof that queued work was inspected. So each such item gets a new pass.
 */
export function withNothingUnderWay(loop: Loop): Loop {
  const reopened = loop.items.filter(isUnderWay).reduce((next, { id }) => openItem(next, id), loop);
  const items = reopened.items.map((item) => ({
    ...item,
    history: { ...item.history, search: undefined, fallback: undefined },
  }));
  return requeueMerges(afterNewTip({ ...reopened, items, requests: [] }, false));
}

export function requeueMerges(loop: Loop): Loop {
  return loop.items.reduce(
    (next, item) =>
      isPlainMerge(item) && item.stage.is === 'open' && item.latest.work
        ? enqueue(next, item.id, item.latest.work)
        : next,
    loop,
  );
}

/** An open item's next pass goes on from the last checkpoint of a pass that never ended. `begun` is in order. */
export function withInterruptedWork(
  loop: Loop,
  begun: { pass: number; role: string; item: string | null }[],
): Loop {
  const latest = new Map(begun.filter(({ role }) => role === 'work').map(({ item, pass }) => [item, pass]));
  const loggedFrom =
    loop.passLog.length < PASSES_LOGGED ? 0 : Math.min(...loop.passLog.map(({ pass }) => pass));
  return loop.items.reduce((next, { id, stage }) => {
    const pass = latest.get(id) ?? -1;
    const isLost = stage.is === 'open' && pass >= loggedFrom && !hasEnded(loop, pass);
    return isLost ? updateLatest(next, id, { interruptedPass: pass }) : next;
  }, loop);
}

export const hasEnded = ({ passLog }: Loop, pass: number): boolean =>
  passLog.some(
    (record) => record.pass === pass && record.outcome !== 'interrupted' && record.outcome !== 'setback',
  );
