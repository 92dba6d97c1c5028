// Gate results and logs on disk, in one folder for each tree, so that no tree is gated twice.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { FORMAT } from '../../format.ts';
import { readJson, writeAtomically } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { loopPaths } from '../../home/paths.ts';
import { treeOf } from '../../repo/commits.ts';
import { describeObjects } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';
import type { RunContext } from '../workbench/workbench.ts';
import type { Gate, GateResult, Subject } from './gate.ts';

const MOST_BYTES = 256 * 2 ** 20;
const PRUNE_EVERY_BYTES = MOST_BYTES / 16;
const BLOCK_BYTES = 4096;

type Stored = { result: GateResult; conditions: string | null };

const treesFolder = (loopId: string) => join(loopPaths(loopId).gates, 'trees');
const namedFile = (loopId: string, command: string) =>
  join(loopPaths(loopId).gates, 'named', fingerprint(command));

/** The path holds all that a result depends on. */
export async function resultFile({ repo, settings }: RunContext, { commit, setup }: Subject, gate: Gate) {
  const name = fingerprint([FORMAT, gate.command, setup, ...(settings.pins ?? [])]);
  return join(treesFolder(repo.loopId), await treeOf(repo, commit), `${name}.json`);
}

async function store(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeAtomically(file, text);
}

/** A fingerprint of what else could have made a gate fail. A red result is reused only while this stays the same. */
async function conditionsOf({ repo, settings, grants, environment, gateTimeoutMs }: RunContext) {
  const epoch = await readFile(loopPaths(repo.loopId).gateEpoch, 'utf8').catch(() => '');
  return fingerprint([epoch, settings.sandbox, grants, environment, gateTimeoutMs]);
}

/** Makes red gates run again when next asked for. Call it when the owner may have fixed the machine. */
export async function forgetRedGates(loopId: string): Promise<void> {
  await store(loopPaths(loopId).gateEpoch, randomUUID());
}

export async function storedResult(context: RunContext, subject: Subject, gate: Gate) {
  const stored = await readJson<Stored>(await resultFile(context, subject, gate)).catch(() => null);
  if (!stored) return null;
  return stored.result.green || stored.conditions === (await conditionsOf(context)) ? stored.result : null;
}

export async function storeResult(context: RunContext, subject: Subject, gate: Gate, result: GateResult) {
  // Set-up talks to registries, so its failure may say nothing about the tree.
  if (result.end === 'setup') return;
  const { loopId } = context.repo;
  if (result.report && !hasGivenNames(loopId, gate.command)) await store(namedFile(loopId, gate.command), '');
  const file = await resultFile(context, subject, gate);
  const conditions = result.green ? null : await conditionsOf(context);
  await store(file, JSON.stringify({ result, conditions }));
  await countTowardsLimit(loopId, file);
}

/** Whether the command has reported test names on any tree. If so, a run with no names has lost its tests. */
export const hasGivenNames = (loopId: string, command: string) => existsSync(namedFile(loopId, command));

export function newLogFile(loopId: string, tree: string, gate: string): string {
  const name = Buffer.from(gate).subarray(0, 120).toString('base64url');
  return join(treesFolder(loopId), tree, `${Date.now()}.${randomUUID().slice(0, 8)}.${name}.log`);
}

/** The logs that remain of the gates that ran on each commit's tree, oldest first. One git process finds all the trees. */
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
