import { basename, dirname } from 'node:path/posix';
import { KINDS } from '../../loop/state/kinds.ts';
import type { FileChange } from '../../repo/diff.ts';
import type { Edit, Line } from '../inspect/edits.ts';
import type { ProofContext } from './context.ts';

/** A line that does nothing but import, with the module as its first group. */
const IMPORTS = [
  /^(?:import\b[^;()]*|\}\s*from\s*)['"]([^'"]+)['"];?$/,
  /^(?:const|let|var)\s[^=;]+=\s*require\(['"]([^'"]+)['"]\);?$/,
  /^from\s+([\w.]+\s+import\s+\w+)[\w\s,]*$/,
  /^(?:import|use)\s+([\w.:]+)[\w\s,{}*]*;?$/,
  /^#\s*include\s*["<](.+)[">]$/,
  /^(?:\w+ )?"([\w.-]+\/[\w./-]+)"$/,
];

/** For each line that is not blank, the words of the module that it imports, or null if it is no import. */
function importsIn(lines: Line[]): (string[] | null)[] {
  const moduleIn = (text: string) => IMPORTS.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return lines.flatMap(({ text }) => (text.trim() ? [moduleIn(text.trim())?.split(/[^\w-]+/) ?? null] : []));
}

const partsOf = ({ path }: FileChange) => path.replace(/\.\w+$/, '').split('/');

/** Whether a test only moved with the code, or only had its imports updated. It then still makes its old assertions. */
export function onlyFollowsCode({ item, changes, isTest }: ProofContext, edit: Edit): boolean {
  if (!KINDS[item.kind].mayMoveTests || edit.status === 'deleted') return false;
  if (edit.status === 'renamed') {
    const travelsWith = ({ status, oldPath, path }: FileChange) =>
      status === 'renamed' &&
      !isTest(path) &&
      dirname(oldPath) === dirname(edit.oldPath) &&
      dirname(path) === dirname(edit.path);
    if (basename(edit.oldPath) !== basename(edit.path) || !changes.some(travelsWith)) return false;
    if ([...edit.removed, ...edit.added].every(({ text }) => /^package [\w.]+;?$/.test(text))) return true;
  }
  const present = changes.filter(({ status }) => status !== 'deleted');
  const code = new Set(present.flatMap((file) => (isTest(file.path) ? [] : partsOf(file).slice(-2))));
  const newAmongTests = present.filter(({ path, status }) => isTest(path) && status !== 'modified');
  const standIns = new Set(newAmongTests.map((file) => partsOf(file).at(-1)));
  const added = importsIn(edit.added);
  return (
    added.length > 0 &&
    importsIn(edit.removed).every(Boolean) &&
    added.every((words) => words?.some((word) => code.has(word)) && !words.some((word) => standIns.has(word)))
  );
}
