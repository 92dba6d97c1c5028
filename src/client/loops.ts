// Finding loops, and their status. All of it comes from the home's files: it needs no service, and loads quickly.
// What a pool's loops need is loaded only for them.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { readDerived, unlessUnreadable } from '../home/files.ts';
import {
  type Identity,
  type LoopRef,
  loopExists,
  mustBeRestored,
  readIdentity,
  timetableIfReadable,
} from '../home/loop-files.ts';
import { loopPaths } from '../home/paths.ts';
import { loopIds, readSnapshot, type Snapshot } from '../home/snapshot.ts';
import { findById } from '../lists.ts';
import { docsBranchOf } from '../loop/state/names.ts';
import { isFinished } from '../loop/state/phases.ts';
import type { Waiting } from '../loop/status/waiting-text.ts';
import type { PoolStatus } from '../pool/status.ts';
import { type RepositoryRoot, repositoryRoot } from '../repo/checkout/root.ts';
import { serviceStatus } from '../service/control.ts';
import { keyId } from '../service/process/files.ts';
import { databaseId } from '../service/temporal/embedded-server.ts';
import { didYouMean } from './input/did-you-mean.ts';
import { figuresNow } from './live-figures.ts';

export { type LoopRef, mustBeRestored };
export type NamedLoop = Pick<LoopRef, 'id' | 'name'>;

export type LoopStatus = Snapshot['status'] &
  Awaited<ReturnType<typeof figuresNow>> & {
    checkout: string;
    needsRestore: boolean;
    /** On a pool: a worker serves its repository. */
    serviceRunning: boolean;
    /** On a pool: why this status may be out of date. */
    unreachable?: string | null;
  };

/** With what Temporal and the remote have just said, for a loop on a pool. */
export type LatestSnapshot = Snapshot & { pool?: PoolStatus };

/** The loops of the repository around `cwd`, or of every repository for null. Oldest first. */
export async function listLoops(cwd: string | null): Promise<LoopRef[]> {
  await adoptFromPool(cwd ?? process.cwd());
  return loopsHere(cwd);
}

/** The repository around `cwd`, if there is one, and then those that have loops, the latest first. */
export async function knownRepositories(cwd: string): Promise<string[]> {
  const used = (await loopsHere(null)).map(({ checkout }) => checkout).reverse();
  return [...new Set([repositoryRoot(cwd)?.root ?? [], used].flat())].filter((path) => existsSync(path));
}

/** Searches the file for "remote" first, so that most commands need not load a YAML parser. */
export async function adoptFromPool(cwd: string, name?: string): Promise<void> {
  const found = repositoryRoot(cwd);
  const file = found && join(found.root, 'handoff.yaml');
  if (!file || !existsSync(file)) return;
  if (!/remote/i.test(readFileSync(file, 'latin1').replaceAll('\0', ''))) return;
  const remote = await remoteIn(found.root);
  if (remote) await (await import('../pool/status.ts')).adoptLoops(found, remote, name);
}

/** Undefined for broken settings too, which must not keep `status` from showing the loops that are here. */
async function remoteIn(checkout: string) {
  const { readSettings } = await import('./input/settings.ts');
  const { locationIn } = await import('../storage/open.ts');
  return readSettings(checkout)
    .then((settings) => locationIn(checkout, settings))
    .catch(() => undefined);
}

export async function loopsHere(cwd: string | null): Promise<LoopRef[]> {
  const here = cwd === null ? null : repositoryRoot(cwd);
  const key = cwd === null ? null : here?.key;
  const identities = await Promise.all(
    (await loopIds()).filter(loopExists).map((id) => identityFrom(here, id)),
  );
  return identities
    .filter((identity) => identity !== null)
    .filter((identity) => key === null || identity.key === key)
    .sort((a, b) => a.createdAt - b.createdAt)
    .map(({ id, name, checkout }) => ({ id, name, checkout }));
}

/** A loop whose checkout has been moved or removed follows its repository to `here`. */
async function identityFrom(here: RepositoryRoot | null, id: string): Promise<Identity | null> {
  const identity = await readIdentity(id);
  if (!here || !identity || existsSync(join(identity.checkout, '.git'))) return identity;
  const hasMoved = !existsSync(identity.key) && mayHaveBranch(here.key, docsBranchOf(identity.name));
  if (identity.key !== here.key && !hasMoved) return identity;
  return (await import('./repair.ts')).relink(identity, here).catch(() => identity);
}

/** Starts no git, since the loops of a deleted repository are looked at by every command. */
const mayHaveBranch = (gitDir: string, branch: string) =>
  [`refs/heads/${branch}`, 'reftable'].some((path) => existsSync(join(gitDir, path))) ||
  unlessUnreadable(() => readFileSync(join(gitDir, 'packed-refs')))?.includes(branch);

