// Reads a loop's pass transcripts, gate logs and doc set.

import type { TranscriptLine } from '../../agents/journal/transcript.ts';
import { readConversation, readTranscript, sizeOfTranscript } from '../../agents/journal/transcript.ts';
import { UserError } from '../../errors.ts';
import { passesOf, passPath } from '../../home/loop-files.ts';
import { withMutex } from '../../home/mutex.ts';
import { readDocs } from '../../repo/records/doc-set.ts';
import { openRepository } from '../../repo/repository.ts';
import { itemNamed, type LoopRef, loopStatus } from '../loops.ts';
import { type GateLog, gateRuns, readGateRun } from './gate-runs.ts';

export type Log =
  { is: 'pass'; pass: number; role: string; item: string | null; lines: TranscriptLine[] } | GateLog;

/** Transcripts and gate logs, oldest first. One is read at a time, so a long loop takes no more memory. */
export async function* loopLogs(loop: LoopRef, options: { item?: string } = {}): AsyncGenerator<Log> {
  const status = await loopStatus(loop);
  const wanted = options.item === undefined ? undefined : itemNamed(status.items, options.item, loop).id;

  const runs = await gateRuns(status, wanted);
  async function* gatesBefore(time: number): AsyncGenerator<Log> {
    for (let run = runs.at(-1); run && run.at < time; run = runs.at(-1)) {
      runs.pop();
      yield* await readGateRun(run);
    }
  }

  for (const { pass, role, item, folder } of await passesOf(loop.id)) {
    if (wanted && item !== wanted) continue;
    const lines = await readTranscript(passPath(loop.id, folder));
    if (!lines[0]) continue;
    yield* gatesBefore(Date.parse(lines[0].at));
    yield { is: 'pass', pass, role, item, lines };
  }
  yield* gatesBefore(Number.POSITIVE_INFINITY);
}

export async function passTranscript(loop: LoopRef, pass: number): Promise<TranscriptLine[]> {
  const found = (await passesOf(loop.id)).find((other) => other.pass === pass);
  return found ? readTranscript(passPath(loop.id, found.folder)) : [];
}

export type ConversationLine = TranscriptLine & { role: string };

/** For a loop whose passes run sequentially. Each call returns the lines added since the last, up to `lastPass`. */
export function tailConversation(loop: LoopRef): (lastPass: number) => Promise<ConversationLine[]> {
  let position = { pass: 0, lines: 0, size: 0 };

  async function readNew(lastPass: number): Promise<ConversationLine[]> {
    const added: ConversationLine[] = [];
    for (const { pass, role, folder } of await passesOf(loop.id)) {
      if (pass < position.pass || pass > lastPass) continue;
      const before = pass === position.pass ? position : { lines: 0, size: 0 };
      const path = passPath(loop.id, folder);
      const size = await sizeOfTranscript(path);
      if (size === before.size) continue;
      const lines = await readConversation(path);
      for (const line of lines.slice(before.lines)) added.push({ ...line, role });
      position = { pass, lines: lines.length, size };
    }
    return added;
  }

  // A removed loop has no journals. `followLoop` reports the removal, so ignore the error here.
  return (lastPass) => withMutex(`tail ${loop.id}`, () => readNew(lastPass)).catch(() => []);
}

/** The doc set's Markdown, by path, with the index first. */
export async function loopDocs(loop: LoopRef): Promise<Record<string, string>> {
  const files = await readDocs(await openRepository(loop.id));
  if (!files)
    throw new UserError(`Loop ${loop.name} has not written its doc set yet. Try again in a moment.`);
  const rank = (path: string) => (/^(readme|index)\.md$/i.test(path) ? 0 : path.includes('/') ? 2 : 1);
  const pages = Object.entries(files).filter(([path]) => path.endsWith('.md'));
  return Object.fromEntries(pages.sort(([a], [b]) => rank(a) - rank(b)));
}
