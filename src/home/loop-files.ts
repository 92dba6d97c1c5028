// The small files in a loop's folder: identity, environment, timetable and pass folders.
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { FORMAT } from '../format.ts';
import type { Timetable } from '../loop/state/timetable.ts';
import { readJson, writeJson } from './files.ts';
import { loopPaths } from './paths.ts';

export type LoopRef = { id: string; name: string; checkout: string };

/** Which repository a loop belongs to, and its name there. */
export type Identity = LoopRef & {
  version: number;
  /** The same for all worktrees of the owner's repository. */
  key: string;
  /** The embedded database in which the workflow was last started. Null with another Temporal server. */
  database: string | null;
  /** The workflow has failed or been terminated. */
  lost?: boolean;
  createdAt: number;
  /** The id of the loop whose schedule started this one. */
  recursFrom?: string;
};

export const readIdentity = (loopId: string) => readJson<Identity>(loopPaths(loopId).identity);

/** False while a loop is being created or removed, or if a command was killed doing that. */
export const loopExists = (loopId: string): boolean => existsSync(loopPaths(loopId).snapshot);

/** The owner's PATH and keys. */
export type Environment = Record<string, string>;

export async function storedEnvironment(loopId: string): Promise<Environment> {
  return (await readJson<{ variables: Environment }>(loopPaths(loopId).environment))?.variables ?? {};
}

export const storeEnvironment = (loopId: string, variables: Environment): Promise<void> =>
  writeJson(loopPaths(loopId).environment, { version: FORMAT, variables });

/** The timetable is a file, so that it outlives Temporal's database and `status` can show it. */
export const hasTimetable = (loopId: string): boolean => existsSync(loopPaths(loopId).timetable);

export async function readTimetable(loopId: string): Promise<Timetable> {
  return (await readJson<{ timetable: Timetable }>(loopPaths(loopId).timetable))?.timetable ?? {};
}

export function writeTimetable(loopId: string, timetable: Timetable): Promise<void> {
  const file = loopPaths(loopId).timetable;
  const isEmpty = !Object.values(timetable).some(Boolean);
  return isEmpty ? rm(file, { force: true }) : writeJson(file, { version: FORMAT, timetable });
}

export const passPath = (loopId: string, folder: string): string => join(loopPaths(loopId).passes, folder);

/** Every pass that has begun, oldest first. */
export async function passesOf(loopId: string) {
  return (await readdir(loopPaths(loopId).passes).catch(() => [])).sort().flatMap((folder) => {
    const [, pass, role, item = null] = /^(\d+)-([a-z]+)(?:-(.+))?$/.exec(folder) ?? [];
    return role ? [{ pass: Number(pass), role, item, folder }] : [];
  });
}
