// The tools that list, search and read.
import { join } from 'node:path';
import { z } from 'zod';
import { paragraphs } from '../../../text.ts';
import { definitionsIn, outlineOf } from '../../../verify/syntax/definitions.ts';
import { linesOf, locateExisting, outputOf, readText, script } from './files.ts';
import { LineNumber, linesThatFit, type ToolContext, ToolError, tool } from './tool.ts';

const GIT = 'git -c core.quotePath=false';
const GREP = `${GIT} grep --no-index --exclude-standard --no-color -nI`;
const NO_MATCH = 1;
const BAD_PATTERN = 128;
const FAULTS_SHOWN = 10;
const SYNTAX_LIMITS = 'syntax reads JavaScript, TypeScript, Python, Go, C and C++, up to 500 KB';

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
  async use({ path }, context) {
    const target = await locateExisting(context, path);
    const names = outputOf(await script(context, 'ls -Ap "$FOLDER"', { FOLDER: target.path }));
    return listing(names.replace(/^\.git\/?$/m, '').split('\n'), context, 'The folder is empty.');
  },
});

export const find = tool({
  name: 'find',
  description: 'Find files by name, such as *.py or parser.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string() }),
  async use({ pattern }, context) {
    const glob = pathspec(pattern.replace(/^\.?\//, ''));
    const ran = await script(context, `${GIT} ls-files --others --exclude-standard -- "$GLOB"`, {
      GLOB: `:(icase)*${glob}${glob.includes('*') ? '' : '*'}`,
      // Against an empty index, git lists the files that are there now, less the ignored ones.
      GIT_INDEX_FILE: join(context.shell.temp, 'no-index'),
    });
    return listing(outputOf(ran).split('\n'), context, 'No file matches.');
  },
});

export const grep = tool({
  name: 'grep',
  description: 'Search the text of files for a regular expression.',
  effect: 'reads',
  parameters: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
  async use({ pattern, path }, context) {
    const asked = path?.includes('*') ? path : (await locateExisting(context, path)).shown;
    const where = path?.includes('*') ? pathspec(path) : `:(literal)${asked}`;
    // In a process of its own, where a pattern that backtracks for ever holds up no other pass.
    const search = (syntax: string) =>
      script(context, `${GREP} ${syntax} -e "$PATTERN" -- "$WHERE"`, { PATTERN: pattern, WHERE: where });
    let ran = await search('--perl-regexp');
    const asText = ran.exitCode === BAD_PATTERN;
    if (asText) ran = await search('--fixed-strings');
    // Filter matches by the read rules on each file, unless the owner approved this exact search.
    const isApproved = !context.mayRead(asked, 'grep');
    const mayShow = (line: string) => isApproved || context.mayRead(line.replace(/:\d+:.*/s, ''), 'grep');
    const lines = ran.exitCode === NO_MATCH ? [] : outputOf(ran).split(/\r?\n/);
    const matches = listing(lines.filter(mayShow), context, 'No match.');
    if (!asText) return matches;
    return `That does not work as a regular expression, so it was taken as plain text.\n${matches}`;
  },
});

export const cat = tool({
  name: 'cat',
  description: 'Read a file, or its lines start to end.',
  effect: 'reads',
  parameters: z.object({ path: z.string(), start: LineNumber.optional(), end: LineNumber.optional() }),
  async use({ path, start, end }, context) {
    const file = await readText(context, path);
    // Redact before truncating, or half a secret could get through.
    const lines = linesOf(context.redact(file.text));
    if (lines.length === 0) return 'The file is empty.';
    const first = start || 1;
    const wanted = lines.slice(first - 1, end || undefined);
    if (wanted.length === 0) throw new ToolError(`${file.shown} has lines 1 to ${lines.length}.`);
    const numbered = wanted.map((line, index) => `${first + index}|${line.replace(/\r?\n$/, '')}`);
    const fitting = (room: number) => linesThatFit(numbered, room, Math.min(2000, context.maxChars / 2));
    // The first page of a long file seldom holds what is wanted, so it is kept short, and the outline follows.
    const isLong = !start && !end && fitting(context.maxChars).length < wanted.length;
    const definitions = isLong ? await definitionsIn(file.shown, lines.join('')) : [];
    const outline = outlineOf(definitions, context.maxChars / 2);
    const shown = fitting(outline ? context.maxChars / 8 : context.maxChars);
    if (shown.length < wanted.length) {
      shown.push(`[${lines.length} lines in all. Read on with start: ${first + shown.length}]`);
    }
    return paragraphs(shown.join('\n'), outline && `Outline, to choose start and end by:\n${outline}`);
  },
});

export const syntax = tool({
  name: 'syntax',
  description: 'Check that a file parses.',
  effect: 'reads',
  parameters: z.object({ path: z.string() }),
  async use({ path }, context) {
    const { shown, text } = await readText(context, path);
    const faults = await context.engine.syntaxFaults(shown, text);
    if (!faults) throw new ToolError(`${shown} cannot be checked: ${SYNTAX_LIMITS}. Run its compiler.`);
    if (faults.length === 0) return `${shown} parses.`;
    const lines = linesOf(context.redact(text));
    const quoted = faults.slice(0, FAULTS_SHOWN).map((line) => `${line}|${lines[line - 1]?.trimEnd() ?? ''}`);
    const fitting = linesThatFit(quoted, context.maxChars / 2, 200);
    return [`${shown} does not parse, at or after:`, ...fitting].join('\n');
  },
});
