// A workspace that is ready for commands: it has a shell, the granted files, and what set-up installs.

import { lstat, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { readJson, writeJson } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import type { Grants, Settings } from '../../loop/schema/settings.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { grantsOf } from '../../loop/state/permissions.ts';
import { treeOf } from '../../repo/commits.ts';
import { listFiles } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import type { Purpose } from '../../repo/workspace/leases.ts';
import { leaseWorkspace, type Workspace } from '../../repo/workspace/workspace.ts';
import { keysOf } from '../../sandbox/output/secrets.ts';
import type { ShellOptions } from '../../sandbox/policy/policy.ts';
import { type CommandResult, openShell, type Shell, succeeded } from '../../sandbox/shell.ts';
import { buildsProject, inputMatcher } from '../project/build-files.ts';
import { copyGrantedFiles, decryptedTexts, findGrantedFiles, removeCopies } from './granted-files.ts';
import { countTowardsLimit, endLog, newLogFile } from './logs.ts';
import { hasFixedPaths, openCache, seedSlot } from './warm-start.ts';

/** What is needed to run a loop's commands: its repository, settings, grants and limits. */
export type RunContext = {
  repo: Repository;
  settings: Settings;
  environment: Record<string, string>;
  grants: Grants;
  gateTimeoutMs: number;
  /** For a full gate that runs whole. */
  fullGateTimeoutMs?: number;
  signal: AbortSignal;
  /** The item that the commands are run for, if any. */
  item?: string | null;
  packageSettings?: ShellOptions['packageSettings'];
  /** Shares a log with other machines while it is written: see `LoopStorage.track`. */
  track?(path: string): Disposable;
  /**
   * Waits until nothing else of the loop's runs, and keeps it so until the result is disposed of. The caller gives up
   * its share of the machine for good, so that two callers cannot wait for each other.
   */
  alone?(): Promise<Disposable>;
  /** Told as set-up or a gate starts. */
  onCommand?(name: string, command: string): Promise<void>;
  /** Told as one ends, with the time that it took. */
  onCommandEnd?(ms: number): void;
};

/** `afresh` runs set-up even if its inputs are as they were. */
type WorkbenchTarget = { commit: string; setup: string | null; afresh?: boolean };

type WorkbenchOptions = WorkbenchTarget & {
  purpose: Purpose;
  /** Set it if an agent is to work in a fresh workspace. */
  isAgents?: boolean;
  /** The commands that the trial is about to run. */
  trial?: Checks | undefined;
};

export async function openWorkbench(context: RunContext, options: WorkbenchOptions) {
  const { repo, settings, environment, grants } = context;
  const { purpose, commit, setup, trial, isAgents = purpose === 'agent' } = options;
  const isFixed = hasFixedPaths(context);
  const workspace = await leaseWorkspace(repo, purpose, commit, grantsOf(settings, grants).files, {
    layout: isFixed ? '-fixed' : '-host',
    seed: isFixed ? (slot) => seedSlot(context, slot, { commit, setup, checks: trial, isAgents }) : undefined,
  });
  let shell: Shell | undefined;
  try {
    // An agent that edits a library in its cache must not affect a gate.
    const cache = await openCache(context, isAgents ? 'agent' : 'gate');
    const siblings = settings.pins?.map(({ path }) => resolve(workspace.path, path));
    const own = { workspace: workspace.path, readable: workspace.readable, cache, context: siblings };
    shell = await openShell({
      ...own,
      installs: workspace.installs,
      hasFixedPaths: isFixed,
      checkout: repo.checkout,
      packageSettings: context.packageSettings,
      environment,
      sandbox: settings.sandbox,
      limits: settings.limits,
      grants,
    });
    const workbench = new Workbench(context, isAgents, workspace, shell);
    await workbench.prepare(options);
    return workbench;
  } catch (error) {
    await using _workspace = workspace;
    await using _shell = shell;
    throw error;
  }
}

export class Workbench implements AsyncDisposable {
  /** How set-up ran for the present commit, or null if it was not needed. */
  setup: CommandResult | null = null;
  readonly context: RunContext;
  readonly workspace: Workspace;
  readonly shell: Shell;
  readonly #isAgents: boolean;
  /** Holds the fingerprint of set-up's inputs, and exists only while what it installed can be trusted. */
  readonly #stampFile: string;
  #granted: string[] = [];
  /** An agent may change set-up's inputs and reinstall, so the stamp is written only at the end, if they are unchanged. */
  #withheld: { stamp: string; inputs: string[]; onDisk: string } | null = null;

  constructor(context: RunContext, isAgents: boolean, workspace: Workspace, shell: Shell) {
    this.context = context;
    this.#isAgents = isAgents;
    this.workspace = workspace;
    this.shell = shell;
    this.#stampFile = join(workspace.notes, 'setup');
  }

  async moveTo(place: WorkbenchTarget): Promise<void> {
    await this.workspace.moveTo(place.commit);
    await this.prepare(place);
  }

  async prepare({ commit, setup, afresh }: WorkbenchTarget): Promise<void> {
    const { repo, settings, grants, gateTimeoutMs, signal } = this.context;
    const names = grantsOf(settings, grants).files;
    this.setup = null;
    this.#withheld = null;
    await this.restoreSiblings();
    // Kept outside `notes`, which a move may empty. Without it, an ignored copy would stay in a reused
    // workspace after its grant ends.
    const record = `${this.workspace.notes}.granted`;
    const copied = (await readJson<string[]>(record)) ?? [];
    if (setup === null && names.length + copied.length === 0) return;

    const tracked = await listFiles(repo, commit);
    const trackedPaths = new Set(tracked.map(({ path }) => path));
    const isUntracked = (path: string) => !trackedPaths.has(path);
    const granted = (await findGrantedFiles(repo.checkout, names)).filter(({ path }) => isUntracked(path));
    this.#granted = granted.map(({ path }) => path);
    await removeCopies(this.workspace.path, copied.filter(isUntracked));
    if (copied.join('\0') !== this.#granted.join('\0')) await writeJson(record, this.#granted);
    const copyGranted = () => copyGrantedFiles(repo.checkout, this.workspace.path, granted);
    await copyGranted();
    if (setup === null) return;

    const isInput = !this.#isAgents && buildsProject(setup) ? () => true : inputMatcher(setup);
    const inputs = tracked.filter(({ path }) => isInput(path));
    const stamp = fingerprint([setup, inputs, granted, this.shell.venv, ...(settings.pins ?? [])]);
    const current = !afresh && stamp === (await readFile(this.#stampFile, 'utf8').catch(() => null));
    if (!current || this.#isAgents) await rm(this.#stampFile, { force: true });
    if (!current) {
      this.setup = await this.logged(
        { name: 'set-up', command: setup },
        await treeOf(repo, commit),
        async (log) => {
          const ran = await this.failIfSiblingsEdited(
            await this.shell.run(setup, { timeoutMs: gateTimeoutMs, signal, log }),
          );
          return { ...ran, green: succeeded(ran) };
        },
      );
      this.shell.writeAttempts.clear();
      // Even a failed set-up's output is kept out of an agent's commit.
      await this.workspace.keepUntracked();
      await this.workspace.moveTo(commit);
      await copyGranted();
      if (!succeeded(this.setup)) return;
    }
    const paths = inputs.map(({ path }) => path);
    if (this.#isAgents) this.#withheld = { stamp, inputs: paths, onDisk: await this.#onDisk(paths) };
    else if (!current) await writeFile(this.#stampFile, stamp);
  }

  /** Gives `run` the file for its log, which `handoff logs` finds by the tree. An interrupted run leaves none. */
  async logged<Result extends { green: boolean; ms: number }>(
    { name, command }: { name: string; command: string },
    tree: string,
    run: (log: string) => Promise<Result>,
  ) {
    const { repo, item, track, onCommand, onCommandEnd } = this.context;
    await onCommand?.(name, command);
    const log = newLogFile(repo.loopId, tree, name, item ?? undefined);
    using _tracked = track?.(log);
    const result = await run(log).catch(async (error) => {
      await rm(log, { force: true });
      throw error;
    });
    onCommandEnd?.(result.ms);
    // The log may have been pruned meanwhile, and is not worth a failure.
    await endLog(log, result.green).catch(() => {});
    await countTowardsLimit(repo.loopId, log);
    return result;
  }

  /** Undoes any edit to the snapshots of sibling repositories, and returns the paths that were edited. */
  restoreSiblings(): Promise<string[]> {
    return this.workspace.layOutContext(this.context.settings.pins ?? []);
  }

  /** Fails a command that edited a sibling repository's snapshot, since it ran against code that exists nowhere else. */
  async failIfSiblingsEdited(ran: CommandResult): Promise<CommandResult> {
    const edited = await this.restoreSiblings();
    if (edited.length === 0) return ran;
    const output = `Error: this changed ${edited.slice(0, 5).join(', ')}. Repositories under "context" are read-only, so the run does not count.`;
    return { ...ran, exitCode: 1, output };
  }

  /** Leaves out the granted files. */
  async snapshot(): ReturnType<Workspace['snapshot']> {
    // Git would take as much again.
    const overDisk = this.#isAgents && this.shell.overDisk();
    if (overDisk) throw new Error(overDisk);
    const { environment } = this.context;
    return this.workspace.snapshot(this.#granted, [...keysOf(environment), ...decryptedTexts(environment)]);
  }

  async #onDisk(paths: string[]): Promise<string> {
    const statsOf = (path: string) => lstat(join(this.workspace.path, path)).catch(() => null);
    const all = await Promise.all(paths.map(statsOf));
    return fingerprint(all.map((stats) => stats && [stats.ino, stats.size, stats.mtimeMs]));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using _workspace = this.workspace;
    await this.shell[Symbol.asyncDispose]();
    if (this.shell.overDisk()) return this.workspace.discardAtEnd();
    if (!this.#withheld) return;
    const { stamp, inputs, onDisk } = this.#withheld;
    if (onDisk === (await this.#onDisk(inputs))) await writeFile(this.#stampFile, stamp);
  }
}
