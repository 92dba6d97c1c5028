// Copies commits, refs and submodules from the owner's repositories into the engine's.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { readIfPresent } from '../home/files.ts';
import { repositoryRoot } from './checkout/root.ts';
import { importLfsObjects } from './clone/lfs.ts';
import { fetchMissing, isPartialClone } from './clone/partial.ts';
import { LIST_REFS, parseRefs, readCloneRefs, saveCloneRefs } from './clone/refs.ts';
import { describeObjects, gitlinksOf, hasCommit, type ObjectStore, writeDurably } from './git/objects.ts';
import { cQuoted, git, revision } from './git/run.ts';
import { DOCS, readRef, TIP } from './refs.ts';
import type { Repository } from './repository.ts';

/** Copies a commit, with its history, from the owner's repository. */
export async function importCommit(repo: Repository, commit: string): Promise<void> {
  if (await hasCommit(repo, commit)) return copyMissingFiles(repo, commit);
  const heads = await Promise.all([readRef(repo, TIP), readRef(repo, DOCS)]);
  const present = heads.filter((id) => id !== null);
  await copyCommit(repo, commit, present);
}

/** In a partial clone, a commit that came as history or with a branch may have come without its files. */
async function copyMissingFiles(repo: Repository, commit: string): Promise<void> {
  if (!isPartialClone(repo.ownerGitDir)) return;
  const listing = ['rev-list', '--objects', '--quiet', '--no-walk', commit];
  if ((await git(repo, listing, { okCodes: [128] })).code !== 0) await copyFiles(repo, repo, commit);
}

/** Copies what a workspace needs of a commit that came only as history: its files, and its submodules'. */
export async function completeCommit(repo: Repository, commit: string): Promise<void> {
  await copyMissingFiles(repo, commit);
  if (existsSync(join(repo.checkout, '.gitmodules'))) await copySubmodules(repo, repo, commit);
}

type SourceRepository = { checkout: string; ownerGitDir: string };

/**
 * Agents can read the engine's objects, so this copies only what the commit reaches, never stashes or private branches.
 * It skips the history of `present`. The commit is copied last, so its presence means that the copy is complete.
 */
export async function copyCommit(repo: Repository, commit: string, present: string[]): Promise<void> {
  await fetchMissing(repo.ownerGitDir, ['--no-walk', revision(commit)]);
  await copySubmodules(repo, repo, commit);
  await copyShallowCommits(repo);
  await copyObjects(repo, repo.ownerGitDir, [revision(commit), ...present.map((id) => `^${id}`)]);
}

/** Copies a commit's files from another repository, without history. Returns their tree. */
export async function copyFiles(store: ObjectStore, source: SourceRepository, commit: string) {
  await fetchMissing(source.ownerGitDir, ['--no-walk', '--ignore-missing', revision(commit)]);
  const [tree] = await describeObjects({ ...store, gitDir: source.ownerGitDir }, [`${commit}^{tree}`]);
  if (!tree)
    throw new UserError(
      `${source.checkout} lacks the commit ${commit}. Run "git submodule update --recursive" to fetch it.`,
    );
  await copySubmodules(store, source, commit);
  await copyObjects(store, source.ownerGitDir, [tree.id]);
  if (existsSync(join(source.ownerGitDir, 'lfs')))
    await importLfsObjects({ ...source, gitDir: store.gitDir });
  return tree.id;
}

/** Reuses packed bytes as they are, avoiding the compression and indexing that make a clone slow. */
export async function copyObjects(store: ObjectStore, fromGitDir: string, revisions: string[]) {
  const pack = join(store.gitDir, 'objects', 'pack', 'pack');
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: cQuoted(join(fromGitDir, 'objects')) };
  const packing = ['pack-objects', '--quiet', '--non-empty', '--window=0', '--delta-base-offset', pack];
  const input = revisions.map((name) => `${name}\n`).join('');
  if (!isPartialClone(fromGitDir)) return void (await git(store, [...packing, '--revs'], { input, env }));
  // Only rev-list can walk past a missing tree.
  const listing = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', '--stdin'];
  await git(store, packing, { input: (await git(store, listing, { input, env })).bytes, env });
}

/** Copies the boundary commits of a shallow clone, except those that the engine's repository already has. */
async function copyShallowCommits(repo: Repository): Promise<void> {
  const shallowIn = (gitDir: string) => readIfPresent(join(gitDir, 'shallow'))?.match(/.+/g) ?? [];
  const theirs = shallowIn(repo.ownerGitDir);
  const found = await describeObjects(repo, theirs);
  const unseen = theirs.filter((_, at) => !found[at]);
  if (unseen.length === 0) return;
  const boundary = new Set([...shallowIn(repo.gitDir), ...unseen]);
  await writeDurably(repo, 'shallow', `${[...boundary].join('\n')}\n`);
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

/** Of local branches, which may be private, only the usual bases of a comparison are copied. */
export async function copyRefs(repo: Repository): Promise<void> {
  const owner = { gitDir: repo.ownerGitDir };
  const patterns = ['refs/tags', 'refs/remotes', 'refs/heads/main', 'refs/heads/master'];
  const refs = parseRefs((await git(owner, [...LIST_REFS, ...patterns])).text);
  const known = readCloneRefs(repo.gitDir);
  if (JSON.stringify(refs) === JSON.stringify(known)) return;
  const present = [...known.map(({ id }) => id), await readRef(repo, TIP)].filter((id) => id !== null);
  // For "git diff origin/main". A loop can start without it, as when the machine is offline.
  const upstream = refs.filter(({ target }) => target).map(({ id }) => id);
  if (upstream.length > 0) await fetchMissing(repo.ownerGitDir, ['--no-walk', ...upstream]).catch(() => {});
  await copyShallowCommits(repo);
  await copyObjects(repo, repo.ownerGitDir, [...refs.map(({ id }) => id), ...present.map((id) => `^${id}`)]);
  await saveCloneRefs(repo, refs);
}
