import { z } from 'zod';
import { linesOf, readText } from './files.ts';
import { fitting, LineNumber, Misuse, tool } from './tool.ts';

export const cat = tool({
  name: 'cat',
  description: 'Read a file, or its lines start to end.',
  effect: 'reads',
  parameters: z.object({ path: z.string(), start: LineNumber.optional(), end: LineNumber.optional() }),
  async use({ path, start, end }, bench) {
    const file = await readText(bench, path);
    // Redacted before anything is cut, or half a secret would pass.
    const lines = linesOf(bench.redact(file.text));
    if (lines.length === 0) return 'The file is empty.';
    const first = start || 1;
    const wanted = lines.slice(first - 1, end || undefined);
    if (wanted.length === 0) throw new Misuse(`${file.shown} has lines 1 to ${lines.length}.`);
    const numbered = wanted.map((line, index) => `${first + index}|${line.replace(/\r?\n$/, '')}`);
    const shown = fitting(numbered, bench.maxChars, Math.min(2000, bench.maxChars / 2));
    if (shown.length < wanted.length) {
      shown.push(`[${lines.length} lines in all. Read on with start: ${first + shown.length}]`);
    }
    return shown.join('\n');
  },
});
