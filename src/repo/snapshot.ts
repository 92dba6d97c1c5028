// Turns a workspace's files into a tree.
import { lstatSync } from 'node:fs';
import { link, rm } from 'node:fs/promises';
import { normalize } from 'node:path';
import { treeOf } from './commits.ts';
import { holdBack } from './held-back.ts';
import { gitIn, onDisk, type RawPath, rawPaths, readable, type Slot } from './slot.ts';
import { foldersOf } from './trees.ts';

export type Snapshot = {
  tree: string;
  /** New files that were left out: .env and key files, build output, nested repositories. */
  heldBack: string[];
};

/** The slot's index stays at `commit`, so that no snapshot depends on an earlier one. */
export async function takeSnapshot(
  slot: Slot,
  { commit, kept, never }: { commit: string; kept: string[]; never: string[] },
): Promise<Snapshot> {
  const [changes, untracked] = await Promise.all([
    gitIn(slot, ['diff-files', '-z', '--name-status', '--ignore-submodules=all']).then(rawPaths),
    gitIn(slot, ['ls-files', '-z', '--others', '--exclude-standard', ...excluding(kept)]).then(rawPaths),
  ]);
  const barred = new Set(
    never.map((path) => Buffer.from(normalize(path).replace(/\/$/, '')).toString('latin1')),
  );
  const allowed = (path: RawPath) => ![path, ...foldersOf(path)].some((name) => barred.has(name));
  const { added, heldBack } = await holdBack(slot, untracked.filter(allowed));

  const removed: RawPath[] = [];
  const written = [...added];
  for (let at = 0; at < changes.length; at += 2) {
    const [status, path = ''] = changes.slice(at, at + 2);
    if (allowed(path)) (status !== 'D' && gitCanHold(slot, path) ? written : removed).push(path);
  }
  const tree =
    removed.length + written.length === 0
      ? await treeOf(slot.repo, commit)
      : await writeTree(slot, removed, written);
  return { tree, heldBack: heldBack.map(readable) };
}

/** Rules on the command line outrank every .gitignore. */
export const excluding = (patterns: string[]): string[] => patterns.map((pattern) => `--exclude=${pattern}`);

function gitCanHold(slot: Slot, path: RawPath): boolean {
  const found = lstatSync(onDisk(slot, path), { throwIfNoEntry: false });
  return found !== undefined && (found.isFile() || found.isSymbolicLink());
}

async function writeTree(slot: Slot, removed: RawPath[], written: RawPath[]): Promise<string> {
  const draft = `${slot.index}.snapshot`;
  await Promise.all([rm(draft, { force: true }), rm(`${draft}.lock`, { force: true })]);
  // Git replaces an index and never writes into one, so a link is a free copy that keeps its time.
  await link(slot.index, draft);
  const env = { GIT_INDEX_FILE: draft };
  const update = async (paths: RawPath[], ...how: string[]) => {
    const input = Buffer.from(`${paths.join('\0')}\0`, 'latin1');
    if (paths.length > 0) await gitIn(slot, ['update-index', ...how, '-z', '--stdin'], { input, env });
  };
  await update(removed, '--force-remove');
  await update(written, '--add', '--remove', '--replace');
  return (await gitIn(slot, ['write-tree'], { env })).text;
}
