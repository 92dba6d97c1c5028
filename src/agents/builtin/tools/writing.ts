// The tools that change files. A file keeps its line ends and byte order mark, which a model cannot see.
import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { linesOf, locate, locateExisting, outputOf, readText, saveEdit, script, writeText } from './files.ts';
import { LineNumber, linesThatFit, type ToolContext, ToolError, tool } from './tool.ts';

const CAT_NUMBERS = /^\d+\|/gm;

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
  async use({ path, content, start, end }, context) {
    const target = await locate(context, path);
    if (target.is !== 'file' || (!start && !end)) {
      const text = target.is === 'file' ? await matchFileStyle(context, path, content) : content;
      await writeText(context, target, text);
      return `Wrote ${target.shown}: ${linesOf(content).length} lines.`;
    }
    const file = await readText(context, path);
    const count = linesOf(file.text).length;
    const first = start || 1;
    if (!end || end < first || first > count + 1) {
      throw new ToolError(
        `give both start and end, within lines 1 to ${count}, or neither to write the whole file.`,
      );
    }
    await saveEdit(context, file, spliceLines(file, first - 1, end - first + 1, content));
    return `Replaced lines ${first} to ${end} of ${file.shown} with ${linesOf(content).length} lines.`;
  },
});

async function matchFileStyle(context: ToolContext, path: string, content: string): Promise<string> {
  const old = await readText(context, path).catch(() => null);
  if (!old || content.includes('\r')) return content;
  return (content.startsWith(old.bom) ? '' : old.bom) + withLineEnds(content, old.lineEnd);
}

export const edit = tool({
  name: 'edit',
  description: 'Replace the text old, which must occur once in the file, with new.',
  effect: 'writes',
  parameters: z.object({ path: z.string(), old: z.string().min(1), new: z.string() }),
  async use(input, context) {
    const file = await readText(context, input.path);
    const text = withLineEnds(file.text, '\n');
    // Small models copy the line numbers that cat shows.
    const numbered = /^\d+\|./s.test(input.old) && !text.includes(withLineEnds(input.old, '\n'));
    const plain = (part: string) => (numbered ? part.replace(CAT_NUMBERS, '') : part);
    const old = withLineEnds(plain(input.old), '\n');

    const at = text.indexOf(old);
    if (at < 0) {
      const shown = linesThatFit(nearest(context.redact(text), old), context.maxChars / 2, 400).join('\n');
      throw new ToolError(`old is not in ${file.shown}. Copy it exactly. The nearest text is:\n${shown}`);
    }
    if (text.includes(old, at + 1)) {
      throw new ToolError(
        `old occurs more than once in ${file.shown}. Give its whole lines and their neighbours, or use write.`,
      );
    }
    if (input.old === input.new) throw new ToolError('old and new are the same, so nothing would change.');
    const before = file.text.slice(0, offsetIn(file.text, at));
    const after = file.text.slice(offsetIn(file.text, at + old.length));
    await saveEdit(context, file, before + withLineEnds(plain(input.new), file.lineEnd) + after);
    return `Edited ${file.shown} at line ${before.split('\n').length}.`;
  },
});

/** Maps an offset in the LF-normalised text to the original text. */
function offsetIn(text: string, plainOffset: number): number {
  let offset = plainOffset;
  for (let at = text.indexOf('\r\n'); at >= 0 && at < offset; at = text.indexOf('\r\n', at + 2)) offset++;
  return offset;
}

const wordsOf = (text: string) => new Set(text.match(/[\p{L}\p{N}_]+|\S/gu));

/** The run of lines that shares most words with `old`. */
function nearest(text: string, old: string): string[] {
  const wanted = wordsOf(old);
  const lines = text.split('\n');
  const span = old.trim().split('\n').length;
  const scores = lines.map((line) => [...wordsOf(line)].filter((word) => wanted.has(word)).length);
  let best = { score: 0, end: span };
  let score = 0;
  for (const [index, gained] of scores.entries()) {
    score += gained - (scores[index - span] ?? 0);
    if (score > best.score) best = { score, end: index + 1 };
  }
  return lines.slice(Math.max(0, best.end - span - 1), best.end + 1);
}

export const insert = tool({
  name: 'insert',
  description: 'Insert content after a line of a file; 0 is the top.',
  effect: 'writes',
  parameters: z.object({ path: z.string(), line: LineNumber, content: z.string() }),
  async use({ path, line, content }, context) {
    const file = await readText(context, path);
    const after = Math.min(line, linesOf(file.text).length);
    await saveEdit(context, file, spliceLines(file, after, 0, content));
    return `Inserted ${linesOf(content).length} lines after line ${after} of ${file.shown}.`;
  },
});

export const remove = tool({
  name: 'delete',
  description: 'Delete a file.',
  effect: 'writes',
  // Strict, so that a model that means to delete some lines does not lose the file.
  parameters: z.strictObject({ path: z.string().min(1) }),
  async use({ path }, context) {
    // Only the folder is resolved: to delete a link is not to delete what it points to.
    const folder = await locateExisting(context, dirname(path));
    const name = basename(path);
    if (name.toLowerCase() === '.git') throw new ToolError('file tools do not touch .git.');
    outputOf(await script(context, 'rm "$FILE"', { FILE: `${folder.path}/${name}` }));
    return `Deleted ${path}.`;
  },
});

const withLineEnds = (text: string, lineEnd: string): string => text.replace(/\r?\n/g, lineEnd);

/** Puts whole lines in place of `count` lines that follow line `after`. */
function spliceLines(file: { text: string; lineEnd: string }, after: number, count: number, content: string) {
  const { text, lineEnd } = file;
  const lines = linesOf(text);
  const ended = (part: string) => (part === '' || part.endsWith('\n') ? part : part + lineEnd);
  const added = withLineEnds(content, lineEnd);
  return ended(lines.slice(0, after).join('')) + ended(added) + lines.slice(after + count).join('');
}
