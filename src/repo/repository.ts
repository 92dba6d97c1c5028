// The bare repository in which a loop's tip, steps, texts and doc set live, and the copying of commits into it.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../errors.ts';
import { FORMAT } from '../format.ts';
import { readDerived, readIfPresent, writeJson } from '../home/files.ts';
import { loopPaths } from '../home/paths.ts';
import { ownerIdentity, privateIgnoreRules, sharedGitDir } from './checkout/checkout.ts';
import { GitSettings, readGitSettings } from './checkout/git-settings.ts';
import { repositoryRoot } from './checkout/root.ts';
import { importLfsObjects } from './clone/lfs.ts';
import { fetchMissing, isPartialClone } from './clone/partial.ts';
import { LIST_REFS, parseRefs, readCloneRefs, saveCloneRefs } from './clone/refs.ts';
import { describeObjects, gitlinksOf, hasCommit, type ObjectStore, writeDurably } from './git/objects.ts';
import { cQuoted, git, ownerGit, revision } from './git/run.ts';
import { DOCS, readRef, TIP } from './refs.ts';

const Origin = z.object({
  /** A cache key. A repository recreated at the same path gets a new one. */
  instance: z.string(),
  /** The root of the owner's checkout. On a pool's worker, the folder that holds the files that it grants. */
  checkout: z.string(),
  /** The owner's git folder, which outlives any one linked worktree. Empty on a pool's worker. */
  ownerGitDir: z.string(),
  author: z.object({ name: z.string(), email: z.string() }),
  hash: z.enum(['sha1', 'sha256']),
  /** Where a pool runs the loop. */
  remote: z.object({ url: z.string(), key: z.string() }).optional(),
  /** On a pool's worker, the folder that has the owner's commit hooks. */
  hooks: z.string().optional(),
  gitSettings: GitSettings.prefault({}),
});

export type Repository = z.infer<typeof Origin> & { loopId: string; gitDir: string };

const ORIGIN_FILE = 'origin.json';

const CONFIG = `[core]
  hooksPath = /dev/null
  quotePath = false
  fsync = objects,reference
  fsyncMethod = batch
  logAllRefUpdates = false
[gc]
  auto = 0
  pruneExpire = never
[maintenance]
  auto = false
[repack]
  writeBitmaps = false
[merge]
  directoryRenames = false
[uploadpack]
  allowAnySHA1InWant = true
`;

/** Overrides every .gitattributes, so that no change can hide from a diff, and no conflict from a merge. */
const PLAIN_DIFFS = '* !diff !merge !conflict-marker-size\n';

/** Path in a git folder → the owner's uncommitted attributes. */
export const attributeFiles = ({ text }: GitSettings) => ({
  'info/attributes': `${text.localAttributes}\n${PLAIN_DIFFS}`,
  'info/global-attributes': text.globalAttributes,
});

export async function setGitSettings(repo: Repository, gitSettings: GitSettings): Promise<void> {
  for (const [path, text] of Object.entries(attributeFiles(gitSettings)))
    await writeDurably(repo, path, text);
  Object.assign(repo, await changeOrigin(repo, { gitSettings }));
}

/** Takes the owner's git settings, tags and branches as they are now. */
export async function followCheckout(repo: Repository): Promise<void> {
  await Promise.all([setGitSettings(repo, await readGitSettings(repo.checkout)), copyRefs(repo)]);
  if (repo.gitSettings.lfs) await importLfsObjects(repo);
}

