import { grouped } from '../../lists.ts';
import type { Restriction } from '../../loop/schema/plan.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { truncated } from '../../text.ts';
import { differingLines, type FileEdit, type NumberedLine } from '../diff/edits.ts';
import { mask } from './secrets.ts';

const MOST_LINES = 20;
const LONGEST_LINE = 200;

/** Masked before it is cut, because half a secret no longer looks like one. */
export function quote(text: string): string {
  return truncated(mask(text).replace(/[^\P{Cc}\t]/gu, '\uFFFD'), LONGEST_LINE);
}

export function showLines(removed: NumberedLine[], added: NumberedLine[]): string {
  const side = (sign: string, lines: NumberedLine[]) => [
    ...lines.slice(0, MOST_LINES).map(({ number, text }) => `${sign}${number}: ${quote(text)}`),
    ...(lines.length > MOST_LINES ? [`${sign} and ${lines.length - MOST_LINES} more lines`] : []),
  ];
  return [...side('-', removed), ...side('+', added)].join('\n');
}

/** The changed lines that `matters` picks out, or all of them if it picks none. */
export function showEdit(edit: FileEdit, matters: (text: string) => boolean = () => true): string {
  const picked = (lines: NumberedLine[]) => lines.filter(({ text }) => matters(text));
  const shown = showLines(picked(edit.removed), picked(edit.added)) || showLines(edit.removed, edit.added);
  if (shown) return shown;
  const { was, is } = differingLines(edit.before, edit.after);
  if (was.length + is.length > 0) return showLines(was, is);
  if (edit.status === 'renamed') return quote(`${edit.oldPath} → ${edit.path}`);
  if (edit.blob === edit.oldBlob) return `mode ${edit.oldMode} → ${edit.mode}`;
  return `${edit.status}, ${edit.size} bytes`;
}

type File = { path: string; blob: string };

export function evidenceOf(rule: Restriction, file: File, why: string, lines: string): Evidence {
  return { rule, path: file.path, version: file.blob, why: quote(why), lines };
}

const MOST_REASONS = 5;

/** One piece of evidence for each rule and file, as that is what the owner gives permission for. */
export function mergeEvidence(all: Evidence[]): Evidence[] {
  return [...grouped(all, ({ rule, path }) => `${rule} ${path}`).values()].map((group) => {
    const shown = group.slice(0, MOST_REASONS);
    const more = group.length > shown.length ? [`and ${group.length - shown.length} more`] : [];
    return {
      ...group[0],
      why: [...new Set(shown.map(({ why }) => why)), ...more].join('; '),
      lines: [...new Set(shown.map(({ lines }) => lines))].join('\n'),
      tests: group.every(({ tests }) => tests) ? group.flatMap(({ tests = [] }) => tests) : undefined,
    };
  });
}
