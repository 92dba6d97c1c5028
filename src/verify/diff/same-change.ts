// Compares two versions of one item's change, which may stand on different bases.

import { changedFiles, patchOf } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { readEdits } from './edits.ts';
import { patchFiles } from './patch.ts';

type Change = { base: string; commit: string };

/** Each run of added or removed lines, under its file's name. Blank lines are left out, since a conflict moves them. */
async function blocksOf(repo: Repository, { base, commit }: Change): Promise<string[]> {
  const patch = await patchOf(repo, base, commit);
  const blocks = patchFiles(patch).flatMap(({ header, hunks }) => {
    // With no hunk, as for a binary file, only the blob ids tell the content.
    const name = hunks.length > 0 ? header.replace(/^(index|similarity) .*\n/gm, '') : header;
    const body = hunks.join('').replace(/^(\\.*|[+-]\s*?)\n/gm, '');
    return [name, ...(body.match(/(^\+.*\n)+|(^-.*\n)+/gm) ?? [])];
  });
  return patch.endsWith('left out.]\n') ? [commit] : blocks;
}

/** Git may draw the same inserted block a few lines earlier or later, which rotates its lines. */
const isRotation = (one: string, other = '') =>
  one.length === other.length && `\n${one}${one}`.includes(`\n${other}`);

/**
 * `same`: it adds and removes the same lines, in the same order. `repeated`: beyond that it only adds them again, as a
 * script does that is run twice.
 */
export async function compareChanges(repo: Repository, earlier: Change, later: Change) {
  const [was, is] = await Promise.all([blocksOf(repo, earlier), blocksOf(repo, later)]);
  if (was.length === is.length && was.every((block, index) => isRotation(block, is[index]))) return 'same';
  const [before, after] = await Promise.all([linesOf(repo, earlier), linesOf(repo, later)]);
  const hasSameLines =
    before.distinct.size === after.distinct.size &&
    [...after.distinct].every((line) => before.distinct.has(line));
  return hasSameLines && after.count > before.count ? 'repeated' : undefined;
}

async function linesOf(repo: Repository, { base, commit }: Change) {
  const lines: string[] = [];
  for await (const { path, added, removed } of readEdits(repo, await changedFiles(repo, base, commit))) {
    for (const { text } of added) lines.push(`${path} +${text}`);
    for (const { text } of removed) lines.push(`${path} -${text}`);
  }
  return { count: lines.length, distinct: new Set(lines) };
}
