// The runs of set-up and the gates: whose each was, and how it ended. Logs are stored by tree, and one item's tree is
// the next one's old code, on which that one's new tests are meant to fail.
import { readFile } from 'node:fs/promises';
import { plain } from '../../home/plain-text.ts';
import { grouped } from '../../lists.ts';
import type { Status } from '../../loop/status/status.ts';
import { openRepository } from '../../repo/repository.ts';
import { gatedCommits, gateLogs, parseLog } from '../../verify/workbench/logs.ts';
import { itemNamed } from '../loops.ts';

type GateRun = {
  gate: string;
  /** Null for the loop as a whole. */
  item: string | null;
  attempt: number | null;
  /** The items ahead of it in the merge queue, whose changes were in the tree too. */
  ranWith: string[];
  /** The tree did not have the item's change. */
  onOldCode: boolean;
  /** The attempt is the one that landed. */
  landed: boolean;
  at: number;
  path: string;
};

export type GateLog = { is: 'gate'; at: string } & Omit<GateRun, 'at' | 'path'> & ReturnType<typeof parseLog>;

const LATEST_RUNS = 20;

/** An item's latest runs, newest first. */
export async function itemGates(status: Status, item: string): Promise<GateLog[]> {
  const runs = await gateRuns(status, itemNamed(status.items, item, status).id);
  return (await Promise.all(runs.slice(0, LATEST_RUNS).map(readGateRun))).flat();
}

/** Empty if the log has been pruned. */
export async function readGateRun({ at, path, ...run }: GateRun): Promise<GateLog[]> {
  const log = await readFile(path, 'utf8').then(parseLog, () => null);
  return log ? [{ is: 'gate', ...run, at: new Date(at).toISOString(), ...log, text: plain(log.text) }] : [];
}

/** Newest first. With `wanted`, only the runs on that item's change. */
export async function gateRuns(
  { id, base, items, checks }: Status,
  wanted: string | undefined,
): Promise<GateRun[]> {
  const onBase = { item: null, commit: base.commit, attempt: null, ahead: [] };
  const gated = [onBase, ...gatedCommits(id)].filter(({ item }) => !wanted || item === wanted);
  const byCommit = grouped(gated, ({ commit }) => commit);
  const logs = grouped(await gateLogs(await openRepository(id), ...byCommit.keys()), ({ commit }) => commit);
  const lastAttempts = new Map(
    items.flatMap((item) => (item.state === 'done' ? [[item.id, item.attempts + 1]] : [])),
  );

  const runs = new Map<string, GateRun>();
  const owned = new Set<string>();
  for (const [commit, [{ item, attempt, ahead }]] of byCommit) {
    const onTree = logs.get(commit) ?? [];
    const own = onTree.filter(({ ranFor = item }) => (ranFor || null) === item);
    // A tree is gated once, so another job's run may have stood in for the item's.
    const standsIn = (gate: string) =>
      item !== null && Object.hasOwn(checks.gates, gate) && !own.some((log) => log.gate === gate);
    for (const log of onTree) {
      const { gate, at, path, ranFor } = log;
      const isOwn = own.includes(log) || standsIn(gate);
      // Commits with the same tree share their logs, and the first that owns one keeps it.
      if (owned.has(path) || (wanted && !isOwn)) continue;
      if (isOwn) owned.add(path);
      const landed = item !== null && lastAttempts.get(item) === attempt;
      const whose = isOwn
        ? { item, attempt, ranWith: ahead, onOldCode: false, landed }
        : { item: ranFor || null, attempt: null, ranWith: [], onOldCode: Boolean(ranFor), landed: false };
      runs.set(path, { gate, at, path, ...whose });
    }
  }
  return [...runs.values()].sort((a, b) => b.at - a.at);
}
