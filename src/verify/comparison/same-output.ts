// A command whose output must be the same on the old and the new code.
import { succeeded } from '../../sandbox/shell.ts';
import { counted } from '../../text.ts';
import { type Gate, type GateRun, oldCodeTimeout, SAME_OUTPUT, type Subject } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import type { ProofContext } from '../proofs/context.ts';
import {
  describeDifference,
  failureOnNewCode,
  failureOnOldCode,
  type Printed,
  rerunPrinting,
  splitBuild,
  withoutStderr,
} from './command.ts';
import { type Comparison, sidesOf } from './sides.ts';

const WHAT = 'the same-output command';

const silently = (command: string) =>
  `(${command}\n) >"$TMPDIR/handoff-build" 2>&1 || { code=$?; cat "$TMPDIR/handoff-build"; exit $code; }`;

type Reference = { is: 'stable'; gate: Gate; printed: Printed } | { is: 'void'; text: string };

/** What the command prints on the old code, if it succeeds there and prints the same twice. */
export async function referenceOutput(runner: GateRunner, old: Subject, command: string): Promise<Reference> {
  const { build, run } = splitBuild(command);
  let [before, printing] = [build, run];
  for (;;) {
    const steps = [...(before ? [silently(before)] : []), withoutStderr(printing)];
    const gate = { name: SAME_OUTPUT, command: steps.join('\n') };
    const first = await rerunPrinting(runner, old, gate);
    // Output is read as UTF-8, in which all invalid bytes look alike.
    if (printing === run && first.lines.some((line) => line.includes('\uFFFD'))) {
      printing = `(${run}\n) >"$TMPDIR/handoff-stdout" && LC_ALL=C cat -v "$TMPDIR/handoff-stdout"`;
      continue;
    }
    const second = succeeded(first.result) ? await rerunPrinting(runner, old, gate) : first;
    const { outputHash } = second.result;
    if (!succeeded(second.result)) return { is: 'void', text: failureOnOldCode(WHAT, second.result) };
    if (first.result.outputHash === outputHash) {
      const isSilent = first.lines.every((line) => !line.trim());
      if (isSilent)
        return { is: 'void', text: `On the old code, ${WHAT} prints nothing to standard output.` };
      return { is: 'stable', gate: { ...gate, outputHash }, printed: second };
    }
    if (before === command) {
      const count = describeDifference(first.lines, second.lines)?.split('\n', 1) ?? [];
      return {
        is: 'void',
        text: [`Two runs of ${WHAT} on the old code print different things.`, ...count].join(' '),
      };
    }
    // A command that builds as it goes, such as `make fuzz`, prints more on its first run. So it is tried warm too.
    before = command;
  }
}

/**
 * `tester` is the command as a gate, which is green only on a tree that prints what the old code did. Canaries and
 * mutants can run it like any other test.
 */
export async function compareOutput(
  context: ProofContext,
): Promise<(Comparison & { tester?: GateRun }) | null> {
  const { runner, item } = context;
  if (!item.sameOutput) return null;
  const sides = await sidesOf(context, item.sameOutput);
  if (sides.is !== 'ready') return sides;
  const reference = await referenceOutput(runner, sides.old, item.sameOutput);
  if (reference.is === 'void')
    return { is: 'void', text: `${reference.text} So it proves nothing${sides.note}.` };

  const { gate, printed: old } = reference;
  const timeoutMs = oldCodeTimeout(old.result.ms, runner.context.gateTimeoutMs);
  const now = await rerunPrinting(runner, sides.now, { ...gate, timeoutMs });
  const what = `${WHAT} (${item.sameOutput})`;
  if (!succeeded(now.result)) return { is: 'refused', text: failureOnNewCode(what, now.result) };
  if (now.result.outputHash !== gate.outputHash) {
    const elsewhere = old.isCut
      ? 'They differ after the first 32 MB.'
      : 'They differ in their last line break.';
    const difference = describeDifference(old.lines, now.lines) ?? elsewhere;
    return { is: 'refused', text: `The output of ${what} must not change, and it does. ${difference}` };
  }
  const size = `${old.isCut ? 'over ' : ''}${counted(old.lines.length, 'line')}`;
  const text = `the output of "${item.sameOutput}" is unchanged (${size}${sides.note})`;
  // On a tree with other inputs, the output is another one.
  const isOwnTree = sides.now.commit === context.subject.commit;
  return { is: 'found', text, ...(isOwnTree && { tester: { gate, result: now.result } }) };
}
