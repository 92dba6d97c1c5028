// The small files in a loop's folder: identity, environment, timetable and pass folders.
import { existsSync, statSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { FORMAT } from '../format.ts';
import { nameIn } from '../loop/state/names.ts';
import type { Timetable } from '../loop/state/timetable.ts';
import { readDerived, readJson, writeJson } from './files.ts';
import { loopPaths } from './paths.ts';

export type LoopRef = { id: string; name: string; checkout: string };

/** Which repository a loop belongs to, and its name there. */
export type Identity = LoopRef & {
  version: number;
  /** The same for all worktrees of the owner's repository. */
  key: string;
  /** The embedded database in which the workflow was last started. Null with another Temporal server. */
  database: string | null;
  /** A hash of the home's key when the workflow was last started. */
  signedWith?: string;
  /** The workflow has failed or been terminated. */
  lost?: boolean;
  createdAt: number;
  /** The id of the loop whose schedule started this one. */
  recursFrom?: string;
};

/** If the file is damaged, the identity is derived from the loop's id and the engine's repository. */
export async function readIdentity(id: string): Promise<Identity | null> {
  const paths = loopPaths(id);
  const stored = await readDerived<Identity>(paths.identity);
  if (stored?.name && stored.key && stored.checkout) return stored;
  const name = nameIn(id);
  const origin = await readDerived<{ checkout: string; ownerGitDir: string }>(paths.origin);
  if (!name || !origin?.ownerGitDir || !loopExists(id)) return null;
  const { checkout, ownerGitDir: key } = origin;
  const createdAt = statSync(paths.root).birthtimeMs;
  return { version: FORMAT, id, name, checkout, key, database: null, createdAt };
}

export const mustBeRestored = ({ name }: { name: string }, why?: string) =>
  new UserError(
    `Loop ${name} has lost its workflow or its files${why ? ` (${why})` : ''}. To rebuild it from git, run: handoff restore ${name}`,
  );

/** False while a loop is being created or removed, or if a command was killed doing that. */
export const loopExists = (loopId: string): boolean =>
  existsSync(loopPaths(loopId).snapshot) || existsSync(loopPaths(loopId).launched);

/** The owner's PATH and keys. */
export type Environment = Record<string, string>;

export async function storedEnvironment(loopId: string): Promise<Environment> {
  const { environment, launched } = loopPaths(loopId);
  const cure = `To store this shell's PATH and keys again, run: handoff resume ${loopId}`;
  const variables = (await readJson<{ variables: Environment }>(environment, cure))?.variables;
  if (!variables && existsSync(launched)) throw new UserError(`${environment} is lost. ${cure}`);
  return variables ?? {};
}

export const storeEnvironment = (loopId: string, variables: Environment): Promise<void> =>
  writeJson(loopPaths(loopId).environment, { version: FORMAT, variables });

/** The timetable is a file, so that it outlives Temporal's database and `status` can show it. */
export const hasTimetable = (loopId: string): boolean => existsSync(loopPaths(loopId).timetable);

export async function readTimetable(loopId: string): Promise<Timetable> {
  const cure = `Run "handoff schedule ${loopId} --clear", and set its schedules again.`;
  return (await readJson<{ timetable: Timetable }>(loopPaths(loopId).timetable, cure))?.timetable ?? {};
}

/** For whoever is about to replace the file, or only shows it. */
export const timetableIfReadable = (loopId: string): Promise<Timetable> =>
  readTimetable(loopId).catch(() => ({}));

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
