// The bare repository in which a loop's tip, steps, texts and doc set live.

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
import { importLfsObjects } from './clone/lfs.ts';
import { copyCommit, copyRefs } from './copy.ts';
import { writeDurably } from './git/objects.ts';
import { git, ownerGit } from './git/run.ts';
import { DOCS, TIP } from './refs.ts';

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
