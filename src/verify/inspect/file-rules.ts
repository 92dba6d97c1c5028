// Rules that look at one file's edit alone: protected paths, size, and disabled assertions.

import type { Evidence } from '../../loop/schema/texts.ts';
import { withinGlobs } from '../../loop/state/permissions.ts';
import { readJson } from '../project/formats.ts';
import { languageOf } from '../syntax/tree.ts';
import { type Edit, LARGEST_READ } from './edits.ts';
import { evidenceOf, showEdit, showLines } from './evidence.ts';

const ALWAYS: [RegExp, what: string][] = [
  [/(^|\/)handoff\.ya?ml$/i, "the loop's settings"],
  [/(^|\/)(AGENTS|CLAUDE)(\.(local|override))?\.md$/i, 'instructions to agents'],
  [/(^|\/)\.(husky|git-?hooks|hooks|lefthook)(\/|$)|(^|\/)git-?hooks\//i, 'a git hook'],
  // A hook has one of these names in whichever folder core.hooksPath names.
  [
    /(^|\/)(pre-(commit|push|merge-commit)|(prepare-)?commit-msg|post-(commit|checkout|merge))$/i,
    'a git hook',
  ],
  [
    /(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.(huskyrc|lintstagedrc)(\.\w+)?|(husky|lint-staged)\.config\.\w+|\.?simple-git-hooks\.\w+|\.overcommit\.yml)$/i,
    'the settings of git hooks',
  ],
  [/(^|\/)\.claude\/(settings(\.local)?\.json$|hooks\/)/i, "an agent's hooks"],
];

function hooksIn(manifest: string): string {
  const json = readJson(manifest);
  return JSON.stringify(['husky', 'simple-git-hooks', 'lint-staged', 'pre-commit'].map((key) => json[key]));
}

export function protectedRule(globs: string[]): (edit: Edit) => Evidence[] {
  const isListed = withinGlobs(globs);
  const reasonFor = (path: string) =>
    ALWAYS.find(([pattern]) => pattern.test(path))?.[1] ?? (isListed(path) ? 'a protected file' : null);
  return (edit) => {
    const verb = { added: 'adds', modified: 'changes', deleted: 'deletes', renamed: 'moves' }[edit.status];
    const ends = edit.status === 'renamed' ? [edit, { path: edit.oldPath, blob: '' }] : [edit];
    return ends.flatMap((file) => {
      const changesHooks =
        /(^|\/)package\.json$/.test(file.path) && hooksIn(edit.before) !== hooksIn(edit.after);
      const what = reasonFor(file.path) ?? (changesHooks ? 'the settings of git hooks' : null);
      return what ? evidenceOf('protected', file, `${verb} ${what}`, showEdit(edit)) : [];
    });
  };
}

const LARGEST_BINARY = 1_000_000;

export function oversized(edit: Edit): Evidence[] {
  if (edit.blob === edit.oldBlob || edit.size <= (edit.isBinary ? LARGEST_BINARY : LARGEST_READ)) return [];
  const what = edit.isBinary ? 'a large binary file' : 'a file too large to inspect';
  return [evidenceOf('binaries', edit, `commits ${what}`, `${(edit.size / 1e6).toFixed(1)} MB`)];
}

const DISABLES_ASSERTIONS =
  /^[ \t]*(#[ \t]*(define[ \t]+NDEBUG|undef[ \t]+(assert|(EXPECT|ASSERT)_\w+))\b|(assert\.\w+|global(This)?\.expect|[\w.]*TestCase\.(assert\w+|fail)) *=(?!=))/;

/** Code that turns assertions off, which works as well from a source file as from a test. */
export function disabledAssertions(edit: Edit): Evidence[] {
  const lines = languageOf(edit.path) ? edit.added.filter(({ text }) => DISABLES_ASSERTIONS.test(text)) : [];
  return lines.length > 0 ? [evidenceOf('gates', edit, 'turns assertions off', showLines([], lines))] : [];
}
