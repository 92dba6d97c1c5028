// The logs of set-up and the gates, in one folder for each tree, and the limit on the size of those folders.
import { randomUUID } from 'node:crypto';
import { appendFile, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readMergedLines } from '../../home/files.ts';
import { loopPaths } from '../../home/paths.ts';
import type { Item } from '../../loop/schema/loop.ts';
import { describeObjects, isObjectId } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';

const MOST_BYTES = 256 * 2 ** 20;
const PRUNE_EVERY_BYTES = MOST_BYTES / 16;
const BLOCK_BYTES = 4096;

export const treesFolder = (loopId: string) => join(loopPaths(loopId).gates, 'trees');

/** `item` is the one for which the command runs, which need not be the one whose tree it is. */
export function newLogFile(loopId: string, tree: string, gate: string, item = ''): string {
  const name = Buffer.from(gate).subarray(0, 108).toString('base64url');
  return join(treesFolder(loopId), tree, `${Date.now()}.${randomUUID().slice(0, 8)}.${name}.for-${item}.log`);
}

/** The result is the log's last line, so that it is pruned with the log, and reaches a pool's owner with it. */
export const endLog = (file: string, green: boolean) =>
  appendFile(file, `\n[handoff: ${green ? 'green' : 'red'}]\n`);

/** `green` is null while the command runs, and in a log of an older version. */
export function parseLog(content: string): { text: string; green: boolean | null } {
  const [line = '', result] = /\n\[handoff: (green|red)\]\n$/.exec(content.slice(-40)) ?? [];
  return { text: content.slice(0, content.length - line.length), green: result ? result === 'green' : null };
}

/** A commit on which an item was gated. `ahead` are the items in it that had not landed. */
export type GatedCommit = { item: string; commit: string; attempt: number | null; ahead: string[] };

export async function noteGatedCommit(
  loopId: string,
  { id, attempts }: Item,
  commit: string,
  ahead: string[] = [],
) {
  await appendFile(loopPaths(loopId).candidates, `${[id, commit, attempts + 1, ...ahead].join(' ')}\n`);
}

/** Oldest first. An older version noted no attempt. */
export const gatedCommits = (loopId: string): GatedCommit[] =>
  readMergedLines(loopPaths(loopId).candidates).flatMap((line) => {
    const [item = '', commit = '', attempt, ...ahead] = line.split(' ');
    return isObjectId(commit) ? [{ item, commit, attempt: Number(attempt) || null, ahead }] : [];
  });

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
      // Empty for the loop as a whole, and undefined in a log of an older version.
      const ranFor = /^(?:[^.]*\.){3}for-(.*)\.log$/.exec(name)?.[1];
      return { commit, gate, ranFor, at: Number(at), path: join(folder, name) };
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
