import { z } from 'zod';
import { linesOf, readText } from './files.ts';
import { fitting, Misuse, tool } from './tool.ts';

const FAULTS_SHOWN = 10;

export const syntax = tool({
  name: 'syntax',
  description: 'Check that a file parses.',
  effect: 'reads',
  parameters: z.object({ path: z.string() }),
  async use({ path }, bench) {
    const { shown, text } = await readText(bench, path);
    const faults = await bench.engine.syntaxFaults(shown, text);
    if (!faults) {
      throw new Misuse(
        `${shown} cannot be checked: syntax reads JavaScript, TypeScript, Python, Go, C and C++, up to 500 KB. Run its compiler.`,
      );
    }
    if (faults.length === 0) return `${shown} parses.`;
    const lines = linesOf(bench.redact(text));
    const quoted = faults.slice(0, FAULTS_SHOWN).map((line) => `${line}|${lines[line - 1]?.trimEnd() ?? ''}`);
    return [`${shown} does not parse, at or after:`, ...fitting(quoted, bench.maxChars / 2, 200)].join('\n');
  },
});
