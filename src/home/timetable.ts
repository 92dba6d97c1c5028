// A loop's timetable is kept in its folder, so that it outlives Temporal's database and `status` can show it.

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { FORMAT } from '../format.ts';
import type { Timetable } from '../loop/state/timetable.ts';
import { readJson, writeJson } from './files.ts';
import { loopPaths } from './paths.ts';

export const hasTimetable = (loopId: string): boolean => existsSync(loopPaths(loopId).timetable);

export async function readTimetable(loopId: string): Promise<Timetable> {
  return (await readJson<{ timetable: Timetable }>(loopPaths(loopId).timetable))?.timetable ?? {};
}

export function writeTimetable(loopId: string, timetable: Timetable): Promise<void> {
  const file = loopPaths(loopId).timetable;
  const isEmpty = !Object.values(timetable).some(Boolean);
  return isEmpty ? rm(file, { force: true }) : writeJson(file, { version: FORMAT, timetable });
}
