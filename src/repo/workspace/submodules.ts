// Submodules are checked out in each workspace for reading and building. A loop cannot change them.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SUBMODULE_TREES } from '../copy.ts';
import { gitlinksOf } from '../git/objects.ts';
import { revision } from '../git/run.ts';
import { CHANGED, gitIn, isRealFolder, RESET_FILES, type Slot, UNTRACKED } from './slot.ts';

/** The submodules whose files were copied, outermost first, each as a slot with its own index. */
async function submodulesOf(slot: Slot, commit: string): Promise<(Slot & { tree: string })[]> {
  const trees = join(slot.repo.gitDir, SUBMODULE_TREES);
  if (!existsSync(trees)) return [];
  const found = [];
  for (const { path, id } of await gitlinksOf(slot.repo, commit)) {
    if (!existsSync(join(trees, id))) continue;
    const tree = revision(readFileSync(join(trees, id), 'utf8'));
    const index = `${slot.index}-${encodeURIComponent(path)}`;
    const inner = { ...slot, tree, index, path: join(slot.path, path) };
    found.push(inner, ...(await submodulesOf(inner, tree)));
  }
  return found;
}

export async function fillSubmodules(slot: Slot, commit: string): Promise<void> {
  for (const submodule of await submodulesOf(slot, commit))
    await gitIn(submodule, [...RESET_FILES, submodule.tree]);
}

/** After a slot was copied, has git see that its files are unchanged, so that they keep their times. */
export async function refreshIndexes(slot: Slot, commit: string): Promise<void> {
  for (const one of [slot, ...(await submodulesOf(slot, commit))])
    await gitIn(one, ['update-index', '-q', '--ignore-submodules', '--refresh']);
}

/** The folders of the submodules in which something was changed or added. */
export async function editedSubmodules(slot: Slot, commit: string): Promise<string[]> {
  const edited = [];
  for (const submodule of await submodulesOf(slot, commit)) {
    if (!isRealFolder(submodule.path)) continue;
    const listings = await Promise.all([gitIn(submodule, CHANGED), gitIn(submodule, UNTRACKED)]);
    if (listings.some(({ text }) => text)) edited.push(`${submodule.path.slice(slot.path.length + 1)}/`);
  }
  return edited;
}
