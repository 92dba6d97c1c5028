import { z } from 'zod';
import { amend, readText, withLineEnds } from './files.ts';
import { fitting, Misuse, tool } from './tool.ts';

const CAT_NUMBERS = /^\d+\|/gm;

export const edit = tool({
  name: 'edit',
  description: 'Replace the text old, which must occur once in the file, with new.',
  effect: 'writes',
  parameters: z.object({ path: z.string(), old: z.string().min(1), new: z.string() }),
  async use(input, bench) {
    const file = await readText(bench, input.path);
    const text = withLineEnds(file.text, '\n');
    // Small models copy the line numbers that cat shows.
    const numbered = /^\d+\|./s.test(input.old) && !text.includes(withLineEnds(input.old, '\n'));
    const plain = (part: string) => (numbered ? part.replace(CAT_NUMBERS, '') : part);
    const old = withLineEnds(plain(input.old), '\n');

    const at = text.indexOf(old);
    if (at < 0) {
      const shown = fitting(nearest(bench.redact(text), old), bench.maxChars / 2, 400).join('\n');
      throw new Misuse(`old is not in ${file.shown}. Copy it exactly. The nearest text is:\n${shown}`);
    }
    if (text.includes(old, at + 1)) {
      throw new Misuse(
        `old occurs more than once in ${file.shown}. Give its whole lines and their neighbours, or use write.`,
      );
    }
    if (input.old === input.new) throw new Misuse('old and new are the same, so nothing would change.');
    const before = file.text.slice(0, offsetIn(file.text, at));
    const after = file.text.slice(offsetIn(file.text, at + old.length));
    await amend(bench, file, before + withLineEnds(plain(input.new), file.lineEnd) + after);
    return `Edited ${file.shown} at line ${before.split('\n').length}.`;
  },
});

/** Where an offset into the text with plain line ends falls in the text as it is. */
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