/** By its name in the repository around `cwd`, or by its id from anywhere. Outside a repository, among all loops. */
export async function findLoop(cwd: string, name?: string): Promise<LoopRef> {
  const root = repositoryRoot(cwd)?.root ?? null;
  if (name === undefined) return onlyLoop(await listLoops(root), root);

  const isNamed = (loop: LoopRef) => loop.name.toLowerCase() === name.toLowerCase();
  if (!(await loopsHere(root)).some(isNamed) && !loopExists(name)) await adoptFromPool(cwd, name);
  const loops = await loopsHere(root);
  const named = loops.filter(isNamed);
  if (named.length > 1)
    throw new UserError(`Several repositories have a loop "${name}". Give its id:\n${whereabouts(named)}`);
  if (named[0]) return named[0];
  const all = await loopsHere(null);
  const byId = all.find(({ id }) => id === name);
  if (byId) return byId;

  if ((await storedNames(root)).includes(name)) throw notRestored(name);
  const elsewhere = whereabouts(all.filter((loop) => loop.name === name));
  if (elsewhere)
    throw new UserError(`This repository has no loop "${name}". For another's, give its id:\n${elsewhere}`);
  const advice = didYouMean(name, namesOf(loops)) || ' "handoff list" shows the loops.';
  throw new UserError(`There is no loop ${JSON.stringify(name)}.${advice}`);
}

async function onlyLoop(loops: LoopRef[], root: string | null): Promise<LoopRef> {
  const snapshots = await Promise.all(loops.map(({ id }) => readSnapshot(id)));
  const unfinished = loops.filter((_, index) => !snapshots[index] || !isFinished(snapshots[index].status));
  const candidates = unfinished.length > 0 ? unfinished : loops;
  if (candidates.length > 1) {
    throw new UserError(`There are several loops. Name one: ${namesOf(candidates).join(', ')}.`);
  }
  if (candidates[0]) return candidates[0];
  const [stored] = await storedNames(root);
  if (stored) throw notRestored(stored);
  throw new UserError('There is no loop here. Start one: handoff start "<goal>"');
}

export function itemNamed<Item extends { id: string }>(items: Item[], name: string, loop: NamedLoop): Item {
  const item = findById(items, name);
  if (item) return item;
  const ids = items.map(({ id }) => id);
  const advice = didYouMean(name, ids) || ' "handoff status" lists its items.';
  throw new UserError(`Loop ${loop.name} has no item ${JSON.stringify(name)}.${advice}`);
}

const namesOf = (loops: LoopRef[]) => loops.map(({ name }) => name);
const whereabouts = (loops: LoopRef[]) => loops.map(({ id, checkout }) => `  ${id}  ${checkout}`).join('\n');

async function storedNames(root: string | null): Promise<string[]> {
  if (!root) return [];
  const { loopBranches } = await import('../repo/owner/branches.ts');
  return (await loopBranches(root)).filter(({ holds }) => holds === 'docs').map(({ name }) => name);
}

const notRestored = (name: string) =>
  new UserError(`Loop ${name} is not on this machine, but its branches are. Run: handoff restore ${name}`);

const removed = ({ name }: NamedLoop) => new UserError(`Loop ${name} has been removed.`);

export async function latestSnapshot(loop: NamedLoop): Promise<LatestSnapshot> {
  const rebuild = async () => (await import('./repair.ts')).rebuildSnapshot(loop);
  const stored = (await readSnapshot(loop.id)) ?? (loopExists(loop.id) ? await rebuild() : null);
  const remote = stored?.status.remote;
  const pool = remote
    ? await (await import('../pool/status.ts')).refreshFromPool(stored.status, remote, remoteIn)
    : undefined;
  const snapshot = pool ? await readSnapshot(loop.id) : stored;
  if (!snapshot) throw removed(loop);
  const waiting = pool?.unrecorded;
  return { ...snapshot, pool, ...(waiting && { status: { ...snapshot.status, phase: 'waiting', waiting } }) };
}

/** The status of each loop that `listLoops` gives. One that is removed meanwhile, or damaged, is left out. */
export async function listStatuses(
  cwd: string | null,
  onDamage?: (message: string) => void,
): Promise<LoopStatus[]> {
  const statuses = (await listLoops(cwd)).map((loop) =>
    loopStatus(loop).then(
      (status) => [status],
      (error) => {
        if (loopExists(loop.id)) onDamage?.(error.message);
        return [];
      },
    ),
  );
  return (await Promise.all(statuses)).flat();
}

export const loopStatus = async (loop: LoopRef): Promise<LoopStatus> =>
  statusFrom(loop, await latestSnapshot(loop));

export async function statusFrom(loop: LoopRef, snapshot: LatestSnapshot): Promise<LoopStatus> {
  const { status, pool } = snapshot;
  const identity = await readIdentity(loop.id);
  if (!identity) throw removed(loop);
  const lost = pool
    ? pool.lost
    : identity.lost ||
      (identity.database !== null && identity.database !== databaseId()) ||
      (identity.signedWith !== undefined && identity.signedWith !== keyId());
  // A finished loop needs no workflow: it is reopened from its doc set.
  const needsRestore = (lost && !isFinished(status)) || !(await readDerived(loopPaths(loop.id).origin));
  const serviceRunning = pool ? pool.served : (await serviceStatus()).running;
  const waiting = status.waiting && { ...status.waiting, until: await endOf(status.waiting, loop) };
  return {
    ...status,
    ...(await figuresNow(snapshot, serviceRunning && !needsRestore)),
    ...{ checkout: loop.checkout, waiting, needsRestore, serviceRunning },
    ...(pool && { unreachable: pool.unreachable }),
  };
}

/** When a wait ends. For working hours and a timed resume, only the timetable knows. */
async function endOf({ reason, until }: Waiting, loop: LoopRef): Promise<string | null> {
  if (reason !== 'schedule' && reason !== 'paused') return until;
  const { hours, resume } = await timetableIfReadable(loop.id);
  const time = reason === 'schedule' ? hours?.opensAt : resume?.at;
  return time ? new Date(time).toISOString() : null;
}
