// Copies the owner's uncommitted work into the engine's repository. Their index and their objects are only read.

import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { loopPaths } from '../../home/paths.ts';
import { asUserError } from '../checkout/checkout.ts';
import { importLfsObjects } from '../clone/lfs.ts';
import { commitTree, readCommit } from '../commits.ts';
import { copyObjects } from '../copy.ts';
import { cQuoted, type GitOptions, ownerGit } from '../git/run.ts';
import type { Repository } from '../repository.ts';
import { holdBack } from './hold-back.ts';
import { decodePath, rawPaths, slotAt, stdinOf, UNTRACKED } from './slot.ts';

/**
 * A child of `head` with what `git add --all` would stage, less what a workspace's snapshot holds back. The same
 * files give the same commit, and no change gives `head` itself.
 */
export async function commitUncommitted(repo: Repository, head: string) {
  const { checkout, ownerGitDir, gitDir } = repo;
  const slot = { ...slotAt(repo, loopPaths(repo.loopId).root), path: checkout };
  const { text: index } = await ownerGit(checkout, [
    'rev-parse',
    '--path-format=absolute',
    '--git-path',
    'index',
  ]);
  await Promise.all([rm(slot.index, { force: true }), rm(`${slot.index}.lock`, { force: true })]);
  // Git uses the index's mtime to tell which files changed too recently to trust their timestamps.
  if (existsSync(index)) await cp(index, slot.index, { preserveTimestamps: true });

  const env = {
    GIT_INDEX_FILE: slot.index,
    GIT_OBJECT_DIRECTORY: join(gitDir, 'objects'),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: cQuoted(join(ownerGitDir, 'objects')),
  };
  const config = ['core.splitIndex=false', 'index.sparse=false', 'core.safecrlf=false'];
  const run = (args: string[], options?: GitOptions) =>
    ownerGit(checkout, args, { ...options, env, config }).catch(asUserError('read the uncommitted files'));
  await run(['add', '--update']);
  const { added, heldBack } = await holdBack(slot, rawPaths(await run(UNTRACKED)));
  if (added.length > 0)
    await run(['update-index', '--add', '--replace', '-z', '--stdin'], { input: stdinOf(added) });
  const [{ text: tree }, last] = await Promise.all([run(['write-tree']), readCommit(repo, head)]);
  const leftOut = heldBack.map(decodePath);
  if (tree === last.tree) return { commit: head, leftOut };

  const commit = await commitTree(repo, {
    tree,
    parents: [head],
    message: 'Uncommitted work',
    date: last.date,
  });
  // What the owner has staged is among their objects alone.
  await copyObjects(repo, ownerGitDir, [commit, `^${head}`]);
  if (repo.gitSettings.lfs) await importLfsObjects(repo);
  return { commit, leftOut };
}
