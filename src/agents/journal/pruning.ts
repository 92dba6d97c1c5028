// Each journal has a size cap. This one is for all of a loop's journals together.
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { passesOf, passPath } from '../../home/loop-files.ts';
import type { Loop } from '../../loop/schema/loop.ts';

const MOST_BYTES = 512 * 2 ** 20;
const PASSES_BETWEEN_LOOKS = 8;

/** A pass that has ended grows no more, so it is measured once. */
const looks = new LRUCache<string, { pass: number; sizes: Map<string, number> }>({ max: 100 });

/** The passes from whose journals some work will go on. */
function stillNeeded({ items, task, steering, errands }: Loop): Set<number | undefined> {
  return new Set([
    ...items.flatMap(({ stage, trail }) => [stage.is === 'pass' ? stage.pass : undefined, trail.cutShort]),
    ...[task, ...errands.flatMap((errand) => (errand.end ? [] : [errand.task]))].map((each) =>
      each && 'pass' in each ? each.pass : undefined,
    ),
    ...steering.map(({ pass }) => pass),
  ]);
}

async function bytesIn(folder: string): Promise<number> {
  const sizes = (await readdir(folder)).map((name) => stat(join(folder, name)).catch(() => null));
  return (await Promise.all(sizes)).reduce((sum, file) => sum + (file?.size ?? 0), 0);
}

/** Now and then, removes the oldest transcripts. */
export async function prunePasses(loop: Loop): Promise<void> {
  const latest = loop.counters.pass;
  const last = looks.get(loop.id);
  if (last && latest < last.pass + PASSES_BETWEEN_LOOKS) return;
  const needed = stillNeeded(loop);
  const sizes = new Map<string, number>();
  let total = 0;
  for (const { pass, folder } of (await passesOf(loop.id)).reverse()) {
    if (pass > latest || needed.has(pass)) continue;
    const bytes = last?.sizes.get(folder) ?? (await bytesIn(passPath(loop.id, folder)));
    total += bytes;
    if (total > MOST_BYTES) await rm(passPath(loop.id, folder), { recursive: true, force: true });
    else sizes.set(folder, bytes);
  }
  looks.set(loop.id, { pass: latest, sizes });
}
