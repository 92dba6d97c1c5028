// Starts a loop's caches and workspaces from a seed, and makes the seed during the trial.

import { existsSync, statSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { withMutex } from '../../home/mutex.ts';
import { loopPaths } from '../../home/paths.ts';
import { findOnPath } from '../../home/tools.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { allGates } from '../../loop/state/checks.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { changedFiles } from '../../repo/diff.ts';
import { listPaths } from '../../repo/files.ts';
import { copyFolder, removeFolder, runProgram } from '../../repo/workspace/folders.ts';
import { freeIdle } from '../../repo/workspace/leases.ts';
import { dropSeed, findSeed, saveSeed, seedOf } from '../../repo/workspace/seeds.ts';
import { type Slot, slotAt } from '../../repo/workspace/slot.ts';
import { refreshIndexes } from '../../repo/workspace/submodules.ts';
import { commandEnvironment } from '../../sandbox/policy/environment.ts';
import { canFixPaths } from '../../sandbox/policy/fixed-paths.ts';
import { imageOf } from '../../sandbox/policy/image.ts';
import { homeOf } from '../../sandbox/policy/policy.ts';
import { inputMatcher } from '../project/build-files.ts';
import { buildToolOf, staleOutputs } from './stale-outputs.ts';
import type { RunContext, Workbench } from './workbench.ts';

/** Build tools do not notice when one of these is upgraded. */
const PROGRAMS = ['cc', 'c++', 'clang', 'cmake', 'node', 'python3', 'java'];

/** The owner may make a gate a full gate as they sign off, which changes no command. */
export const checksKey = (checks: Checks): string =>
  fingerprint([checks.setup, Object.values(allGates(checks)).sort()]);

export const hasFixedPaths = ({ repo, settings, grants, environment }: RunContext): boolean =>
  canFixPaths({ sandbox: settings.sandbox, grants, checkout: repo.checkout }, homeOf({ environment }));

/** Grants are part of it, because a cache may hold what they gave access to. A new repository at an old path differs. */
function scopeOf({ repo, settings, grants }: RunContext): string {
  const folder = unlessUnreadable(() => statSync(repo.ownerGitDir));
  const repository = folder ? [repo.ownerGitDir, folder.ino, folder.birthtimeMs] : repo.remote?.key;
  return fingerprint([repository ?? repo.instance, imageOf(settings.sandbox), grantsOf(settings, grants)]);
}

export function programVersions(environment: RunContext['environment']) {
  const programs = PROGRAMS.map((name) => findOnPath(name, environment.PATH));
  return programs.map((path) => path && [path, statSync(path).mtimeMs]);
}

function toolchainOf({ repo, settings, environment }: RunContext): string {
  const { PATH, ...variables } = commandEnvironment(environment);
  return fingerprint([
    basename(slotAt(repo, '').path),
    programVersions(environment),
    variables,
    settings.pins,
  ]);
}

/** A workspace with granted files stays in the loop's folder, so that no copy of a secret outlives the loop. */
const privateSlot = (loopId: string) => join(loopPaths(loopId).packageCache, 'gate', 'seed');

const seedFor = (context: RunContext) =>
  context.settings.sandbox === 'none' ? null : findSeed(context.repo.loopId, scopeOf(context));

/** `go install` and `mvn install` put builds of the project's own code among the packages, and those go stale. */
async function dropInstalled(packages: string): Promise<void> {
  await removeFolder(join(packages, 'go/bin'));
  const search = [join(packages, 'm2-repository'), '-name', 'maven-metadata-local.xml', '-print0'];
  const { stdout } = await runProgram('find', search).catch(() => ({ stdout: '' }));
  for (const record of stdout.split('\0').filter(Boolean)) await removeFolder(dirname(record));
}

/** The loop's cache for agents or for gates, which begins as a copy of the seed's. */
export function openCache(context: RunContext, side: 'agent' | 'gate'): Promise<string> {
  const cache = join(loopPaths(context.repo.loopId).packageCache, side);
  const [packages, draft] = [join(cache, 'packages'), join(cache, 'draft')];
  return withMutex(cache, async () => {
    if (existsSync(packages)) return cache;
    const seed = seedFor(context);
    if (seed && (await copyFolder(join(seed.folder, 'packages'), draft, context.signal))) {
      if (seed.loopId !== context.repo.loopId) await dropInstalled(draft);
      await rename(draft, packages);
    }
    await mkdir(packages, { recursive: true });
    return cache;
  });
}

type Wanted = {
  commit: string;
  setup: string | null;
  /** Given by the trial, which alone may start from another loop's workspace, if that ran the same commands. */
  checks?: Checks | undefined;
  isAgents: boolean;
};

/** Fills a new slot from the seed, if there is one that fits. Returns the build folders that it has then. */
export async function seedSlot(context: RunContext, slot: Slot, wanted: Wanted): Promise<string[]> {
  const { repo } = context;
  const seed = seedFor(context);
  if (!seed || seed.toolchain !== toolchainOf(context)) return [];
  const isOwn = seed.loopId === repo.loopId;
  if (wanted.checks ? seed.checks !== checksKey(wanted.checks) : !isOwn) return [];
  const source =
    isOwn && existsSync(privateSlot(repo.loopId)) ? privateSlot(repo.loopId) : join(seed.folder, 'slot');
  if (!existsSync(source)) return [];
  // It throws if this loop's history lacks the seed's commit. The workspace is then made without it.
  const changes = await changedFiles(repo, seed.commit, wanted.commit);
  // A gate that finds its output in place writes nothing, and would not be seen to build what later gates need.
  const measures = join(seed.folder, 'measures');
  if (!isOwn && existsSync(measures) && !(await copyFolder(measures, loopPaths(repo.loopId).measures)))
    return [];
  if (!(await copyFolder(source, slot.folder, context.signal))) return [];
  if (wanted.isAgents) {
    // An agent's workspace decides nothing, so it keeps all that a reused one would.
    await refreshIndexes(slot, seed.commit);
    return [];
  }
  const isInput = inputMatcher(wanted.setup ?? '');
  const isSetUp = !changes.some(({ path, oldPath }) => isInput(path) || isInput(oldPath));
  const [{ outputs }, paths] = [seed, await listPaths(repo, seed.commit)];
  const { stale, isCurrent } = staleOutputs({ workspace: slot.path, outputs, changes, paths, isSetUp });
  for (const path of [...stale, ...(isSetUp ? [] : [slot.installs, slot.notes])]) await removeFolder(path);
  // Without this, git takes each copied file for a changed one, and writes it anew.
  if (isCurrent) await refreshIndexes(slot, seed.commit);
  return outputs.filter((output) => buildToolOf(join(slot.path, output)) !== null);
}

/**
 * Call it before a trial of the owner's own commit. It deletes what earlier commands, which a model may have proposed,
 * left for the gates. Returns whether a seed may be made.
 */
export async function beginSeed(context: RunContext, checks: Checks): Promise<boolean> {
  const { loopId } = context.repo;
  if (context.settings.sandbox === 'none') return false;
  const earlier = seedOf(loopId);
  if (earlier?.checks !== checksKey(checks) || earlier.scope !== scopeOf(context)) await dropSeed(loopId);
  return freeIdle(loopId, 'gate');
}

/** `isWhole` is false if a command was cut short, and may have left half a file in the workspace. */
export async function makeSeed(workbench: Workbench, commit: string, checks: Checks, isWhole: boolean) {
  const { context, workspace } = workbench;
  const { repo, settings, grants } = context;
  const cache = join(loopPaths(repo.loopId).packageCache, 'gate');
  const outputs = isWhole && hasFixedPaths(context) ? await workspace.outputs() : null;
  const slot = outputs && (outputs.length > 0 || checks.setup !== null) ? workspace.folder : null;
  const isPrivate = grantsOf(settings, grants).files.length > 0;
  const note = {
    scope: scopeOf(context),
    checks: checksKey(checks),
    toolchain: toolchainOf(context),
    commit,
  };
  const draft = join(cache, 'draft');
  const { measures } = loopPaths(repo.loopId);
  const sources = { draft, measures, packages: join(cache, 'packages'), maxBytes: settings.limits?.cache };
  let hasSlot = await saveSeed(
    repo.loopId,
    { ...note, outputs: outputs ?? [] },
    { ...sources, slot: isPrivate ? null : slot },
  );
  if (isPrivate && slot) {
    hasSlot = await copyFolder(slot, draft);
    if (hasSlot) await rename(draft, privateSlot(repo.loopId));
  }
  // Discovery's cache and workspace have less in them than the seed, unless only they are set up.
  if (hasSlot || checks.setup === null) await freeIdle(repo.loopId, 'agent');
}
