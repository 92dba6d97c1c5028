import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Line, printable, readTranscript } from '../agents/transcript.ts';
import { loopPaths } from '../home/paths.ts';
import { Mistake } from '../loop/mistake.ts';
import { openRepository } from '../repo/repository.ts';
import { gateLogs } from '../verify/gates/store.ts';
import { type LoopRef, loopStatus } from './loops.ts';
import { didYouMean } from './nearest.ts';

/** A gate's `item` is null where it ran on the base. */
export type Log =
  | { is: 'pass'; pass: number; role: string; item: string | null; lines: Line[] }
  | { is: 'gate'; gate: string; item: string | null; at: string; text: string };

/** Transcripts and gate logs, oldest first. One is read at a time, so a long loop takes no more memory. */
export async function* loopLogs(loop: LoopRef, options: { item?: string } = {}): AsyncGenerator<Log> {
  const { items, base } = await loopStatus(loop);
  const ids = items.map(({ id }) => id);
  const wanted = ids.find((id) => id.toLowerCase() === options.item?.toLowerCase());
  if (options.item !== undefined && !wanted) {
    const advice = didYouMean(options.item, ids) || ' "handoff status" lists its items.';
    throw new Mistake(`Loop ${loop.name} has no item ${JSON.stringify(options.item)}.${advice}`);
  }

  const runs = await gateRuns(loop, base.commit, wanted);
  async function* gatesBefore(time: number): AsyncGenerator<Log> {
    for (let run = runs.at(-1); run && run.at < time; run = runs.at(-1)) {
      runs.pop();
      // The oldest logs are removed as the loop goes on.
      const text = await readFile(run.path, 'utf8').then(printable, () => null);
      if (text !== null)
        yield { is: 'gate', gate: run.gate, item: run.item, at: new Date(run.at).toISOString(), text };
    }
  }

  const { passes } = loopPaths(loop.id);
  for (const folder of (await readdir(passes).catch(() => [])).sort()) {
    const [, pass, role, item = null] = /^(\d+)-([a-z]+)(?:-(.+))?$/.exec(folder) ?? [];
    if (!role || (wanted && item !== wanted)) continue;
    const lines = await readTranscript(join(passes, folder));
    if (!lines[0]) continue;
    yield* gatesBefore(Date.parse(lines[0].at));
    yield { is: 'pass', pass: Number(pass), role, item, lines };
  }
  yield* gatesBefore(Number.POSITIVE_INFINITY);
}

/** Newest first. */
async function gateRuns(loop: LoopRef, base: string, wanted: string | undefined) {
  const repo = await openRepository(loop.id);
  const noted = await readFile(loopPaths(loop.id).candidates, 'utf8').catch(() => '');
  const candidates = [...noted.matchAll(/^(\S+) (\w+)\n/gm)].map(([, item = '', commit = '']) => ({
    item,
    commit,
  }));
  const gated = wanted
    ? candidates.filter(({ item }) => item === wanted)
    : [{ item: null, commit: base }, ...candidates];

  const runs = new Map<string, { gate: string; item: string | null; at: number; path: string }>();
  for (const { item, commit } of gated) {
    // Candidates with the same tree share their logs.
    for (const log of await gateLogs(repo, commit))
      if (!runs.has(log.path)) runs.set(log.path, { ...log, item });
  }
  return [...runs.values()].sort((a, b) => b.at - a.at);
}
