// Copies objects from the owner's repository into the engine's. Agents can read the engine's objects, so only objects
// reachable from the commit are copied, never stashes or other branches.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { repositoryRoot } from './checkout/root.ts';
import { describeObjects, type ObjectStore, writeDurably } from './git/objects.ts';
import { git, quoted, revision } from './git/run.ts';
import { gitlinksOf } from './git/trees.ts';

type SourceRepository = { checkout: string; ownerGitDir: string };

/** Skips the history of `present`. The commit is copied last, so its presence means that the copy is complete. */
export async function copyCommit(
  repo: ObjectStore & SourceRepository,
  commit: string,
  present: string[],
): Promise<void> {
  await copySubmodules(repo, repo, commit);
  await copyShallowCommits(repo);
  await copyObjects(repo, repo.ownerGitDir, [revision(commit), ...present.map((id) => `^${id}`)]);
}

/** Copies a commit's files from another repository, without history. Returns their tree. */
export async function copyFiles(
  store: ObjectStore,
  source: SourceRepository,
  commit: string,
): Promise<string> {
  const [tree] = await describeObjects({ ...store, gitDir: source.ownerGitDir }, [`${commit}^{tree}`]);
  if (!tree)
    throw new UserError(
      `${source.checkout} lacks the commit ${commit}. Run "git submodule update --recursive" to fetch it.`,
    );
  await copySubmodules(store, source, commit);
  await copyObjects(store, source.ownerGitDir, [tree.id]);
  return tree.id;
}

/** Reuses packed bytes as they are, avoiding the compression and indexing that make a clone slow. */
export async function copyObjects(
  store: ObjectStore,
  fromGitDir: string,
  revisions: string[],
): Promise<void> {
  const pack = join(store.gitDir, 'objects', 'pack', 'pack');
  await git(store, ['pack-objects', '--quiet', '--revs', '--window=0', '--delta-base-offset', pack], {
    input: `${revisions.join('\n')}\n`,
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted(join(fromGitDir, 'objects')) },
  });
}

/** Copies the boundary commits of a shallow clone, except those that the engine's repository already has. */
async function copyShallowCommits(repo: ObjectStore & SourceRepository): Promise<void> {
  const theirs = await shallowCommits(repo.ownerGitDir);
  const found = await describeObjects(repo, theirs);
  const unseen = theirs.filter((_, at) => !found[at]);
  if (unseen.length === 0) return;
  const boundary = new Set([...(await shallowCommits(repo.gitDir)), ...unseen]);
  await writeDurably(repo, 'shallow', `${[...boundary].join('\n')}\n`);
}

async function shallowCommits(gitDir: string): Promise<string[]> {
  const file = join(gitDir, 'shallow');
  return existsSync(file) ? (await readFile(file, 'utf8')).split('\n').filter(Boolean) : [];
}

/** A folder with one file per copied submodule commit, containing the id of its tree. */
export const SUBMODULE_TREES = 'submodules';

/** Copies the files, not the history, of each submodule that the owner has checked out. */
async function copySubmodules(store: ObjectStore, source: SourceRepository, commit: string): Promise<void> {
  for (const { path, id } of await gitlinksOf({ ...store, gitDir: source.ownerGitDir }, commit)) {
    const checkout = join(source.checkout, path);
    const found = repositoryRoot(checkout);
    const record = join(SUBMODULE_TREES, id);
    if (!found || found.key === source.ownerGitDir || existsSync(join(store.gitDir, record))) continue;
    await writeDurably(store, record, await copyFiles(store, { checkout, ownerGitDir: found.key }, id));
  }
}
