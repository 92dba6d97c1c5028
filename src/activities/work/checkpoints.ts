// Frees the space of a pass's checkpoints, once later ones have replaced them.
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';

/** Smaller objects are left to the repack, which stores them as deltas. They may also be the loop's own texts. */
const LEAST_BYTES = 32 * 1024;

export type Checkpoint = { commit: string; tree: string; at: number };

/**
 * Deletes the large files that only `saved` hold, and no ref or commit in `kept`. `git prune` cannot do this, since
 * nothing reaches the loop's texts and candidates either.
 */
export async function pruneCheckpoints(repo: Repository, saved: Checkpoint[], kept: string[]): Promise<void> {
  const replaced = saved.filter(({ tree }) => tree !== saved.at(-1)?.tree);
  // A pool's workers upload every checkpoint that a journal names.
  if (replaced.length === 0 || repo.remote) return;
  const objectsOf = async (revisions: string[], ...flags: string[]) => {
    const args = ['rev-list', '--objects', '--no-object-names', '--unpacked', ...flags, '--stdin'];
    return (await git(repo, args, { input: revisions.map((line) => `${line}\n`).join('') })).text.split('\n');
  };
  const pathOf = (id: string) => join(repo.gitDir, 'objects', id.slice(0, 2), id.slice(2));
  const lastWritten = Math.max(...replaced.map(({ at }) => at)) + 1;
  // Git touches an object when it is written again, as by another pass that has no ref to it yet.
  const isPrunable = async (id: string) => {
    const file = await stat(pathOf(id)).catch(() => null);
    return file?.isFile() && file.size >= LEAST_BYTES && file.mtimeMs <= lastWritten;
  };

  const large: string[] = [];
  for (const id of await objectsOf(replaced.flatMap(({ commit }) => [commit, `^${commit}^`])))
    if (await isPrunable(id)) large.push(id);
  if (large.length === 0) return;
  const needed = new Set(await objectsOf(kept, '--all'));
  for (const id of large)
    if (!needed.has(id) && (await isPrunable(id))) await rm(pathOf(id), { force: true });
}
