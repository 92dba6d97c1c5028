// Describes a failed gate for the next pass, and recognises the same failure when it recurs.

import { fingerprint } from '../../home/hash.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { digest } from '../../sandbox/output/digest.ts';
import { listed, paragraphs } from '../../text.ts';
import { testNames } from '../reports/report.ts';
import { CHECK, type GateRun, namedAmong, WHOLE_GATE } from './gate.ts';

const TESTS_SHOWN = 5;
const CHARS_FOR_A_TEST = 800;

/** `failures` are those that count: known reds are not among them. */
export type GateFailure = GateRun & { failures: string[]; note?: string };

function headline({ gate, result: { end, exitCode, ms } }: GateFailure): string {
  if (end === 'setup')
    return exitCode === null ? 'Set-up did not finish.' : `Set-up failed with exit code ${exitCode}.`;
  const title = gate.name === CHECK ? "The item's check" : `The gate "${gate.name}"`;
  const subject = `${title} (${gate.command})`;
  if (end === 'timeout') return `${subject} did not finish in ${Math.round(ms / 1000)} s.`;
  if (end === 'limit') return `${subject} took too much memory or disk.`;
  return exitCode ? `${subject} failed with exit code ${exitCode}.` : `${subject} failed.`;
}

/** The output of the failing tests, or else that of the whole gate. */
export function explanation({ result, failures }: GateFailure): string {
  const named = namedAmong(failures);
  const counted = new Set(named);
  const said = (result.report?.tests ?? [])
    .filter((test) => test.outcome === 'failed' && counted.has(test.name) && test.said?.trim())
    .slice(0, TESTS_SHOWN)
    .map((test) => `${test.name}\n${digest(test.said ?? '', CHARS_FOR_A_TEST)}`);
  const isUnexplained = said.length === 0 || failures.includes(WHOLE_GATE);
  return paragraphs(named.length > 0 && `Failing: ${listed(named)}`, ...said, isUnexplained && result.output);
}

export function describeFailure(failure: GateFailure): string {
  const refusals = failure.result.refusals.join('\n');
  const { rewrote = [] } = failure.result;
  const undone = rewrote.length > 0 && `It rewrote ${listed(rewrote)}. What a gate rewrites is not kept.`;
  return paragraphs(headline(failure), failure.note, undone, explanation(failure), refusals);
}

/** How far a change got, from 0 to 1: the gates before the red one, and that one's share of passing tests. */
export function shareOfGates({ gate, result, failures }: GateFailure, { gates }: Checks): number {
  const names = Object.keys(gates);
  const before = names.includes(gate.name) ? names.indexOf(gate.name) : names.length;
  const passed = testNames(result.report, 'passed').length;
  // The extra 1 in the divisor is for the item's check and the hooks, which run last.
  return (before + passed / (passed + Math.max(1, failures.length))) / (names.length + 1);
}

/** Times, addresses, process ids, places in files and temporary names. */
const VOLATILE =
  /\d+(\.\d+)? ?(ns|[µum]?s|sec|seconds|min)\b|\d+\.\d{3,}|\d{4}-\d\d-\d\d\S*|\d\d:\d\d:\d\d\S*|0x[\da-f]+|\b[\da-f]{8,}\b|(:|line |goroutine |pid[ =:]+|node:|port |seed[ =:]+|… )\d+|(\$TMPDIR|\/tmp)\/\S+/gi;

/** The same for the same failure, wherever and whenever it happened, and in whatever order its tests ran. */
export function signatureOf(failure: GateFailure): string {
  const text = explanation({ ...failure, failures: failure.failures.toSorted() }).replace(VOLATILE, '#');
  return fingerprint([failure.gate.name, failure.result.end, text.split('\n').sort()]);
}
