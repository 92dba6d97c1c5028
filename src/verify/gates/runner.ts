import { treeOf } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Purpose } from '../../repo/workspace/workspace.ts';
import { succeeded } from '../../sandbox/shell.ts';
import { openWorkbench, type RunContext, type Workbench } from '../workbench/workbench.ts';
import { executeGate, failedSetup } from './execution.ts';
import { type Gate, type GateResult, isExclusive, mayBuild, type Subject } from './gate.ts';
import { type Key, sharedResult, storedResult, storeResult } from './store.ts';

/** Gets gate results for any commit, one at a time. It leases a workspace only if something must run. */
export class GateRunner implements AsyncDisposable {
  readonly context: RunContext;
  readonly #purpose: Purpose;
  #bench: Workbench | null = null;
  /** The workspace's current commit, and the commands that have run on it. */
  #current: { commit: string; setup: string | null; ran: Set<string> } | null = null;

  constructor(context: RunContext, purpose: Purpose) {
    this.context = context;
    this.#purpose = purpose;
  }

  /** The gate's result on the subject's tree, from the store if possible. */
  async result(subject: Subject, gate: Gate): Promise<GateResult> {
    const run = () => this.#run(subject, gate, false);
    if (gate.timeoutMs === undefined) return sharedResult(this.context, await this.#key(subject, gate), run);
    const result = (await this.stored(subject, gate)) ?? (await run());
    // A timeout is not stored, because with the full time the gate might have finished.
    if (result.end !== 'timeout') await this.store(subject, gate, result);
    return result;
  }

  /** Runs the gate whatever the store holds, and stores nothing. */
  rerun(subject: Subject, gate: Gate): Promise<GateResult> {
    return this.#run(subject, gate, true);
  }

  async stored(subject: Subject, gate: Gate): Promise<GateResult | null> {
    return storedResult(this.context, await this.#key(subject, gate));
  }

  async store(subject: Subject, gate: Gate, result: GateResult): Promise<void> {
    await storeResult(this.context, await this.#key(subject, gate), result);
  }

  /** The workbench, with exactly the subject's tracked files. What earlier gates built there stays. */
  async benchAt({ commit, setup }: Subject, afresh = false): Promise<Workbench> {
    const current = this.#current;
    if (this.#bench && current?.commit === commit && current.setup === setup && !afresh) {
      if (current.ran.size === 0 || (await this.rewritten()).length === 0) return this.#bench;
    }
    this.#current = null;
    if (this.#bench) await this.#bench.moveTo({ commit, setup, afresh });
    else this.#bench = await openWorkbench(this.context, { purpose: this.#purpose, commit, setup, afresh });
    this.#current = { commit, setup, ran: new Set() };
    return this.#bench;
  }

  /** The tracked files that commands have changed since the commit was checked out. */
  async rewritten(): Promise<string[]> {
    if (!this.#bench || !this.#current) return [];
    const { tree } = await this.#bench.snapshot();
    if (tree === (await treeOf(this.context.repo, this.#current.commit))) return [];
    const changes = await changedFiles(this.context.repo, this.#current.commit, tree);
    return changes.filter(({ status }) => status !== 'added').map(({ oldPath }) => oldPath);
  }

  /** Runs a command where `benchAt` left the workspace. */
  async execute(subject: Subject, bench: Workbench, gate: Gate, again = false): Promise<GateResult> {
    if (bench.setup && !succeeded(bench.setup)) return failedSetup(bench, bench.setup);
    const gates = subject.gates.map(({ name }) => name);
    this.#current?.ran.add(gate.command);
    const exclusive = isExclusive(this.context.settings, gates, gate.name);
    return executeGate(bench, {
      gate,
      tree: await treeOf(this.context.repo, subject.commit),
      exclusive,
      again,
    });
  }

  async #run(subject: Subject, gate: Gate, again: boolean): Promise<GateResult> {
    // A second run must not benefit from files that the first one left.
    if (this.#current?.ran.has(gate.command)) this.#current = null;
    const position = subject.gates.findIndex(({ command }) => command === gate.command);
    const builders = subject.gates.slice(0, position === -1 ? undefined : position).filter(mayBuild);
    for (const builder of builders) {
      if (this.#current?.commit === subject.commit && this.#current.ran.has(builder.command)) continue;
      const result = await this.execute(subject, await this.benchAt(subject), builder);
      if (result.end === 'setup') return result;
      if (!(await this.stored(subject, builder))) await this.store(subject, builder, result);
    }
    return this.execute(subject, await this.benchAt(subject), gate, again);
  }

  async #key({ commit, setup }: Subject, { command }: Gate): Promise<Key> {
    return { tree: await treeOf(this.context.repo, commit), command, setup };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#bench?.[Symbol.asyncDispose]();
  }
}
