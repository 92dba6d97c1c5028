import { commitTree, mergeTrees } from '../../repo/commits.ts';
import { readFileAt } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';

/** In a merge, its author answers only for how its tree differs from git's own. */
export async function plainMerge(repo: Repository, work: { base: string; commit: string }, theirs: string) {
  const { tree, conflicts } = await mergeTrees(repo, work.base, theirs);
  const texts = await Promise.all(conflicts.map((path) => readFileAt(repo, work.commit, path)));
  const marked = conflicts.filter((_, index) => /^(<{7}|>{7}) /m.test(texts[index] ?? ''));
  return {
    commit: await commitTree(repo, { tree, parents: [work.base], message: 'Merge, as git alone does it' }),
    unresolved: marked.map((path) => `${path} still has conflict markers. Resolve them.`),
  };
}
