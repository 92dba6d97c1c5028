// Turns a workspace's files into a tree.

import { lstatSync } from 'node:fs';
import { link, rm } from 'node:fs/promises';
import { normalize } from 'node:path';
import { treeOf } from '../commits.ts';
import { foldersOf } from '../git/objects.ts';
import { GitError, type GitOptions } from '../git/run.ts';
import { type FilterAccess, planStaging, rememberAgentsBlobs } from './filters.ts';
import { gainsKey, holdBack } from './hold-back.ts';
import type { RawPath, Slot } from './slot.ts';
import { CHANGED, decodePath, excluding, gitIn, onDisk, rawPaths, stdinOf, UNTRACKED } from './slot.ts';
import { editedSubmodules } from './submodules.ts';

export type WorkspaceSnapshot = {
  tree: string;
  /** What was left out: new .env and key files, build output and nested repositories, and edits in submodules. */
  heldBack: string[];
  /** Files that were left out because their filter stands in the way, which only the owner can change. With the reason. */
  unfiltered: string[];
  /** Files that were left out because git cannot store them as they are, such as in the wrong encoding. */
  invalid: string[];
};

type Contents = FilterAccess & { commit: string; kept: string[]; never: string[]; keys: string[] };

/** The slot's index stays at `commit`, so that snapshots are independent of each other. */
export async function takeSnapshot(
  slot: Slot,
  { commit, kept, never, keys, ...access }: Contents,
): Promise<WorkspaceSnapshot> {
  const [changes, untracked, submodules] = await Promise.all([
    gitIn(slot, CHANGED).then(rawPaths),
    gitIn(slot, [...UNTRACKED, ...excluding(kept)]).then(rawPaths),
    editedSubmodules(slot, commit),
  ]);
  const encoded = (path: string) => Buffer.from(normalize(path).replace(/\/$/, '')).toString('latin1');
  const excluded = new Set(never.map(encoded));
  const allowed = (path: RawPath) => ![path, ...foldersOf(path)].some((name) => excluded.has(name));
  const { added, heldBack } = await holdBack(slot, untracked.filter(allowed));

  const removed: RawPath[] = [];
  const touched = [...added];
  for (let at = 0; at < changes.length; at += 2) {
    const [status, path = ''] = changes.slice(at, at + 2);
    if (!allowed(path)) continue;
    const found = status === 'D' ? undefined : lstatSync(onDisk(slot, path), { throwIfNoEntry: false });
    // A folder that counts as modified is a gitlink, which stays where it is.
    if (status === 'M' && found?.isDirectory()) continue;
    (found?.isFile() || found?.isSymbolicLink() ? touched : removed).push(path);
  }
  const { filtered, unchanged, refused } = await planStaging(slot, touched, access);
  const written: RawPath[] = [];
  for (const path of touched.filter((one) => !unchanged.has(one) && !refused.has(one))) {
    const leaks = !access.smudged.has(path) && (await gainsKey(slot, commit, path, keys));
    (leaks ? heldBack : written).push(path);
  }
  const invalid: string[] = [];
  let tree = await treeOf(slot.repo, commit);
  if (removed.length + written.length > 0) {
    const draft = await draftOf(slot);
    await stage(draft, removed, ['--force-remove']);
    const failures = await stageFiles(draft, written, filtered);
    for (const [path, reason] of failures) {
      if (filtered.has(path)) refused.set(path, `its git filter failed: ${reason}`);
      else invalid.push(`Git cannot store ${decodePath(path)}: ${reason}`);
    }
    const cleaned = written.filter((path) => filtered.has(path) && !failures.has(path));
    await rememberAgentsBlobs(draft, cleaned, access);
    tree = (await gitIn(draft, ['write-tree'])).text;
  }
  const unfiltered = [...refused].map(([path, why]) => `${decodePath(path)}: ${why}`);
  return { tree, heldBack: [...heldBack.map(decodePath), ...submodules], unfiltered, invalid };
}

/** The slot, with a copy of its index. */
async function draftOf(slot: Slot): Promise<Slot> {
  const index = `${slot.index}.snapshot`;
  await Promise.all([rm(index, { force: true }), rm(`${index}.lock`, { force: true })]);
  // Git replaces an index and never edits it in place, so a hard link is a free copy that keeps its mtime.
  await link(slot.index, index);
  return { ...slot, index };
}

async function stage(draft: Slot, paths: RawPath[], flags: string[], options: GitOptions = {}) {
  if (paths.length === 0) return;
  await gitIn(draft, ['update-index', ...flags, '-z', '--stdin'], { ...options, input: stdinOf(paths) });
}

const CONVERSION_FAILED = /BOM is|failed to encode|encoding '.*' from .* is not the same/;

/** Returns git's reason for each file that it could not convert. One such file must not lose the others. */
async function stageFiles(draft: Slot, paths: RawPath[], filtered: Map<RawPath, GitOptions>) {
  const failures = new Map<RawPath, string>();
  async function add(some: RawPath[], filter?: GitOptions): Promise<void> {
    try {
      await stage(draft, some, ['--add', '--remove', '--replace'], filter);
    } catch (error) {
      if (!(error instanceof GitError && (filter || CONVERSION_FAILED.test(error.reason)))) throw error;
      const [first = '', ...others] = some;
      if (others.length === 0) return void failures.set(first, error.reason);
      await add(some.slice(0, some.length >> 1));
      await add(some.slice(some.length >> 1));
    }
  }
  await add(paths.filter((path) => !filtered.has(path)));
  for (const path of paths.filter((one) => filtered.has(one))) await add([path], filtered.get(path));
  return failures;
}
