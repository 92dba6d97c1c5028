// The logs of set-up and the gates, in one folder for each tree, and the limit on the size of those folders.
import { randomUUID } from 'node:crypto';
import { readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { loopPaths } from '../../home/paths.ts';
import { describeObjects } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';

const MOST_BYTES = 256 * 2 ** 20;
const PRUNE_EVERY_BYTES = MOST_BYTES / 16;
const BLOCK_BYTES = 4096;

export const treesFolder = (loopId: string) => join(loopPaths(loopId).gates, 'trees');

export function newLogFile(loopId: string, tree: string, gate: string): string {
  const name = Buffer.from(gate).subarray(0, 120).toString('base64url');
  return join(treesFolder(loopId), tree, `${Date.now()}.${randomUUID().slice(0, 8)}.${name}.log`);
}

/** The logs that remain of the commands that ran on each commit's tree, oldest first. One git process finds all the trees. */
export async function gateLogs(repo: Repository, ...commits: string[]) {
  const revisions = commits.map((commit) => `${commit}^{tree}`);
  const trees = await describeObjects(repo, revisions);
  const logs = commits.map(async (commit, index) => {
    const folder = join(treesFolder(repo.loopId), trees[index]?.id ?? commit);
    const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith('.log'));
    return names.sort().map((name) => {
      const [at, , encoded = ''] = name.split('.');
      const gate = Buffer.from(encoded, 'base64url').toString();
      return { commit, gate, at: Number(at), path: join(folder, name) };
    });
  });
  return (await Promise.all(logs)).flat();
}

const sincePruning = new Map<string, number>();

async function bytesOf(file: string): Promise<number> {
  return BLOCK_BYTES + ((await stat(file).catch(() => null))?.size ?? 0);
}

/** Counts a new file towards the size limit, and periodically removes the trees that were gated longest ago. */
export async function countTowardsLimit(loopId: string, file: string): Promise<void> {
  const written = (await bytesOf(file)) + (sincePruning.get(loopId) ?? PRUNE_EVERY_BYTES);
  sincePruning.set(loopId, written < PRUNE_EVERY_BYTES ? written : 0);
  if (written < PRUNE_EVERY_BYTES) return;
  const trees: { folder: string; at: number; bytes: number }[] = [];
  for (const tree of await readdir(treesFolder(loopId)).catch(() => [])) {
    const folder = join(treesFolder(loopId), tree);
    const names = await readdir(folder).catch(() => []);
    const sizes = await Promise.all(names.map((name) => bytesOf(join(folder, name))));
    const at = (await stat(folder).catch(() => null))?.mtimeMs ?? 0;
    trees.push({ folder, at, bytes: sizes.reduce((sum, size) => sum + size, BLOCK_BYTES) });
  }
  let total = 0;
  for (const { folder, bytes } of trees.sort((a, b) => b.at - a.at)) {
    total += bytes;
    if (total > MOST_BYTES && folder !== dirname(file)) await rm(folder, { recursive: true, force: true });
  }
}
