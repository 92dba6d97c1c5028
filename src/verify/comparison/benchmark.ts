// Times a benchmark on the old and the new code, in turn.

import { succeeded } from '../../sandbox/shell.ts';
import { paragraphs } from '../../text.ts';
import { type GateResult, oldCodeTimeout, type Subject } from '../gates/gate.ts';
import { mayBuild } from '../gates/purpose.ts';
import { GateRunner } from '../gates/runner.ts';
import type { ProofContext } from '../proofs/context.ts';
import { failureOnNewCode, failureOnOldCode, printedBy, splitBuild, withoutStderr } from './command.ts';
import { type Comparison, sidesOf } from './sides.ts';
import { differenceInWork, judgeSpeedup, printsResult, STAGES, type TimedPair } from './speedup.ts';

const NAME = 'the benchmark';

/**
 * Sets up, builds and runs the benchmark once, untimed. Then returns a function that runs it.
 * `runner` must be a fresh one, because what the build leaves is kept in its workspace for good.
 */
export async function prepareBenchmark(
  runner: GateRunner,
  subject: Subject,
  command: string,
  timeoutMs?: number,
) {
  const { build, run } = splitBuild(command);
  const gate = { name: NAME, command: withoutStderr(run), timeoutMs };
  const built = await runner.rerun(subject, { name: `${NAME}'s build`, command: build ?? 'true' });
  if (!succeeded(built)) return { is: 'failed', result: built } as const;
  const workbench = await runner.workbenchAt(subject);
  await workbench.workspace.keepUntracked();
  const once = () => printedBy(gate, (collecting) => runner.execute(subject, workbench, collecting, true));
  const { result } = await once();
  if (!succeeded(result)) return { is: 'failed', result } as const;
  if (mayBuild(gate)) await workbench.workspace.keepUntracked();
  const again = async () => {
    // No run may use a result that an earlier one saved.
    await workbench.workspace.moveTo(subject.commit);
    return once();
  };
  return { is: 'ready', result, again } as const;
}

/** `headline` is the ratio with its spread. `missed`: the gain wanted was not shown, which the owner may waive. */
type Measured = (Comparison | { is: 'missed'; text: string }) & { headline?: string };

/** This must be the last step of a verification: see `RunContext.alone`. */
export async function measureSpeedup(context: ProofContext): Promise<Measured | null> {
  const { benchmark, gain } = context.item;
  if (!benchmark || !gain) return null;
  const sides = await sidesOf(context, benchmark);
  if (sides.is !== 'ready') return sides;
  const run = context.runner.context;
  const what = `${NAME} (${benchmark})`;
  const unmeasured = (result: GateResult) =>
    ({
      is: 'void',
      text: `${failureOnOldCode(NAME, result)} So no gain was measured${sides.note}.`,
    }) as const;
  const broken = (result: GateResult) => ({ is: 'refused', text: failureOnNewCode(what, result) }) as const;

  await using oldRunner = new GateRunner(run, 'fresh');
  await using newRunner = new GateRunner(run, 'fresh');
  const old = await prepareBenchmark(oldRunner, sides.old, benchmark);
  if (old.is === 'failed') return unmeasured(old.result);
  const now = await prepareBenchmark(
    newRunner,
    sides.now,
    benchmark,
    oldCodeTimeout(old.result.ms, run.gateTimeoutMs),
  );
  if (now.is === 'failed') return broken(now.result);

  using _alone = await run.alone?.();
  // By hash, so that a long output that never varies is held once.
  const outputs = { old: new Map<unknown, string[]>(), now: new Map<unknown, string[]>() };
  const pairs: TimedPair[] = [];
  for (const stage of STAGES) {
    while (pairs.length < stage.pairs) {
      // Each side goes first in turn, so that a machine that warms up or slows down favours neither.
      const early = pairs.length % 2 === 1 ? await now.again() : null;
      const pair = { old: await old.again(), now: early ?? (await now.again()) };
      if (!succeeded(pair.old.result)) return unmeasured(pair.old.result);
      if (!succeeded(pair.now.result)) return broken(pair.now.result);
      outputs.old.set(pair.old.result.outputHash, pair.old.lines);
      outputs.now.set(pair.now.result.outputHash, pair.now.lines);
      pairs.push({ old: pair.old.result.ms, now: pair.now.result.ms });
    }
    const spentMs = pairs.reduce((sum, pair) => sum + pair.old + pair.now, 0);
    if (judgeSpeedup(pairs, gain).isSettled || spentMs > run.gateTimeoutMs) break;
  }

  const oldOutputs = [...outputs.old.values()];
  const difference = [...outputs.now.values()]
    .map((lines) => differenceInWork(oldOutputs, lines))
    .find(Boolean);
  if (difference) {
    const text = `On the new code, ${what} prints other results, so it does not do the same work, and that is no gain.`;
    return { is: 'refused', text: paragraphs(text, `Apart from timings, ${difference}`) };
  }
  const { isMet, headline, detail } = judgeSpeedup(pairs, gain);
  if (!isMet) return { is: 'missed', headline, text: `By ${what}, the new code is ${headline}: ${detail}.` };
  const unchecked = oldOutputs.some(printsResult) ? '' : '; the benchmark prints no result to compare';
  return { is: 'found', headline, text: `${headline}: ${detail}${sides.note}${unchecked}` };
}
