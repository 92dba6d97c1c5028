// What running a gate has shown about it: how long it takes, and what it leaves behind for later gates.
import { readFileSync } from 'node:fs';
import { lstat, mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { writeAtomically } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { loopPaths } from '../../home/paths.ts';
import type { Workspace } from '../../repo/workspace/workspace.ts';
import type { Gate } from './gate.ts';

/** `leaves` is the most that it was seen to write. `reports`: only coverage, test results or Cargo's own folder. */
const Measure = z.object({ ms: z.number(), leaves: z.enum(['nothing', 'reports', 'files']) });
type Measure = z.infer<typeof Measure>;
const LEAVES = Measure.shape.leaves.options;

const CACHES =
  /^(\.git|__pycache__|\.\w*_?cache|\.vite(st|-temp)?|\.hypothesis|\.gradle|\.tmp|.*\.tsbuildinfo|\.DS_Store)$/;
const REPORTS = /(^|\/)(coverage|htmlcov|\.nyc_output|test-results|target)\/|(^|\/)\.?(cover|junit)[^/]*$/;

const fileOf = (loopId: string, { command }: Gate) => join(loopPaths(loopId).measures, fingerprint(command));

const known = new Map<string, Measure>();

/** Undefined until the gate has once run to its end. */
export function measureOf(loopId: string, gate: Gate): Measure | undefined {
  const file = fileOf(loopId, gate);
  try {
    if (!known.has(file)) known.set(file, Measure.parse(parseJson(readFileSync(file, 'utf8'))));
  } catch {
    return undefined;
  }
  return known.get(file);
}

/** Times that are closer than this are noise, and must not change the order of the gates from run to run. */
export const isMuchSlower = (ms: number, than: number): boolean => ms > 2 * than + 500;

export async function recordMeasure(loopId: string, gate: Gate, seen: Measure): Promise<void> {
  const old = measureOf(loopId, gate);
  const leaves = LEAVES.findLast((one) => one === seen.leaves || one === old?.leaves) ?? seen.leaves;
  if (old?.leaves === leaves && !isMuchSlower(old.ms, seen.ms) && !isMuchSlower(seen.ms, old.ms)) return;
  const file = fileOf(loopId, gate);
  known.set(file, { ms: seen.ms, leaves });
  await mkdir(dirname(file), { recursive: true });
  await writeAtomically(file, JSON.stringify(known.get(file)));
}

/** Longer than a tick of the clock that stamps files. */
const TICK_MS = 15;

/** Returns a function that says what has been written in the workspace since, apart from tools' own caches. */
export async function watchWrites({ path, notes }: Workspace): Promise<() => Promise<Measure['leaves']>> {
  const stamp = join(notes, 'watched');
  await writeFile(stamp, '.');
  const since = (await lstat(stamp)).ctimeMs;
  await sleep(TICK_MS);
  return async () => {
    let leaves: Measure['leaves'] = 'nothing';
    const folders = [''];
    for (const folder of folders) {
      const all = await readdir(join(path, folder), { withFileTypes: true }).catch(() => []);
      const entries = all.filter(({ name }) => !CACHES.test(name));
      for (const entry of entries) if (entry.isDirectory()) folders.push(join(folder, entry.name));
      const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => join(folder, name));
      const stats = await Promise.all(files.map((file) => lstat(join(path, file)).catch(() => null)));
      const written = files.filter((_, index) => (stats[index]?.ctimeMs ?? 0) > since);
      if (written.some((file) => !REPORTS.test(file))) return 'files';
      if (written.length > 0) leaves = 'reports';
    }
    return leaves;
  };
}
