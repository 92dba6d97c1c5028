// Runs one gate's command, and reads its result.

import { digest, withoutGoEvents } from '../../sandbox/output/digest.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { type CommandResult, runExclusively, succeeded } from '../../sandbox/shell.ts';
import { collectReport } from '../reports/collection.ts';
import { type TestResult, testNames } from '../reports/report.ts';
import type { Workbench } from '../workbench/workbench.ts';
import type { Gate, GateResult } from './gate.ts';
import { goCacheGuard } from './go-cache.ts';
import { hashOutput } from './output-hash.ts';

const FIRST_SIGNAL_CODE = 126;

type Execution = { gate: Gate; tree: string; exclusive: boolean };

/** One run of one gate, in a workbench that is already at the right commit. */
export function executeGate(workbench: Workbench, execution: Execution): Promise<GateResult> {
  const { gate, tree } = execution;
  const name = gate.whole && !gate.command.endsWith(gate.whole) ? `${gate.name} (some tests)` : gate.name;
  return workbench.logged({ name, command: gate.whole ?? gate.command }, tree, (log) =>
    runGate(workbench, execution, log),
  );
}

async function runGate(workbench: Workbench, { gate, tree, exclusive }: Execution, log: string) {
  const { context, workspace, shell } = workbench;
  const collection = await collectReport(gate.command, workspace.path, shell.temp);
  // Python validates cached bytecode by size and mtime in whole seconds, and a workspace changes trees faster than that.
  const env = { HANDOFF_JUNIT: collection.junitPath, PYTHONDONTWRITEBYTECODE: '1', ...gate.env };
  const timeoutMs = gate.timeoutMs ?? context.gateTimeoutMs;
  const tidy = normaliser(workbench);
  const hashed = gate.outputHash || gate.onText ? hashOutput(tidy, gate.onText) : null;
  const options = {
    timeoutMs,
    signal: context.signal,
    env,
    extra: gate.extra,
    onOutput: hashed?.add ?? collection.onOutput,
  };
  const guard = await goCacheGuard(workbench, tree, gate.command);
  const run = () => shell.run(guard + gate.command, { ...options, log });
  const own = await (exclusive ? runExclusively(run, context.signal) : run());

  const ran = await workbench.failIfSiblingsEdited(own);
  if (hashed) {
    const outputHash = hashed.finish();
    const green = succeeded(ran) && outputHash === (gate.outputHash ?? outputHash);
    return resultOf(workbench, ran, { outputHash, green });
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
  return resultOf(workbench, ran, { report, green: succeeded(ran) && !(failures > 0 && report?.complete) });
}

export function failedSetup(workbench: Workbench, ran: CommandResult): GateResult {
  return resultOf(workbench, ran, { end: 'setup', exitCode: ran.end === 'exit' ? ran.exitCode : null });
}

function resultOf(workbench: Workbench, ran: CommandResult, verdict: Partial<GateResult>): GateResult {
  const { exitCode, ms, cpuMs, refusals } = ran;
  const end = ran.end === 'idle' ? 'timeout' : ran.end;
  const output = digest(normaliser(workbench)(withoutGoEvents(ran.output)));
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
