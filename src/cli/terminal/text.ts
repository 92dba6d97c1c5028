// Views build lines out of spans, and only `render` turns those into terminal codes. So whatever a model, a test
// or an owner wrote stays text, and no view has to remember to escape it.
import { styleText } from 'node:util';
import truncatedWidth from 'fast-string-truncated-width';
import { wrapAnsi } from 'fast-wrap-ansi';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Span = string | { text: string; style: Style };
export type Paint = (text: string) => Span;

/** Where the body wraps, it stays clear of the lead. */
export type Line = { lead: Span[]; body: Span[] };

const styled =
  (style: Style): Paint =>
  (text) => ({ text, style });
export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');

export const line = (...body: Span[]): Line => ({ lead: [], body });
export const hanging = (lead: Span[], ...body: Span[]): Line => ({ lead, body });
export const BLANK = line();

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is there to find
const COLOUR_CODES = /\x1b\[[\d;]*m/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Shows control and bidi characters as JSON escapes. To drop them would hide them from an owner who signs off. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (found) =>
    found === '\n' ? '\\n' : `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Prose or a program's output, line by line. */
export function block(text: string, indent: Span = '  ', paint: Paint = String): Line[] {
  const rows = text.replace(COLOUR_CODES, '').trimEnd().split(/\r?\n/);
  return rows.map((row) => hanging([indent], paint(row.replaceAll('\t', '    '))));
}

/** The start of a text, on one line. */
export function gist(text: string, most = 160): string {
  const flat = text.replace(COLOUR_CODES, '').trim().replace(/\s+/g, ' ');
  return flat.length > most ? `${flat.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : flat;
}

/** Puts a blank line between the parts that are not empty. */
export const sections = (...parts: Line[][]): Line[] =>
  parts.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? [BLANK, ...part] : part));

const textOf = (span: Span): string => (typeof span === 'string' ? span : span.text);
const withText = (span: Span, text: string): Span => (typeof span === 'string' ? text : { ...span, text });

// Measuring takes milliseconds to warm up, and most text does not need it.
const NARROW = /^[ -~·…─█░]*$/;

export function widthOf(spans: Span[]): number {
  const text = printable(spans.map(textOf).join(''));
  return NARROW.test(text) ? text.length : truncatedWidth(text).width;
}

/** Each row's last cell is its body; the cells before it are padded into columns. */
export function table(rows: Span[][], indent = '  '): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf([cell]));
  }
  const padded = (cell: Span, column: number): Span[] => {
    const width = widths[column] ?? 0;
    return width === 0 ? [] : [cell, ' '.repeat(width - widthOf([cell]) + 2)];
  };
  return rows.map((row) => hanging([indent, ...row.slice(0, -1).flatMap(padded)], ...row.slice(-1)));
}

/** Cuts a line to a width. */
export function clip({ lead, body }: Line, columns: number): Line {
  const spans = [...lead, ...body];
  if (widthOf(spans) <= columns) return line(...spans);
  const kept: Span[] = [];
  for (const span of spans) {
    const text = printable(textOf(span));
    const { index, truncated } = truncatedWidth(text, { limit: Math.max(0, columns - 1 - widthOf(kept)) });
    kept.push(withText(span, text.slice(0, index)));
    if (truncated) break;
  }
  return line(...kept, dim('…'));
}

const NARROWEST_BODY = 24;
const LONGEST_WRAPPED = 10_000;

/** In a terminal, long lines wrap at words. In a pipe, a line stays one line. */
export function render({ lead, body }: Line, stream: NodeJS.WriteStream): string {
  const paint = (span: Span) =>
    typeof span === 'string' ? printable(span) : styleText(span.style, printable(span.text), { stream });
  const [start, rest] = [lead.map(paint).join(''), body.map(paint).join('')];
  const { columns } = stream;
  if (!columns || rest.length > LONGEST_WRAPPED || widthOf([...lead, ...body]) <= columns) {
    return `${start}${rest}`.trimEnd();
  }
  const cramped = columns - widthOf(lead) < NARROWEST_BODY;
  const indent = cramped ? 4 : widthOf(lead);
  const wrapped = wrapAnsi(rest, Math.max(1, columns - indent), { hard: true });
  const joint = `\n${' '.repeat(indent)}`;
  return `${cramped && start.trim() ? start.trimEnd() + joint : start}${wrapped.replaceAll('\n', joint)}`;
}
