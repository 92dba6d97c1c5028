import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Line, readTranscript } from '../agents/transcript.ts';
import { loopPaths } from '../home/paths.ts';
import { Mistake } from '../loop/mistake.ts';
import { type LoopRef, loopStatus } from './loops.ts';
import { didYouMean } from './nearest.ts';

export type Log =
  | { is: 'pass'; pass: number; role: string; item: string | null; lines: Line[] }
  | { is: 'gate'; gate: string; item: string | null; at: string; text: string };

/** Transcripts and gate logs, oldest first. One is read at a time, so a long loop takes no more memory. */
export async function* loopLogs(loop: LoopRef, options: { item?: string } = {}): AsyncGenerator<Log> {
  const ids = (await loopStatus(loop)).items.map(({ id }) => id);
  const wanted = ids.find((id) => id.toLowerCase() === options.item?.toLowerCase());
  if (options.item !== undefined && !wanted) {
    const advice = didYouMean(options.item, ids) || ' "handoff status" lists its items.';
    throw new Mistake(`Loop ${loop.name} has no item ${JSON.stringify(options.item)}.${advice}`);
  }
  const { passes } = loopPaths(loop.id);
  for (const folder of (await readdir(passes).catch(() => [])).sort()) {
    const [, pass, role, item = null] = /^(\d+)-([a-z]+)(?:-(.+))?$/.exec(folder) ?? [];
    if (!role || (wanted && item !== wanted)) continue;
    yield { is: 'pass', pass: Number(pass), role, item, lines: await readTranscript(join(passes, folder)) };
  }
}
