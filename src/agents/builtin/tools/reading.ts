// The tools that list, search and read.
import { join } from 'node:path';
import { z } from 'zod';
import { linesOf, locateExisting, outputOf, readText, script } from './files.ts';
import { LineNumber, linesThatFit, type ToolContext, ToolError, tool } from './tool.ts';

const GIT = 'git -c core.quotePath=false';
const GREP = `${GIT} grep --no-index --exclude-standard --no-color -nI`;
const NO_MATCH = 1;
const BAD_PATTERN = 128;
const FAULTS_SHOWN = 10;

/** In a pathspec a star matches slashes too. */
const pathspec = (glob: string) => glob.replace(/\*\*\/?/g, '*');

function listing(all: string[], { maxChars }: ToolContext, ifEmpty: string): string {
  const lines = all.filter(Boolean);
  const shown = linesThatFit(lines, maxChars / 2, 300);
  if (shown.length < lines.length) shown.push('[There are more. Ask for less.]');
  return shown.join('\n') || ifEmpty;
}

export const ls = tool({
  name: 'ls',
  description: 'List a folder.',
  effect: 'reads',
  parameters: z.object({ path: z.string().optional() }),
  async use({ path }, bench) {
    const place = await locateExisting(bench, path);
    const names = outputOf(await script(bench, 'ls -Ap "$FOLDER"', { FOLDER: place.path }));
    return listing(names.replace(/^\.git\/?$/m, '').split('\n'), bench, 'The folder is empty.');
  },
});

export const find = tool({
  name: 'find',
  description: 'Find files by name, such as *.py or parser.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string() }),
  async use({ pattern }, bench) {
    const glob = pathspec(pattern.replace(/^\.?\//, ''));
    const ran = await script(bench, `${GIT} ls-files --others --exclude-standard -- "$GLOB"`, {
      GLOB: `:(icase)*${glob}${glob.includes('*') ? '' : '*'}`,
      // Against an empty index, git lists the files that are there now, less the ignored ones.
      GIT_INDEX_FILE: join(bench.shell.temp, 'no-index'),
    });
    return listing(outputOf(ran).split('\n'), bench, 'No file matches.');
  },
});

export const grep = tool({
  name: 'grep',
  description: 'Search the text of files for a regular expression.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
  async use({ pattern, path }, bench) {
    const asked = path?.includes('*') ? path : (await locateExisting(bench, path)).shown;
    const where = path?.includes('*') ? pathspec(path) : `:(literal)${asked}`;
    // In a process of its own, where a pattern that backtracks for ever holds up no other pass.
    const search = (syntax: string) =>
      script(bench, `${GREP} ${syntax} -e "$PATTERN" -- "$WHERE"`, { PATTERN: pattern, WHERE: where });
    let ran = await search('--perl-regexp');
    const asText = ran.exitCode === BAD_PATTERN;
    if (asText) ran = await search('--fixed-strings');
    // Rules on the files below hold too, unless the owner has approved this very search.
    const isApproved = !bench.mayRead(asked, 'grep');
    const mayShow = (line: string) => isApproved || bench.mayRead(line.replace(/:\d+:.*/s, ''), 'grep');
    const lines = ran.exitCode === NO_MATCH ? [] : outputOf(ran).split(/\r?\n/);
    const matches = listing(lines.filter(mayShow), bench, 'No match.');
    return asText
      ? `That does not work as a regular expression, so it was taken as plain text.\n${matches}`
      : matches;
  },
});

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
    if (wanted.length === 0) throw new ToolError(`${file.shown} has lines 1 to ${lines.length}.`);
    const numbered = wanted.map((line, index) => `${first + index}|${line.replace(/\r?\n$/, '')}`);
    const shown = linesThatFit(numbered, bench.maxChars, Math.min(2000, bench.maxChars / 2));
    if (shown.length < wanted.length) {
      shown.push(`[${lines.length} lines in all. Read on with start: ${first + shown.length}]`);
    }
    return shown.join('\n');
  },
});

export const syntax = tool({
  name: 'syntax',
  description: 'Check that a file parses.',
  effect: 'reads',
  parameters: z.object({ path: z.string() }),
  async use({ path }, bench) {
    const { shown, text } = await readText(bench, path);
    const faults = await bench.engine.syntaxFaults(shown, text);
    if (!faults) {
      throw new ToolError(
        `${shown} cannot be checked: syntax reads JavaScript, TypeScript, Python, Go, C and C++, up to 500 KB. Run its compiler.`,
      );
    }
    if (faults.length === 0) return `${shown} parses.`;
    const lines = linesOf(bench.redact(text));
    const quoted = faults.slice(0, FAULTS_SHOWN).map((line) => `${line}|${lines[line - 1]?.trimEnd() ?? ''}`);
    return [`${shown} does not parse, at or after:`, ...linesThatFit(quoted, bench.maxChars / 2, 200)].join(
      '\n',
    );
  },
});
