import { treeOf } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Purpose } from '../../repo/workspace/leases.ts';
import { succeeded } from '../../sandbox/shell.ts';
import { openWorkbench, type RunContext, type Workbench } from '../workbench/workbench.ts';
import { executeGate, failedSetup } from './execution.ts';
import { type Gate, type GateResult, isExclusive, mayBuild, type Subject } from './gate.ts';
import { type Key, sharedResult, storedResult, storeResult } from './store.ts';

/** Gives the results of gates on any commits, one at a time. It leases a workspace only if something must run. */
export class GateRunner implements AsyncDisposable {
  readonly site: RunContext;
  readonly #purpose: Purpose;
  #bench: Workbench | null = null;
  /** Where the workspace is, and the commands that have run since it got there. */
  #here: { commit: string; setup: string | null; ran: Set<string> } | null = null;

  constructor(site: RunContext, purpose: Purpose) {
    this.site = site;
    this.#purpose = purpose;
  }

  /** The tree's result, from the store if it can be had there. */
  async result(subject: Subject, gate: Gate): Promise<GateResult> {
    const run = () => this.#run(subject, gate, false);
    if (gate.timeoutMs === undefined) return sharedResult(this.site, await this.#key(subject, gate), run);
    const result = (await this.stored(subject, gate)) ?? (await run());
    // Given the full time, it might have finished.
    if (result.end !== 'timeout') await this.store(subject, gate, result);
    return result;
  }

  /** Runs the gate whatever the store holds, and stores nothing. */
  rerun(subject: Subject, gate: Gate): Promise<GateResult> {
    return this.#run(subject, gate, true);
  }

  async stored(subject: Subject, gate: Gate): Promise<GateResult | null> {
    return storedResult(this.site, await this.#key(subject, gate));
  }

  async store(subject: Subject, gate: Gate, result: GateResult): Promise<void> {
    await storeResult(this.site, await this.#key(subject, gate), result);
  }

  /** The workbench, with exactly the subject's tracked files. What earlier gates built there stays. */
  async benchAt({ commit, setup }: Subject, afresh = false): Promise<Workbench> {
    const here = this.#here;
    if (this.#bench && here?.commit === commit && here.setup === setup && !afresh) {
      if (here.ran.size === 0 || (await this.rewritten()).length === 0) return this.#bench;
    }
    this.#here = null;
    if (this.#bench) await this.#bench.moveTo({ commit, setup, afresh });
    else this.#bench = await openWorkbench(this.site, { purpose: this.#purpose, commit, setup, afresh });
    this.#here = { commit, setup, ran: new Set() };
    return this.#bench;
  }

  /** The tracked files that commands have changed since the workspace was put in place. */
  async rewritten(): Promise<string[]> {
    if (!this.#bench || !this.#here) return [];
    const { tree } = await this.#bench.snapshot();
    if (tree === (await treeOf(this.site.repo, this.#here.commit))) return [];
    const changes = await changedFiles(this.site.repo, this.#here.commit, tree);
    return changes.filter(({ status }) => status !== 'added').map(({ oldPath }) => oldPath);
  }

  /** Runs a command where `benchAt` left the workspace. */
  async execute(subject: Subject, bench: Workbench, gate: Gate, again = false): Promise<GateResult> {
    if (bench.setup && !succeeded(bench.setup)) return failedSetup(bench, bench.setup);
    const gates = subject.gates.map(({ name }) => name);
    this.#here?.ran.add(gate.command);
    const exclusive = isExclusive(this.site.settings, gates, gate.name);
    return executeGate(bench, { gate, tree: await treeOf(this.site.repo, subject.commit), exclusive, again });
  }

  async #run(subject: Subject, gate: Gate, again: boolean): Promise<GateResult> {
    // A second run must not profit from what the first one left lying about.
    if (this.#here?.ran.has(gate.command)) this.#here = null;
    const position = subject.gates.findIndex(({ command }) => command === gate.command);
    const builders = subject.gates.slice(0, position === -1 ? undefined : position).filter(mayBuild);
    for (const builder of builders) {
      if (this.#here?.commit === subject.commit && this.#here.ran.has(builder.command)) continue;
      const result = await this.execute(subject, await this.benchAt(subject), builder);
      if (result.end === 'setup') return result;
      if (!(await this.stored(subject, builder))) await this.store(subject, builder, result);
    }
    return this.execute(subject, await this.benchAt(subject), gate, again);
  }

  async #key({ commit, setup }: Subject, { command }: Gate): Promise<Key> {
    return { tree: await treeOf(this.site.repo, commit), command, setup };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#bench?.[Symbol.asyncDispose]();
  }
}
