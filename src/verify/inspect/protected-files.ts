// Changes to the files that the owner protects, and to those that are always protected.

import type { Evidence } from '../../loop/schema/texts.ts';
import type { FileEdit } from '../diff/edits.ts';
import { jsonTable } from '../project/formats.ts';
import { evidenceOf, showEdit } from './evidence.ts';

/** A hook has one of these names in whichever folder core.hooksPath names. */
const HOOK_NAME =
  /(^|\/)(pre-(commit|push|merge-commit)|(prepare-)?commit-msg|post-(commit|checkout|merge))$/i;

const HOOK_SETTINGS =
  /(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.(huskyrc|lintstagedrc)(\.\w+)?|(husky|lint-staged)\.config\.\w+|\.?simple-git-hooks\.\w+|\.overcommit\.yml)$/i;

const ALWAYS: [RegExp, what: string][] = [
  [/(^|\/)handoff\.ya?ml$/i, "the loop's settings"],
  [/(^|\/)(AGENTS|CLAUDE)(\.(local|override))?\.md$/i, 'instructions to agents'],
  [/(^|\/)\.(husky|git-?hooks|hooks|lefthook)(\/|$)|(^|\/)git-?hooks\//i, 'a git hook'],
  [HOOK_NAME, 'a git hook'],
  [HOOK_SETTINGS, 'the settings of git hooks'],
  [/(^|\/)\.claude\/(settings(\.local)?\.json$|hooks\/)/i, "an agent's hooks"],
];

function hooksIn(manifest: string): string {
  const json = jsonTable(manifest);
  return JSON.stringify(['husky', 'simple-git-hooks', 'lint-staged', 'pre-commit'].map((key) => json[key]));
}

export function protectedFiles(edit: FileEdit, isListed: (path: string) => boolean): Evidence[] {
  const verb = { added: 'adds', modified: 'changes', deleted: 'deletes', renamed: 'moves' }[edit.status];
  const ends = edit.status === 'renamed' ? [edit, { path: edit.oldPath, blob: '' }] : [edit];
  const reasonFor = (path: string) => {
    if (isListed(path)) return 'a protected file';
    const changesHooks = /(^|\/)package\.json$/.test(path) && hooksIn(edit.before) !== hooksIn(edit.after);
    return changesHooks ? 'the settings of git hooks' : null;
  };
  return ends.flatMap((file) => {
    const what = ALWAYS.find(([pattern]) => pattern.test(file.path))?.[1] ?? reasonFor(file.path);
    return what ? evidenceOf('protected', file, `${verb} ${what}`, showEdit(edit)) : [];
  });
}
