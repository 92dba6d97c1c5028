// A loop's conversations as they happen, for one whose passes run one after another.
import { join } from 'node:path';
import { type Line, readConversation, sizeOfTranscript } from '../agents/transcript.ts';
import { loopPaths } from '../home/paths.ts';
import { loopPasses } from './logs.ts';
import type { LoopRef } from './loops.ts';

export type Said = Line & { role: string };

/** Each call gives what has been said since the last, in the passes up to `lastPass`. */
export function overhear(loop: LoopRef): (lastPass: number) => Promise<Said[]> {
  let heard = { pass: 0, lines: 0, size: 0 };
  let turn: Promise<Said[]> = Promise.resolve([]);

  async function listen(lastPass: number): Promise<Said[]> {
    const news: Said[] = [];
    for (const { pass, role, folder } of await loopPasses(loop)) {
      if (pass < heard.pass || pass > lastPass) continue;
      const before = pass === heard.pass ? heard : { lines: 0, size: 0 };
      const path = join(loopPaths(loop.id).passes, folder);
      const size = await sizeOfTranscript(path);
      if (size === before.size) continue;
      const lines = await readConversation(path);
      for (const line of lines.slice(before.lines)) news.push({ ...line, role });
      heard = { pass, lines: lines.length, size };
    }
    return news;
  }

  return (lastPass) => {
    // A loop that is removed loses its journals, and following it says so.
    turn = turn.then(() => listen(lastPass)).catch(() => []);
    return turn;
  };
}
