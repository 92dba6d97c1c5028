// The bare repository in which a loop's tip, steps, texts and doc set live.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { loopPaths } from '../home/paths.ts';
import { readJson } from '../home/snapshot.ts';
import { FORMAT } from '../loop/formats.ts';
import { Mistake } from '../loop/mistake.ts';
import { ownerIdentity, privateIgnoreRules, sharedGitDir } from './checkout.ts';
import { git, ownerGit } from './git.ts';
import { copyCommit } from './import.ts';
import { hasCommit } from './objects.ts';
import { DOCS, readRef, TIP } from './refs.ts';

const Origin = z.object({
  /** Keys what is cached about the repository: one made anew in the same place holds none of it. */
  instance: z.string(),
  /** The root of the owner's checkout. */
  checkout: z.string(),
  /** The owner's git folder, which outlives any one linked worktree. */
  ownerGitDir: z.string(),
  author: z.object({ name: z.string(), email: z.string() }),
  hash: z.enum(['sha1', 'sha256']),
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

/** Outranks every .gitattributes, so that files are their blobs byte for byte and no change can hide from a diff. */
export const RAW_ATTRIBUTES =
  '* -text -crlf !eol -ident !filter !working-tree-encoding !diff !merge !conflict-marker-size\n';

/** Built aside and renamed into place, so it is either whole or absent. */
export async function createRepository(
  loopId: string,
  checkoutRoot: string,
  baseCommit: string,
): Promise<Repository> {
  const { root, repository } = loopPaths(loopId);
  if (existsSync(repository)) return openRepository(loopId);
  const [ownerGitDir, author, format, ignoreRules] = await Promise.all([
    sharedGitDir(checkoutRoot),
    ownerIdentity(checkoutRoot),
    ownerGit(checkoutRoot, ['rev-parse', '--show-object-format']),
    privateIgnoreRules(checkoutRoot),
  ]);
  const origin = Origin.parse({
    instance: randomUUID(),
    checkout: checkoutRoot,
    ownerGitDir,
    author,
    hash: format.text,
  });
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
      writeFile(join(gitDir, 'info', 'attributes'), RAW_ATTRIBUTES, { flush: true }),
      writeFile(join(gitDir, 'info', 'exclude'), ignoreRules, { flush: true }),
      writeFile(join(gitDir, ORIGIN_FILE), JSON.stringify({ version: FORMAT, ...origin }), { flush: true }),
    ]);
    await copyCommit(draft, baseCommit, []);
    await git(draft, ['update-ref', TIP, baseCommit]);
    await rename(gitDir, repository);
  } catch (error) {
    await rm(gitDir, { recursive: true, force: true });
    if (!existsSync(repository)) throw error;
  }
  return openRepository(loopId);
}

export async function openRepository(loopId: string): Promise<Repository> {
  const gitDir = loopPaths(loopId).repository;
  if (!existsSync(gitDir)) {
    throw new Mistake(
      `The loop's repository ${gitDir} is gone. "handoff restore" rebuilds it from its branches.`,
    );
  }
  return { ...Origin.parse(await readJson(join(gitDir, ORIGIN_FILE))), loopId, gitDir };
}

/** Copies a commit, with its history, from the owner's repository. */
export async function importCommit(repo: Repository, commit: string): Promise<void> {
  if (await hasCommit(repo, commit)) return;
  const held = await Promise.all([readRef(repo, TIP), readRef(repo, DOCS)]);
  await copyCommit(
    repo,
    commit,
    held.filter((id) => id !== null),
  );
}
