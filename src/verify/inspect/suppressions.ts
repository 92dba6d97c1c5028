// Comments and attributes that silence a checker. One for a whole file needs permission, and the others are listed.
import { without } from '../../lists.ts';
import type { Evidence, Suppression } from '../../loop/schema/texts.ts';
import type { FileEdit, NumberedLine } from '../diff/edits.ts';
import type { Suppressions } from '../syntax/grammar.ts';
import { grammarOf, parse } from '../syntax/languages.ts';
import { findKinds, lineOf } from '../syntax/tree.ts';
import { evidenceOf, quote, showLines } from './evidence.ts';

/** `is`: it silences a line or a block, or the whole file, or it holds the whole file to stricter rules. */
type Directive = NumberedLine & { is: 'local' | 'file' | 'demand'; rules: string[] };

/** A file's directives, before and after an edit. */
export type Directives = { edit: FileEdit; was: Directive[]; is: Directive[] };

const EVERY_RULE = '*';
const EXPLANATION = /\/\/[^\n]*|\s--\s.*|reason *=.*|: (?!["']?(off|0)\b).*/gs;

async function directivesIn(path: string, text: string, known: Suppressions): Promise<Directive[]> {
  const tree = await parse(path, text);
  if (!tree) return [];
  const nodes = findKinds(tree.root, [...tree.grammar.comments, ...(known.kinds ?? [])]);
  const length = text.trimEnd().split('\n').length;
  return nodes.flatMap((node, index): Directive[] => {
    const line = { number: lineOf(node), text: node.text().trim() };
    const demand = known.demands?.exec(line.text);
    const wide = known.file.exec(line.text);
    const listed = (demand ?? wide)?.slice(1).join('').replace(EXPLANATION, '');
    const rules = listed?.match(/[\w@][\w@/:.=-]*/g) ?? [EVERY_RULE];
    if (demand) return [{ ...line, is: 'demand', rules }];
    if (!wide && !known.line.test(line.text)) return [];
    // A block that ends again is local, unless next to nothing of the file is outside it.
    const end = wide && nodes.slice(index + 1).find((later) => known.ends?.test(later.text()));
    const isBlock = end && lineOf(end) - line.number < Math.max(length * 0.9 - 1, 3);
    return [
      { ...line, is: wide && !isBlock && (known.reachesFile?.(node) ?? true) ? 'file' : 'local', rules },
    ];
  });
}

/** Null for the many edits that touch no directive. They are not parsed. */
export async function directivesOf(edit: FileEdit): Promise<Directives | null> {
  const known = grammarOf(edit.path)?.suppressions;
  const patterns = [known?.line, known?.file, known?.ends, known?.demands];
  const isDirective = (text: string) => patterns.some((pattern) => pattern?.test(text));
  // A line in the middle of a long directive does not look like one.
  const spansLines = /^(#!\[\w+\(|\/\* *eslint[\w-]*|@SuppressWarnings\(\{)$/m.test(edit.after);
  if (
    !known ||
    !(spansLines || [...edit.added, ...edit.removed].some(({ text }) => isDirective(text.trim())))
  )
    return null;
  const [was, is] = [
    await directivesIn(edit.oldPath, edit.before, known),
    await directivesIn(edit.path, edit.after, known),
  ];
  return { edit, was, is };
}

const rulesOf = (all: Directive[], kind: Directive['is']) =>
  all.flatMap(({ is, rules }) => (is === kind ? rules : []));

/** Of a directive that spans lines, those that the edit changed. */
function changedIn(directives: Directive[], changed: NumberedLine[]): NumberedLine[] {
  return directives.flatMap(({ number, text }) => {
    const lines = text.split('\n').map((text, index) => ({ number: number + index, text }));
    const own = lines.filter((line) => changed.some((one) => one.number === line.number));
    return own.length > 0 ? own : lines;
  });
}

export function silencedFiles(files: Directives[]): Evidence[] {
  return files.flatMap(({ edit, was, is }) => {
    // Code that is split off may take its file's directives along.
    const had = rulesOf(edit.status === 'added' ? files.flatMap((file) => file.was) : was, 'file');
    const isNew = (rule: string) => !had.includes(rule) && !had.includes(EVERY_RULE);
    const added = is.filter((one) => one.is === 'file' && one.rules.some(isNew));
    const kept = rulesOf(is, 'demand');
    const dropped =
      edit.status === 'deleted'
        ? []
        : was.filter((one) => one.is === 'demand' && one.rules.some((rule) => !kept.includes(rule)));
    if (added.length + dropped.length === 0) return [];
    return evidenceOf(
      'gates',
      edit,
      'turns a check off for the whole file',
      showLines(changedIn(dropped, edit.removed), changedIn(added, edit.added)),
    );
  });
}

const MOST_LISTED = 200;

/** Those that a change adds, and does not merely move. */
export function newSuppressions(files: Directives[]): Suppression[] {
  const touched = (side: 'was' | 'is', lines: 'removed' | 'added') =>
    files.flatMap((file) => {
      const numbers = new Set(file.edit[lines].map(({ number }) => number));
      const own = file[side].filter(({ is }) => is !== 'demand');
      const others = file[side === 'is' ? 'was' : 'is'];
      // Those on unchanged lines cancel first, so that what is left has the right line.
      const ranked = own.sort((a, b) => Number(numbers.has(a.number)) - Number(numbers.has(b.number)));
      return without(ranked, others, ({ text }) => text).map(({ number, text }) => ({
        path: file.edit.path,
        line: number,
        text,
      }));
    });
  return without(touched('is', 'added'), touched('was', 'removed'), ({ text }) => text)
    .slice(0, MOST_LISTED)
    .map((one) => ({ ...one, text: quote(one.text.replace(/\s+/g, ' ')) }));
}
