import { z } from 'zod';
import { amend, linesOf, locate, readText, spliceLines, withLineEnds, writeText } from './files.ts';
import { type Bench, LineNumber, Misuse, tool } from './tool.ts';

export const write = tool({
  name: 'write',
  description: 'Write a whole file. With start and end, replace only those lines.',
  effect: 'writes',
  parameters: z.object({
    path: z.string(),
    content: z.string(),
    start: LineNumber.optional(),
    end: LineNumber.optional(),
  }),
  async use({ path, content, start, end }, bench) {
    const place = await locate(bench, path);
    if (place.is !== 'file' || (!start && !end)) {
      await writeText(bench, place, place.is === 'file' ? await inItsStyle(bench, path, content) : content);
      return `Wrote ${place.shown}: ${linesOf(content).length} lines.`;
    }
    const file = await readText(bench, path);
    const count = linesOf(file.text).length;
    const first = start || 1;
    if (!end || end < first || first > count + 1) {
      throw new Misuse(
        `give both start and end, within lines 1 to ${count}, or neither to write the whole file.`,
      );
    }
    await amend(bench, file, spliceLines(file, first - 1, end - first + 1, content));
    return `Replaced lines ${first} to ${end} of ${file.shown} with ${linesOf(content).length} lines.`;
  },
});

/** A file that is written over keeps its line ends and byte order mark, which a model cannot see. */
async function inItsStyle(bench: Bench, path: string, content: string): Promise<string> {
  const old = await readText(bench, path).catch(() => null);
  if (!old || content.includes('\r')) return content;
  return (content.startsWith(old.bom) ? '' : old.bom) + withLineEnds(content, old.lineEnd);
}
