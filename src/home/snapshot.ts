import { readdirSync } from 'node:fs';
import type { Loop } from '../loop/schema/loop.ts';
import { movesByItself } from '../loop/state/phases.ts';
import type { Status } from '../loop/status/status.ts';
import { readDerived, unlessAbsent, writeJson } from './files.ts';
import { loopPaths, loopsFolder } from './paths.ts';

export type Snapshot = {
  version: number;
  revision: number;
  writtenAt: number;
  receipts: Loop['receipts'];
  /** `lag` says why the branches in the owner's repository are behind, if they are. */
  status: Status & { lag: string | null };
};

/** Null if it is missing or damaged. The next record, or command, makes it again. */
export async function readSnapshot(loopId: string): Promise<Snapshot | null> {
  const snapshot = await readDerived<Snapshot>(loopPaths(loopId).snapshot);
  return snapshot?.status?.items ? snapshot : null;
}

export const writeSnapshot = (loopId: string, snapshot: Snapshot) =>
  writeJson(loopPaths(loopId).snapshot, snapshot);

export async function loopIds(): Promise<string[]> {
  return unlessAbsent(() => readdirSync(loopsFolder())) ?? [];
}

export async function anyLoopBusy(): Promise<boolean> {
  const snapshots = await Promise.all((await loopIds()).map(readSnapshot));
  const local = snapshots.flatMap((snapshot) => snapshot?.status ?? []).filter(({ remote }) => !remote);
  return local.some(
    (status) => movesByItself(status) || status.notifications?.due || status.pullRequest?.isFollowed,
  );
}
