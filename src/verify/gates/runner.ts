// Runs gates in a workbench, or answers from the store.

import { withMutex } from '../../home/mutex.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { treeOf } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Purpose } from '../../repo/workspace/leases.ts';
import { succeeded } from '../../sandbox/shell.ts';
import { openWorkbench, type RunContext, type Workbench } from '../workbench/workbench.ts';
import { executeGate, failedSetup } from './execution.ts';
import { CHECK, type Gate, type GateResult, isExclusive, NOT_RUN, type Subject } from './gate.ts';
import { measureOf, recordMeasure, watchWrites } from './measures.ts';
import { buildersOf } from './order.ts';
import { partAt } from './part.ts';
import { isUnknown } from './purpose.ts';
import { resultFile, storedResult, storeResult } from './store.ts';

/** Gets gate results for any commit, one at a time. It leases a workspace only if something must run. */
export class GateRunner implements AsyncDisposable {
  readonly context: RunContext;
  readonly #purpose: Purpose;
  #workbench: Workbench | null = null;
  /** The workspace's current commit, and the commands that have run on it. */
  #current: { commit: string; setup: string | null; ran: Set<string> } | null = null;

  constructor(context: RunContext, purpose: Purpose) {
    this.context = context;
    this.#purpose = purpose;
  }

  /** The gate's result on the subject's tree: the stored one, or that of a run under way, or else a new one. */
  async result(subject: Subject, gate: Gate): Promise<GateResult> {
    const hasFullTime = gate.timeoutMs === undefined;
    const storedOrRun = async () => {
      const stored = await this.stored(subject, gate);
      if (stored) return stored;
      const result = await this.#run(subject, gate, false);
      // An early timeout is not stored, because with the full time the gate might have finished.
      if (hasFullTime || result.end !== 'timeout') await this.store(subject, gate, result);
      return result;
    };
    if (!hasFullTime) return storedOrRun();
    // Read the store inside the mutex: the run ahead may have stored a result, been cancelled, or had other grants.
    return withMutex(await resultFile(this.context, subject, gate), storedOrRun, this.context.signal);
  }

  /** Runs the gate whatever the store holds, and stores nothing. */
  rerun(subject: Subject, gate: Gate): Promise<GateResult> {
    return this.#run(subject, gate, true);
  }

  stored(subject: Subject, gate: Gate): Promise<GateResult | null> {
    return storedResult(this.context, subject, gate);
  }

  async store(subject: Subject, gate: Gate, result: GateResult): Promise<void> {
    await storeResult(this.context, subject, gate, result);
  }

  /** The workbench, with exactly the subject's tracked files. What earlier gates built there stays. */
  async workbenchAt({ commit, setup }: Subject, afresh = false, trial?: Checks): Promise<Workbench> {
    const current = this.#current;
    if (this.#workbench && current?.commit === commit && current.setup === setup && !afresh) {
      if (current.ran.size === 0 || (await this.rewritten()).length === 0) return this.#workbench;
    }
    this.#current = null;
    const target = { commit, setup, afresh };
    if (this.#workbench) await this.#workbench.moveTo(target);
    else this.#workbench = await openWorkbench(this.context, { ...target, purpose: this.#purpose, trial });
    this.#current = { commit, setup, ran: new Set() };
    return this.#workbench;
  }

  /** Whether the gate has run on this commit, in the workspace as it is now. */
  hasRun({ commit }: Subject, { command }: Gate): boolean {
    return this.#current?.commit === commit && this.#current.ran.has(command);
  }

  /** The tracked files that commands have changed since the commit was checked out. */
  async rewritten(): Promise<string[]> {
    if (!this.#workbench || !this.#current) return [];
    const { tree } = await this.#workbench.snapshot();
    if (tree === (await treeOf(this.context.repo, this.#current.commit))) return [];
    const changes = await changedFiles(this.context.repo, this.#current.commit, tree);
    return changes.filter(({ status }) => status !== 'added').map(({ oldPath }) => oldPath);
  }

  /** Runs a command where `workbenchAt` left the workspace. */
  async execute(subject: Subject, workbench: Workbench, gate: Gate, again = false): Promise<GateResult> {
    if (workbench.setup && !succeeded(workbench.setup)) return failedSetup(workbench, workbench.setup);
    this.#current?.ran.add(gate.command);
    const gates = subject.gates.map(({ name }) => name);
    const exclusive = isExclusive(this.context.settings, gates, gate.name);
    const tree = await treeOf(this.context.repo, subject.commit);
    const { repo, signal, fullGateTimeoutMs } = this.context;
    const { loopId } = repo;
    const part = gate.only && !gate.whole ? await partAt(repo, subject.commit, gate, gate.only) : gate;
    if (!part) return { ...NOT_RUN, report: { tests: [], complete: true } };
    const isMeasured = gate.name === CHECK || subject.gates.some(({ command }) => command === gate.command);
    // Looking for written files walks the whole workspace, so most gates have it done only once.
    const mayHaveChanged = again || (isUnknown(loopId, gate) && gate.name !== gates.at(-1));
    const isWatched = isMeasured && gate.name !== CHECK && (mayHaveChanged || !measureOf(loopId, gate));
    const written = isWatched ? await watchWrites(workbench.workspace) : null;
    const run = (gate: Gate) => executeGate(workbench, { gate, tree, exclusive });
    const result = await (part.isFull && !part.whole
      ? withMutex(`full gates ${loopId}`, () => run({ ...part, timeoutMs: fullGateTimeoutMs }), signal)
      : run(part));
    if (isMeasured && (result.green || result.report?.complete))
      await recordMeasure(loopId, gate, { ms: result.ms, leaves: (await written?.()) ?? 'nothing' });
    const rewrote = await this.rewritten();
    return rewrote.length > 0 ? { ...result, rewrote } : result;
  }

  async #run(subject: Subject, gate: Gate, again: boolean): Promise<GateResult> {
    // A second run must not benefit from files that the first one left.
    if (this.#current?.ran.has(gate.command)) this.#current = null;
    for (const builder of buildersOf(this.context.repo.loopId, subject.gates, gate)) {
      if (this.hasRun(subject, builder)) continue;
      const result = await this.execute(subject, await this.workbenchAt(subject), builder);
      if (result.end === 'setup') return result;
      if (!(await this.stored(subject, builder))) await this.store(subject, builder, result);
    }
    return this.execute(subject, await this.workbenchAt(subject), gate, again);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#workbench?.[Symbol.asyncDispose]();
  }
}
