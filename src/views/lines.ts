// Lays spans out in lines, blocks and tables.
import { bold, COLOUR_CODES, dim, type Paint, type Span, widthOf } from './text.ts';

/** The body wraps with a hanging indent as wide as the lead. The lead never wraps, so a command in it can be copied. */
export type Line = { lead: Span[]; body: Span[] };

export const line = (...body: Span[]): Line => ({ lead: [], body });
export const hanging = (lead: Span[], ...body: Span[]): Line => ({ lead, body });
export const BLANK = line();

const MARGIN = /^ *(?:[-*] )?/;

/** Prose or a program's output, line by line. A line that wraps keeps its indent, and hangs after its bullet. */
export function block(text: string, indent: Span = '  ', paint: Paint = String): Line[] {
  const rows = text.replace(COLOUR_CODES, '').trimEnd().replaceAll('\t', '    ').split(/\r?\n/);
  return rows.map((row) => {
    const margin = MARGIN.exec(row)?.[0] ?? '';
    return hanging([indent, paint(margin)], paint(row.slice(margin.length)));
  });
}

/** Puts a blank line between the parts that are not empty. */
export const sections = (...parts: Line[][]): Line[] =>
  parts.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? [BLANK, ...part] : part));

/** Puts a title above the lines, unless there are none. */
export const titled = (title: string | Line, lines: Line[]): Line[] =>
  lines.length > 0 ? [typeof title === 'string' ? line(bold(title)) : title, ...lines] : [];

export const titledText = (title: string, text: string | null | undefined): Line[] =>
  titled(title, text ? block(text) : []);

/** Names and their values. A name with no value is left out. */
export const facts = (...rows: [name: string, value: string | null | false][]): Line[] =>
  table(rows.flatMap(([name, value]) => (value ? [[dim(name), value]] : [])));

/** Each row's last cell is its body; the cells before it are padded into columns. */
export function table(rows: Span[][], indent = '  '): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf([cell]));
  }
  const padded = (cell: Span, column: number): Span[] => {
    const width = widths[column] ?? 0;
    return width === 0 ? [] : [cell, ' '.repeat(width - widthOf([cell]) + 2)];
  };
  return rows.map((row) => hanging([indent, ...row.slice(0, -1).flatMap(padded)], ...row.slice(-1)));
}
