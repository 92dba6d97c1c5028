// A unified diff, read into files and numbered rows. The page uses it too.
import { block, hanging, type Line, line, sections } from '../lines.ts';
import { bold, cyan, dim, green, type Paint, red } from '../text.ts';

/** `old` and `new` are its numbers on each side. A row with neither is a heading or a remark of git's. */
export type DiffRow = { text: string; old?: number; new?: number };
export type DiffFile = { path: string; oldPath: string; rows: DiffRow[]; added: number; removed: number };

/** Header lines that repeat the file's heading. A mode, a rename or "Binary files differ" stays. */
const REDUNDANT = /^(index|---|\+\+\+) /;
const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r' };

/** Git puts an unusual name in C-style quotes, with the bytes of its UTF-8 in octal. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(.)/g, (octal, letter?: string) => {
    if (letter) return ESCAPES[letter] ?? letter;
    const bytes = octal
      .slice(1)
      .split('\\')
      .map((digits) => Number.parseInt(digits, 8));
    return new TextDecoder().decode(Uint8Array.from(bytes));
  });
}

function fileOf(text: string): DiffFile {
  const [paths = '', ...lines] = text.replace(/\n$/, '').split('\n');
  const start = lines.findIndex((row) => row.startsWith('@@'));
  const [header, body] = start < 0 ? [lines, []] : [lines.slice(0, start), lines.slice(start)];
  // Unless the file is renamed, both halves of the heading name it.
  const same = unquoted(paths.slice((paths.length + 1) / 2)).slice('b/'.length);
  const named = (lead: string) =>
    unquoted(header.find((row) => row.startsWith(lead))?.slice(lead.length) ?? '') || same;

  let [before, after] = [0, 0];
  const numbered = body.map((text): DiffRow => {
    const [, from, to] = /^@@ -(\d+)\S* \+(\d+)/.exec(text) ?? [];
    if (from) [before, after] = [Number(from), Number(to)];
    if (text.startsWith('+')) return { text, new: after++ };
    if (text.startsWith('-')) return { text, old: before++ };
    return text.startsWith(' ') ? { text, old: before++, new: after++ } : { text };
  });
  const count = (sign: string) => body.filter((row) => row.startsWith(sign)).length;
  return {
    ...{ path: named('rename to '), oldPath: named('rename from '), added: count('+'), removed: count('-') },
    rows: [...header.flatMap((text) => (REDUNDANT.test(text) ? [] : [{ text }])), ...numbered],
  };
}

export const filesOf = (patch: string): DiffFile[] =>
  patch
    .replaceAll('\r\n', '\n')
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map(fileOf);

const PAINTS: Record<string, Paint> = { '@': cyan, '+': green, '-': red };

export const paintOfRow = (row: string): Paint | undefined => PAINTS[row.charAt(0)];

export function diffView(diff: string): Line[] {
  const rows = diff.trimEnd().split(/\r?\n/);
  return rows.flatMap((row) => block(row, '', /^(diff |--- |\+\+\+ )/.test(row) ? bold : paintOfRow(row)));
}

export const numberedDiff = (diff: string): Line[] =>
  sections(
    ...filesOf(diff).map(({ path, rows, added, removed }) => [
      line(bold(path), dim(`  +${added} −${removed}`)),
      ...rows.map(({ text, new: number = '' }) =>
        hanging(
          [dim(`${number}`.padStart(5)), ' '],
          (paintOfRow(text) ?? String)(text.replaceAll('\t', '    ')),
        ),
      ),
    ]),
  );
