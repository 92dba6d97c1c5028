// Turns a workspace's files into a tree.
import { lstatSync } from 'node:fs';
import { link, rm } from 'node:fs/promises';
import { normalize } from 'node:path';
import { treeOf } from '../commits.ts';
import { foldersOf } from '../git/trees.ts';
import { gainsKey, holdBack } from './held-back.ts';
import {
  CHANGED,
  decodePath,
  excluding,
  gitIn,
  onDisk,
  type RawPath,
  rawPaths,
  type Slot,
  UNTRACKED,
} from './slot.ts';
import { editedSubmodules } from './submodules.ts';

export type WorkspaceSnapshot = {
  tree: string;
  /** What was left out: new .env and key files, build output and nested repositories, and edits in submodules. */
  heldBack: string[];
};

/** The slot's index stays at `commit`, so that snapshots are independent of each other. */
export async function takeSnapshot(
  slot: Slot,
  { commit, kept, never, keys }: { commit: string; kept: string[]; never: string[]; keys: string[] },
): Promise<WorkspaceSnapshot> {
  const [changes, untracked, submodules] = await Promise.all([
    gitIn(slot, CHANGED).then(rawPaths),
    gitIn(slot, [...UNTRACKED, ...excluding(kept)]).then(rawPaths),
    editedSubmodules(slot, commit),
  ]);
  const excluded = new Set(
    never.map((path) => Buffer.from(normalize(path).replace(/\/$/, '')).toString('latin1')),
  );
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
  const written: RawPath[] = [];
  for (const path of touched) ((await gainsKey(slot, commit, path, keys)) ? heldBack : written).push(path);
  const tree =
    removed.length + written.length === 0
      ? await treeOf(slot.repo, commit)
      : await writeTree(slot, removed, written);
  return { tree, heldBack: [...heldBack.map(decodePath), ...submodules] };
}

async function writeTree(slot: Slot, removed: RawPath[], written: RawPath[]): Promise<string> {
  const draft = `${slot.index}.snapshot`;
  await Promise.all([rm(draft, { force: true }), rm(`${draft}.lock`, { force: true })]);
  // Git replaces an index and never edits it in place, so a hard link is a free copy that keeps its mtime.
  await link(slot.index, draft);
  const env = { GIT_INDEX_FILE: draft };
  const update = async (paths: RawPath[], ...flags: string[]) => {
    const input = Buffer.from(`${paths.join('\0')}\0`, 'latin1');
    if (paths.length > 0) await gitIn(slot, ['update-index', ...flags, '-z', '--stdin'], { input, env });
  };
  await update(removed, '--force-remove');
  await update(written, '--add', '--remove', '--replace');
  return (await gitIn(slot, ['write-tree'], { env })).text;
}
