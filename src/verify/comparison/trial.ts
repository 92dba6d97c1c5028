// Tries an item's own commands before any work on it, so that the owner learns early of one that can prove nothing.
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { ItemTrial } from '../../loop/schema/texts.ts';
import { CHECK, oldCodeTimeout, type Subject } from '../gates/gate.ts';
import { GateRunner } from '../gates/runner.ts';
import { testFileMatcher } from '../project/test-files.ts';
import { prepareBenchmark } from './benchmark.ts';
import { failureOnOldCode } from './command.ts';
import { inputsOf } from './inputs.ts';
import { referenceOutput } from './same-output.ts';
import { printsResult } from './speedup.ts';

const PASSES_ALREADY = 'Its check passes already, so it cannot show that the item is done.';
const UNLESS = 'Unless an earlier item mends that, it will prove nothing.';
/** Below this, starting the process is much of what is timed. */
const SHORTEST_BENCHMARK_MS = 100;

async function tryBenchmark({ context }: GateRunner, base: Subject, command: string) {
  await using fresh = new GateRunner(context, 'fresh');
  const prepared = await prepareBenchmark(fresh, base, command);
  if (prepared.is === 'failed') return [`${failureOnOldCode('the benchmark', prepared.result)} ${UNLESS}`];
  const { result, lines } = await prepared.again();
  return [
    result.ms < SHORTEST_BENCHMARK_MS &&
      `The benchmark takes only ${result.ms} ms, so start-up may hide a gain.`,
    !printsResult(lines) &&
      'The benchmark prints no result, so only tests can show that it does the same work.',
  ];
}

/** `gatesMs` is what the gates take on the base. */
export async function tryCommands(
  runner: GateRunner,
  base: Subject,
  item: ItemSpec,
  gatesMs: number,
): Promise<ItemTrial> {
  const { repo, settings, gateTimeoutMs } = runner.context;
  const { check, sameOutput, benchmark } = item;
  // A check is expected to fail here, and may do so by hanging. One that is also a gate has a stored result.
  const timeoutMs = oldCodeTimeout(gatesMs, gateTimeoutMs);
  const passes = check && (await runner.result(base, { name: CHECK, command: check, timeoutMs })).green;
  const reference = sameOutput ? await referenceOutput(runner, base, sameOutput) : null;
  const warnings = [
    passes && PASSES_ALREADY,
    reference?.is === 'void' && `${reference.text} ${UNLESS}`,
    ...(benchmark ? await tryBenchmark(runner, base, benchmark) : []),
  ];
  const project = { repo, isTest: testFileMatcher(settings.tests) };
  const inputs = sameOutput || benchmark ? await inputsOf(project, item, base.commit) : [];
  return { warnings: warnings.flatMap((warning) => warning || []), inputs };
}
