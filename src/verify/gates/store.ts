// Gate results and logs on disk, in one folder for each tree, so that no tree is gated twice.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { FORMAT } from '../../format.ts';
import { readJson, writeAtomically } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { withMutex } from '../../home/mutex.ts';
import { loopPaths } from '../../home/paths.ts';
import { describeObjects } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';
import type { RunContext } from '../workbench/workbench.ts';
import type { GateResult } from './gate.ts';

const MOST_BYTES = 256 * 2 ** 20;
const PRUNE_EVERY_BYTES = MOST_BYTES / 16;
const BLOCK_BYTES = 4096;

/** What a result depends on. */
export type Key = { tree: string; command: string; setup: string | null };

type Stored = { result: GateResult; conditions: string | null };

const treesFolder = (loopId: string) => join(loopPaths(loopId).gates, 'trees');
const namedFile = (loopId: string, command: string) =>
  join(loopPaths(loopId).gates, 'named', fingerprint(command));

function resultFile({ repo, settings }: RunContext, { tree, command, setup }: Key): string {
  const name = fingerprint([FORMAT, command, setup, ...(settings.pins ?? [])]);
  return join(treesFolder(repo.loopId), tree, `${name}.json`);
}

async function store(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeAtomically(file, text);
}

/** A fingerprint of what else could have made a gate fail. A red result is reused only while this stays the same. */
async function conditionsOf({
  repo,
  settings,
  grants,
  environment,
  gateTimeoutMs,
}: RunContext): Promise<string> {
  const epoch = await readFile(loopPaths(repo.loopId).gateEpoch, 'utf8').catch(() => '');
  return fingerprint([epoch, settings.sandbox, grants, environment, gateTimeoutMs]);
}

/** Makes red gates run again when next asked for. Call it when the owner may have fixed the machine. */
export async function forgetRedGates(loopId: string): Promise<void> {
  await store(loopPaths(loopId).gateEpoch, randomUUID());
}

export async function storedResult(context: RunContext, key: Key): Promise<GateResult | null> {
  const stored = await readJson<Stored>(resultFile(context, key)).catch(() => null);
  if (!stored) return null;
  return stored.result.green || stored.conditions === (await conditionsOf(context)) ? stored.result : null;
}

export async function storeResult(context: RunContext, key: Key, result: GateResult): Promise<void> {
  // Set-up talks to registries, so its failure may say nothing about the tree.
  if (result.end === 'setup') return;
  const { loopId } = context.repo;
  if (result.report && !hasGivenNames(loopId, key.command)) await store(namedFile(loopId, key.command), '');
  const file = resultFile(context, key);
  await store(
    file,
    JSON.stringify({ result, conditions: result.green ? null : await conditionsOf(context) }),
  );
  await countTowardsLimit(loopId, file);
}

/** Whether the command has reported test names on any tree. If so, a run with no names has lost its tests. */
export function hasGivenNames(loopId: string, command: string): boolean {
  return existsSync(namedFile(loopId, command));
}

/** The stored result, or that of a run under way, or else `run`'s. A run that throws stores nothing. */
export function sharedResult(
  context: RunContext,
  key: Key,
  run: () => Promise<GateResult>,
): Promise<GateResult> {
  // Read the store inside the mutex: the run ahead may have stored a result, been cancelled, or had other grants.
  const storedOrRun = async () => {
    const stored = await storedResult(context, key);
    if (stored) return stored;
    const result = await run();
    await storeResult(context, key, result);
    return result;
  };
  return withMutex(resultFile(context, key), storedOrRun, context.signal);
}

export function newLogFile(loopId: string, tree: string, gate: string): string {
  const name = Buffer.from(gate).subarray(0, 120).toString('base64url');
  return join(treesFolder(loopId), tree, `${Date.now()}.${randomUUID().slice(0, 8)}.${name}.log`);
}

type GateLog = { commit: string; gate: string; at: number; path: string };

/** The logs that remain of the gates that ran on each commit's tree, oldest first. One git process finds all the trees. */
export async function gateLogs(repo: Repository, ...commits: string[]): Promise<GateLog[]> {
  const trees = await describeObjects(
    repo,
    commits.map((commit) => `${commit}^{tree}`),
  );
  const logs = commits.map(async (commit, index) => {
    const folder = join(treesFolder(repo.loopId), trees[index]?.id ?? commit);
    const names = await readdir(folder).catch(() => []);
    return names
      .filter((name) => name.endsWith('.log'))
      .sort()
      .map((name) => {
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