/** Of local branches, which may be private, only the usual bases of a comparison are copied. */
async function copyRefs(repo: Repository): Promise<void> {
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

export async function createRepository(loopId: string, checkout: string, baseCommit: string) {
  if (existsSync(loopPaths(loopId).repository)) return openRepository(loopId);
  const [ownerGitDir, author, format, ignoreRules] = await Promise.all([
    sharedGitDir(checkout),
    ownerIdentity(checkout),
    ownerGit(checkout, ['rev-parse', '--show-object-format']),
    privateIgnoreRules(checkout),
  ]);
  const hash = Origin.shape.hash.parse(format.text);
  return buildRepository(loopId, { checkout, ownerGitDir, author, hash }, async (draft) => {
    await writeFile(join(draft.gitDir, 'info', 'exclude'), ignoreRules, { flush: true });
    await copyCommit(draft, baseCommit, []);
    await git(draft, ['update-ref', TIP, baseCommit]);
    await followCheckout(draft);
  });
}

/** Builds in a temporary folder and renames it, so the repository is either complete or absent. */
export async function buildRepository(
  loopId: string,
  given: Omit<z.input<typeof Origin>, 'instance'>,
  fill?: (draft: Repository) => Promise<void>,
): Promise<Repository> {
  const { root, repository } = loopPaths(loopId);
  const origin = Origin.parse({ ...given, instance: randomUUID() });
  await mkdir(root, { recursive: true, mode: 0o700 });
  const gitDir = await mkdtemp(`${repository}.`);
  const draft = { ...origin, loopId, gitDir };
  try {
    const layout = ['--bare', '--template=', '--initial-branch=tip', `--object-format=${origin.hash}`];
    await git(draft, ['init', '--quiet', ...layout]);
    await mkdir(join(gitDir, 'info'));
    await Promise.all([
      writeFile(join(gitDir, 'config'), CONFIG, { flag: 'a', flush: true }),
      writeFile(join(gitDir, 'HEAD'), `ref: ${TIP}\n`, { flush: true }),
      setGitSettings(draft, origin.gitSettings),
    ]);
    await fill?.(draft);
    await rename(gitDir, repository);
  } catch (error) {
    await rm(gitDir, { recursive: true, force: true });
    if (!existsSync(repository)) throw error;
  }
  return openRepository(loopId);
}

export async function changeOrigin<Change extends Partial<Repository>>(repo: Repository, change: Change) {
  const changed = { ...repo, ...change };
  await writeJson(join(repo.gitDir, ORIGIN_FILE), { version: FORMAT, ...Origin.parse(changed) });
  return changed;
}

export async function openRepository(loopId: string): Promise<Repository> {
  const gitDir = loopPaths(loopId).repository;
  const advice = '"handoff restore" rebuilds it from its branches.';
  if (!existsSync(gitDir)) throw new UserError(`The loop's repository ${gitDir} is gone. ${advice}`);
  const origin = Origin.safeParse(await readDerived(join(gitDir, ORIGIN_FILE))).data;
  if (!origin) throw new UserError(`The loop's repository ${gitDir} is damaged. ${advice}`);
  const { checkout, ownerGitDir } = origin;
  // The worktree in which the loop started may have been removed. The main one then stands in for it.
  const isGone =
    ownerGitDir && join(checkout, '.git') !== ownerGitDir && !existsSync(checkout) && existsSync(ownerGitDir);
  const main = basename(ownerGitDir) === '.git' ? dirname(ownerGitDir) : ownerGitDir;
  return { ...origin, checkout: isGone ? main : checkout, loopId, gitDir };
}

/** What is wrong with a loop's repository, or null. It reads every loose object, so it is for `doctor` and `restore`. */
export async function repositoryDamage(loopId: string): Promise<string | null> {
  const { repository, origin } = loopPaths(loopId);
  // Throws for a newer format, which is not damage.
  await readDerived(origin);
  async function examine() {
    const repo = await openRepository(loopId);
    await git(repo, ['show-ref', '--verify', TIP, DOCS]);
    await git(repo, ['fsck', '--no-full', '--no-dangling', '--no-reflogs']);
    const has = (file: string, text: string) => readIfPresent(join(repository, file))?.includes(text);
    // Both texts end their files, so a truncation loses them.
    if (!has('info/attributes', '!conflict-marker-size\n') || !has('config', 'allowAnySHA1InWant = true'))
      throw new Error();
    return null;
  }
  // Tried twice, because a running loop may write in the middle of a check.
  return examine()
    .catch(examine)
    .catch(() => `${repository} is ${existsSync(repository) ? 'damaged' : 'gone'}`);
}

/** Replaces a damaged repository. The old one is set aside, and its refs are fetched from it if git can still read them. */
export async function replaceRepository(loopId: string, checkout: string, baseCommit: string) {
  const { repository } = loopPaths(loopId);
  const aside = `${repository}.damaged-${Date.now()}`;
  if (existsSync(repository)) await rename(repository, aside);
  const repo = await createRepository(loopId, checkout, baseCommit);
  if (!existsSync(aside)) return repo;
  await writeFile(join(aside, 'HEAD'), `ref: ${TIP}\n`);
  await copyFile(join(repository, 'config'), join(aside, 'config'));
  const fetch = ['fetch', '--quiet', '--update-head-ok', '--update-shallow', aside, '+refs/*:refs/*'];
  await git(repo, ['-c', 'protocol.file.allow=always', ...fetch]).catch(() => {});
  return repo;
}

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
async function copyCommit(repo: Repository, commit: string, present: string[]): Promise<void> {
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
