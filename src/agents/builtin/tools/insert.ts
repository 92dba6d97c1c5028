import { z } from 'zod';
import { amend, linesOf, readText, spliceLines } from './files.ts';
import { LineNumber, tool } from './tool.ts';

export const insert = tool({
  name: 'insert',
  description: 'Insert content after a line of a file; 0 is the top.',
  effect: 'writes',
  parameters: z.object({ path: z.string(), line: LineNumber, content: z.string() }),
  async use({ path, line, content }, bench) {
    const file = await readText(bench, path);
    const after = Math.min(line, linesOf(file.text).length);
    await amend(bench, file, spliceLines(file, after, 0, content));
    return `Inserted ${linesOf(content).length} lines after line ${after} of ${file.shown}.`;
  },
});
