// Caps the total size of a loop's journals. (Each journal also has a cap of its own.)

import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { passesOf, passPath } from '../../home/loop-files.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { taskOf } from '../../loop/state/phases.ts';

const MAX_BYTES = 512 * 2 ** 20;
const PASSES_BETWEEN_CHECKS = 8;

/** By loop. Sizes are cached, because a finished pass's journal no longer grows. */
const lastChecks = new LRUCache<string, { pass: number; sizes: Map<string, number> }>({ max: 100 });

/** The passes whose journals may still be resumed from. */
function stillNeeded(loop: Loop): Set<number | undefined> {
  const requested = loop.requests.map(({ task, end }) => (end ? null : task));
  const tasks = [taskOf(loop), ...requested, ...loop.steering];
  return new Set([
    ...loop.items.map(({ stage }) => (stage.is === 'pass' ? stage.pass : undefined)),
    ...loop.items.flatMap(({ latest }) => [latest.interruptedPass, latest.conversation]),
    ...tasks.map((task) => (task && 'pass' in task ? task.pass : undefined)),
  ]);
}

async function bytesIn(folder: string): Promise<number> {
  const sizes = (await readdir(folder)).map((name) => stat(join(folder, name)).catch(() => null));
  return (await Promise.all(sizes)).reduce((sum, file) => sum + (file?.size ?? 0), 0);
}

/** Every few passes, removes the oldest journals that exceed the cap. */
export async function prunePasses(loop: Loop): Promise<void> {
  const latest = loop.counters.pass;
  const last = lastChecks.get(loop.id);
  if (last && latest < last.pass + PASSES_BETWEEN_CHECKS) return;
  const needed = stillNeeded(loop);
  const sizes = new Map<string, number>();
  let total = 0;
  for (const { pass, folder } of (await passesOf(loop.id)).reverse()) {
    if (pass > latest || needed.has(pass)) continue;
    const bytes = last?.sizes.get(folder) ?? (await bytesIn(passPath(loop.id, folder)));
    total += bytes;
    if (total > MAX_BYTES) await rm(passPath(loop.id, folder), { recursive: true, force: true });
    else sizes.set(folder, bytes);
  }
  lastChecks.set(loop.id, { pass: latest, sizes });
}
