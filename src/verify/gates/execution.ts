// One run of one gate, in a workbench that is already at the right commit.
import { rm } from 'node:fs/promises';
import { digest } from '../../sandbox/output/digest.ts';
import { withoutGoEvents } from '../../sandbox/output/go-events.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { type CommandResult, runExclusively, succeeded } from '../../sandbox/shell.ts';
import { collectReport } from '../reports/collection.ts';
import { namesOf, type TestResult } from '../reports/report.ts';
import { failIfSiblingsEdited, type Workbench } from '../workbench/workbench.ts';
import type { Gate, GateResult } from './gate.ts';
import { countTowardsLimit, newLogFile } from './store.ts';

const FIRST_SIGNAL_CODE = 126;
/** Set in the shell, because only there is it known what flags the sandbox and the owner have given Go. */
const UNCACHED = 'export GOFLAGS="$GOFLAGS -count=1"; ';

/** `again`: this is a rerun, so the toolchain must not answer from its test cache. */
type Execution = { gate: Gate; tree: string; exclusive: boolean; again: boolean };

export async function executeGate(bench: Workbench, { gate, tree, exclusive, again }: Execution) {
  const { context } = bench;
  const { loopId } = context.repo;
  const collection = await collectReport(gate.command, bench.workspace.path, bench.shell.temp);
  const log = newLogFile(loopId, tree, gate.name);
  using _tracked = context.track?.(log);
  // Python validates cached bytecode by size and mtime in whole seconds, and a workspace changes trees faster than that.
  const env = { HANDOFF_JUNIT: collection.junitPath, PYTHONDONTWRITEBYTECODE: '1' };
  const timeoutMs = gate.timeoutMs ?? context.gateTimeoutMs;
  const options = { timeoutMs, signal: context.signal, env, log, onOutput: collection.onOutput };
  const run = () => bench.shell.run(`${again ? UNCACHED : ''}${gate.command}`, options);
  const own = await (exclusive ? runExclusively(run, context.signal) : run()).catch(async (error) => {
    await rm(log, { force: true });
    throw error;
  });
  await countTowardsLimit(loopId, log);

  const ran = failIfSiblingsEdited(own, await bench.restoreSiblings());
  const collected = await collection.finish();
  const found = ran === own ? collected : null;
  const normalise = normaliser(bench);
  const normalised = (one: TestResult) => ({
    ...one,
    name: normalise(one.name),
    said: one.said && normalise(one.said),
  });
  const failures = namesOf(found, 'failed').length;
  // Failing tests account for a red gate only if the runner ended by itself and there are some.
  const endedItself = ran.end === 'exit' && (ran.exitCode ?? FIRST_SIGNAL_CODE) < FIRST_SIGNAL_CODE;
  const report = found && {
    tests: found.tests.map(normalised),
    complete: found.complete && (succeeded(ran) || (endedItself && failures > 0)),
  };
  // A pipe or an "|| true" can hide a runner's exit code, but not its report.
  return resultOf(bench, ran, { report, green: succeeded(ran) && !(failures > 0 && report?.complete) });
}

export function failedSetup(bench: Workbench, ran: CommandResult): GateResult {
  return resultOf(bench, ran, { end: 'setup', exitCode: ran.end === 'exit' ? ran.exitCode : null });
}

function resultOf(bench: Workbench, ran: CommandResult, verdict: Partial<GateResult>): GateResult {
  const { exitCode, ms, cpuMs, refusals } = ran;
  const end = ran.end === 'exit' ? 'exit' : 'timeout';
  const output = digest(normaliser(bench)(withoutGoEvents(ran.output)));
  return { end, exitCode, ms, cpuMs, refusals, output, green: false, report: null, ...verdict };
}

/** Makes text read the same whichever workspace it came from. Report files have not been through the shell's redaction. */
function normaliser({ context, workspace, shell }: Workbench): (text: string) => string {
  const redact = redactor(context.environment);
  return (text) =>
    redact(text)
      .replaceAll(`file://${workspace.path}/`, '')
      .replaceAll(`${workspace.path}/`, '')
      .replaceAll(workspace.path, '.')
      .replaceAll(shell.temp, '$TMPDIR');
}
