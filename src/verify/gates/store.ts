// Gate results on disk, in one folder for each tree, so that no tree is gated twice.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { FORMAT } from '../../format.ts';
import { readJson, writeAtomically } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { loopPaths } from '../../home/paths.ts';
import { treeOf } from '../../repo/commits.ts';
import { countTowardsLimit, treesFolder } from '../workbench/logs.ts';
import type { RunContext } from '../workbench/workbench.ts';
import type { Gate, GateResult, Subject } from './gate.ts';

type Stored = { result: GateResult; conditions: string | null };

const namedFile = (loopId: string, command: string) =>
  join(loopPaths(loopId).gates, 'named', fingerprint(command));

/** The path holds all that a result depends on. */
export async function resultFile({ repo, settings }: RunContext, { commit, setup }: Subject, gate: Gate) {
  const part = gate.only && !gate.whole ? [gate.only] : [];
  const name = fingerprint([
    FORMAT,
    gate.command + (gate.outputHash ?? ''),
    setup,
    ...(settings.pins ?? []),
    ...part,
  ]);
  return join(treesFolder(repo.loopId), await treeOf(repo, commit), `${name}.json`);
}

async function store(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeAtomically(file, text);
}

/** A fingerprint of what else could have made a gate fail. A red result is reused only while this stays the same. */
export async function conditionsOf({ repo, settings, grants, environment, gateTimeoutMs }: RunContext) {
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
  if (result.report && !gate.whole && !hasGivenNames(loopId, gate.command))
    await store(namedFile(loopId, gate.command), '');
  const file = await resultFile(context, subject, gate);
  const conditions = result.green ? null : await conditionsOf(context);
  await store(file, JSON.stringify({ result, conditions }));
  await countTowardsLimit(loopId, file);
}

/** Whether the command has reported test names on any tree. If so, a run with no names has lost its tests. */
export const hasGivenNames = (loopId: string, command: string) => existsSync(namedFile(loopId, command));
