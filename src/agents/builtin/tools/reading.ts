// The tools that list and read.

import { z } from 'zod';
import { paragraphs } from '../../../text.ts';
import { definitionsIn, outlineOf } from '../../../verify/syntax/definitions.ts';
import { faultyLines } from '../../../verify/syntax/languages.ts';
import { linesOf, locateExisting, outputOf, readText, script } from './files.ts';
import { LineNumber, linesThatFit, ToolError, tool } from './tool.ts';

const FAULTS_SHOWN = 10;
const SYNTAX_LIMITS = 'syntax reads JavaScript, TypeScript, Python, Go, C, C++, Rust and Java, up to 500 KB';

export const ls = tool({
  name: 'ls',
  description: 'List a folder.',
  effect: 'reads',
  parameters: z.object({ path: z.string().optional() }),
  async use({ path }, context) {
    const target = await locateExisting(context, path);
    const names = outputOf(await script(context, 'ls -Ap "$FOLDER"', { FOLDER: target.path }));
    const all = names.split('\n').filter((name) => name && !/^\.git\/?$/.test(name));
    const shown = linesThatFit(all, context.maxChars / 2, 300);
    if (shown.length < all.length) shown.push('[There are more. Use find.]');
    return shown.join('\n') || 'The folder is empty.';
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
    const faults = await faultyLines(shown, text);
    if (!faults) throw new ToolError(`${shown} cannot be checked: ${SYNTAX_LIMITS}. Run its compiler.`);
    if (faults.length === 0) return `${shown} parses.`;
    const lines = linesOf(context.redact(text));
    const quoted = faults.slice(0, FAULTS_SHOWN).map((line) => `${line}|${lines[line - 1]?.trimEnd() ?? ''}`);
    const fitting = linesThatFit(quoted, context.maxChars / 2, 200);
    return [`${shown} does not parse, at or after:`, ...fitting].join('\n');
  },
});
