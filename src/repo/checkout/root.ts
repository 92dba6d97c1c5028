// Finds the owner's repository without starting git. `status` imports this, so it must stay quick to load.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export type RepositoryRoot = {
  root: string;
  /** The git folder that all of the repository's worktrees share. */
  key: string;
};

export function repositoryRoot(cwd: string): RepositoryRoot | null {
  if (!existsSync(cwd)) return null;
  for (let root = realpathSync.native(cwd); ; root = dirname(root)) {
    const gitDir = gitDirOf(root);
    if (gitDir && existsSync(join(gitDir, 'HEAD'))) {
      const common = join(gitDir, 'commondir');
      const shared = existsSync(common) ? resolve(gitDir, readFileSync(common, 'utf8').trim()) : gitDir;
      return { root, key: realpathSync.native(shared) };
    }
    if (root === dirname(root)) return null;
  }
}

function gitDirOf(folder: string): string | null {
  const dotGit = join(folder, '.git');
  const found = statSync(dotGit, { throwIfNoEntry: false });
  if (!found) return null;
  if (found.isDirectory()) return dotGit;
  const pointer = /^gitdir: (.+)/.exec(readFileSync(dotGit, 'utf8'))?.[1];
  return pointer ? resolve(folder, pointer) : null;
}
