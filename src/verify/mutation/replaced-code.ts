// For a refactor: the code that it replaced. A branch that is gone leaves no line to mutate, so the old one is looked at.

import { commitFiles } from '../../repo/commits.ts';
import { functionsIn } from '../syntax/languages.ts';
import type { MutationTarget } from './candidates.ts';
import { type ChangedFile, isInSpan, readChangedCode, type SourceChange, spanOf } from './changed-code.ts';

/** A commit of the new tests on the old code, and its lines in functions that the change kept and rewrote. */
export async function replacedCode(change: SourceChange, files: ChangedFile[]) {
  const edited = files.filter(({ edit }) => edit.oldBlob && edit.blob && edit.path === edit.oldPath);
  const old = edited.map(({ edit }) => ({ path: edit.path, mode: edit.mode, text: edit.before }));
  const commit = await commitFiles(change.repo, change.commit, old, 'Restore the old code');
  const reversed = await readChangedCode({ ...change, base: change.commit, commit });
  const targets = reversed.files.flatMap((file): MutationTarget[] => {
    const now = edited.find(({ edit }) => edit.path === file.edit.path)?.tree;
    if (!now || !file.tree) return [];
    const kept = new Set(functionsIn(now).map(({ name }) => name));
    const spans = functionsIn(file.tree).flatMap(({ name, node }) => (kept.has(name) ? [spanOf(node)] : []));
    const lines = file.lines.filter((line) => spans.some((span) => isInSpan(line, span)));
    return lines.length > 0 ? [{ ...file, lines, functions: [] }] : [];
  });
  return { commit, targets };
}
