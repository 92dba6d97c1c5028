// What canaries have shown about a loop's commands, so that no file is broken twice.

import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { readMergedLines } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { loopPaths } from '../../home/paths.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import type { Subject } from '../gates/gate.ts';
import { appendJsonLine } from '../gates/json-lines.ts';
import { COPIES_PROJECT } from '../project/build-files.ts';

const Entry = z.object({ key: z.string(), values: z.array(z.string()) });

const fileOf = (loopId: string) => join(loopPaths(loopId).gates, 'canaries.jsonl');

const record = (loopId: string, key: string, values: string[]) =>
  appendJsonLine(fileOf(loopId), { key, values });

function recorded(loopId: string, key: string): string[] {
  const lines = readMergedLines(fileOf(loopId)).filter((line) => line.includes(`"${key}"`));
  return lines.flatMap((line) => Entry.safeParse(parseJson(line)).data?.values ?? []);
}

const keyOf = ({ setup, gates }: Subject) => fingerprint([setup, gates]);

/** That a test runs says nothing of the code, even of that in its own file. So the two are kept apart. */
export type BrokenPart = 'source' | 'test';
const seenKey = (subject: Subject, part: BrokenPart) =>
  part === 'source' ? keyOf(subject) : `${keyOf(subject)} test files`;

/** The files whose breakage has turned one of these gates red. */
export const seenFiles = (loopId: string, subject: Subject, part: BrokenPart) =>
  recorded(loopId, seenKey(subject, part));

export const recordSeen = (loopId: string, subject: Subject, part: BrokenPart, paths: string[]) =>
  record(loopId, seenKey(subject, part), paths);

/** The folders whose package's own tests need no further canary. */
export const testedFolders = (loopId: string, subject: Subject) =>
  recorded(loopId, `${keyOf(subject)} tests`);

export const recordTested = (loopId: string, subject: Subject, folders: string[]) =>
  record(loopId, `${keyOf(subject)} tests`, folders);

/** Notes that this set-up installs a copy of the project, which goes stale in a warm workspace. */
export const recordCopyingSetup = (loopId: string, setup: string) =>
  record(loopId, fingerprint([setup]), [COPIES_PROJECT]);

/** Marks a set-up that is known to install a copy. It then runs for every tree, and no earlier gate result is reused. */
export function withCurrentCopy(loopId: string, checks: Checks): Checks {
  const { setup } = checks;
  const copies = setup !== null && recorded(loopId, fingerprint([setup])).length > 0;
  return copies ? { ...checks, setup: setup + COPIES_PROJECT } : checks;
}
