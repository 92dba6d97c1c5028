// Runs gates in a workbench, or answers from the store.

import { withMutex } from '../../home/mutex.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { treeOf } from '../../repo/commits.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Purpose } from '../../repo/workspace/leases.ts';
import { digest, withoutGoEvents } from '../../sandbox/output/digest.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { type CommandResult, runExclusively, succeeded } from '../../sandbox/shell.ts';
import { collectReport } from '../reports/collection.ts';
import { type TestResult, testNames } from '../reports/report.ts';
import { openWorkbench, type RunContext, type Workbench } from '../workbench/workbench.ts';
import { CHECK, type Gate, type GateResult, isExclusive, type Subject } from './gate.ts';
import { goCacheGuard } from './go-cache.ts';
import { measureOf, recordMeasure, watchWrites } from './measures.ts';
import { buildersOf } from './order.ts';
import { hashOutput } from './output-hash.ts';
import { isUnknown } from './purpose.ts';
import { resultFile, storedResult, storeResult } from './store.ts';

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
  async benchAt({ commit, setup }: Subject, afresh = false, trial?: Checks): Promise<Workbench> {
    const current = this.#current;
    if (this.#bench && current?.commit === commit && current.setup === setup && !afresh) {
      if (current.ran.size === 0 || (await this.rewritten()).length === 0) return this.#bench;
    }
    this.#current = null;
    const target = { commit, setup, afresh };
    if (this.#bench) await this.#bench.moveTo(target);
    else this.#bench = await openWorkbench(this.context, { ...target, purpose: this.#purpose, trial });
    this.#current = { commit, setup, ran: new Set() };
    return this.#bench;
  }

  /** Whether the gate has run on this commit, in the workspace as it is now. */
  hasRun({ commit }: Subject, { command }: Gate): boolean {
    return this.#current?.commit === commit && this.#current.ran.has(command);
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
    this.#current?.ran.add(gate.command);
    const gates = subject.gates.map(({ name }) => name);
    const exclusive = isExclusive(this.context.settings, gates, gate.name);
    const tree = await treeOf(this.context.repo, subject.commit);
    const { repo, signal, fullGateTimeoutMs } = this.context;
    const { loopId } = repo;
    const part = gate.only && !gate.whole ? await gate.only.at(repo, subject.commit, gate) : gate;
    if (!part) return NO_TESTS;
    const isMeasured = gate.name === CHECK || subject.gates.some(({ command }) => command === gate.command);
    // Looking for written files walks the whole workspace, so most gates have it done only once.
    const mayHaveChanged = again || (isUnknown(loopId, gate) && gate.name !== gates.at(-1));
    const isWatched = isMeasured && gate.name !== CHECK && (mayHaveChanged || !measureOf(loopId, gate));
    const written = isWatched ? await watchWrites(bench.workspace) : null;
    const run = (gate: Gate) => executeGate(bench, { gate, tree, exclusive });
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
      const result = await this.execute(subject, await this.benchAt(subject), builder);
      if (result.end === 'setup') return result;
      if (!(await this.stored(subject, builder))) await this.store(subject, builder, result);
    }
    return this.execute(subject, await this.benchAt(subject), gate, again);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#bench?.[Symbol.asyncDispose]();
  }
}

/** The result of a part of a gate, on a commit that has none of its tests. */
const NO_TESTS: GateResult = {
  ...{ end: 'exit', exitCode: 0, green: true, ms: 0, cpuMs: 0 },
  ...{ report: { tests: [], complete: true }, output: '', refusals: [] },
};

const FIRST_SIGNAL_CODE = 126;

type Execution = { gate: Gate; tree: string; exclusive: boolean };

/** One run of one gate, in a workbench that is already at the right commit. */
function executeGate(bench: Workbench, execution: Execution): Promise<GateResult> {
  const { gate, tree } = execution;
  const name = gate.whole && !gate.command.endsWith(gate.whole) ? `${gate.name} (some tests)` : gate.name;
  return bench.logged({ name, command: gate.whole ?? gate.command }, tree, (log) =>
    runGate(bench, execution, log),
  );
}

async function runGate(bench: Workbench, { gate, tree, exclusive }: Execution, log: string) {
  const { context, workspace, shell } = bench;
  const collection = await collectReport(gate.command, workspace.path, shell.temp);
  // Python validates cached bytecode by size and mtime in whole seconds, and a workspace changes trees faster than that.
  const env = { HANDOFF_JUNIT: collection.junitPath, PYTHONDONTWRITEBYTECODE: '1', ...gate.env };
  const timeoutMs = gate.timeoutMs ?? context.gateTimeoutMs;
  const tidy = normaliser(bench);
  const hashed = gate.outputHash || gate.onText ? hashOutput(tidy, gate.onText) : null;
  const options = {
    timeoutMs,
    signal: context.signal,
    env,
    extra: gate.extra,
    onOutput: hashed?.add ?? collection.onOutput,
  };
  const guard = await goCacheGuard(bench, tree, gate.command);
  const run = () => shell.run(guard + gate.command, { ...options, log });
  const own = await (exclusive ? runExclusively(run, context.signal) : run());

  const ran = await bench.failIfSiblingsEdited(own);
  if (hashed) {
    const outputHash = hashed.finish();
    const green = succeeded(ran) && outputHash === (gate.outputHash ?? outputHash);
    return resultOf(bench, ran, { outputHash, green });
  }
  const collected = await collection.finish();
  const found = ran === own ? collected : null;
  const tidyTest = (one: TestResult) => ({ ...one, name: tidy(one.name), said: one.said && tidy(one.said) });
  const failures = testNames(found, 'failed').length;
  // Failing tests account for a red gate only if the runner ended by itself and there are some.
  const endedItself = ran.end === 'exit' && (ran.exitCode ?? FIRST_SIGNAL_CODE) < FIRST_SIGNAL_CODE;
  const isExplained = succeeded(ran) || (endedItself && failures > 0);
  const report = found && { tests: found.tests.map(tidyTest), complete: found.complete && isExplained };
  // A pipe or an "|| true" can hide a runner's exit code, but not its report.
  return resultOf(bench, ran, { report, green: succeeded(ran) && !(failures > 0 && report?.complete) });
}

export function failedSetup(bench: Workbench, ran: CommandResult): GateResult {
  return resultOf(bench, ran, { end: 'setup', exitCode: ran.end === 'exit' ? ran.exitCode : null });
}

function resultOf(bench: Workbench, ran: CommandResult, verdict: Partial<GateResult>): GateResult {
  const { exitCode, ms, cpuMs, refusals } = ran;
  const end = ran.end === 'idle' ? 'timeout' : ran.end;
  const output = digest(normaliser(bench)(withoutGoEvents(ran.output)));
  return { end, exitCode, ms, cpuMs, refusals, output, green: false, report: null, ...verdict };
}

/** Makes text read the same whichever workspace it came from. Report files have not been through the shell's redaction. */
function normaliser({ context, workspace, shell }: Workbench): (text: string) => string {
  const redact = redactor(context.environment);
  const root = shell.asSeen(workspace.path);
  return (text) =>
    redact(text)
      .replaceAll(workspace.path, root)
      .replaceAll(`file://${root}/`, '')
      .replaceAll(`${root}/`, '')
      .replaceAll(root, '.')
      .replaceAll(shell.temp, '$TMPDIR');
}
