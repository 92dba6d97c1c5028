// Runs some of a gate's tests, through the same runner and store as whole gates.
import { readFileAt } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import type { Gate, GateResult, Subject } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import { namesOf } from '../reports/report.ts';
import { type Narrowed, narrowCommand, type Selection } from './narrow.ts';

/** It has the whole gate's name, and runs on any commit: `runner.result(subject, narrow)`. */
export type NarrowGate = Gate & Narrowed;

/** The gate for some of its tests, as `commit` defines it. Null if it cannot be narrowed, or runs none of them. */
export async function narrowGate(
  repo: Repository,
  commit: string,
  gate: Gate,
  selection: Selection,
): Promise<NarrowGate | null> {
  const texts = new Map<string, Promise<string | null>>();
  const read = (path: string) => {
    const text = texts.get(path) ?? readFileAt(repo, commit, path);
    texts.set(path, text);
    return text;
  };
  const narrowed = await narrowCommand(gate.command, selection, { read });
  return narrowed && { ...gate, ...narrowed, whole: gate.command };
}

/**
 * `passed`: tests ran, and all passed. `failed`: tests failed by name. `empty`: green, but no test ran.
 * `broken`: red for another reason, such as a build error or a timeout.
 */
type Outcome = 'passed' | 'failed' | 'empty' | 'broken';

/** uvu names no test that passes. */
const UVU_TOTAL = /^ {2}Total: +[1-9]/m;

export function outcomeOf({ green, report, output }: GateResult): Outcome {
  const isCounted = !report && UVU_TOTAL.test(output);
  if (green) return isCounted || namesOf(report, 'passed').length > 0 ? 'passed' : 'empty';
  return isCounted || report?.complete ? 'failed' : 'broken';
}

/**
 * Null if narrowing cannot tell, and the whole gate has to. Some tests fail only for being run alone, so a red
 * counts against a commit only where the same narrow gate passes on another, or the whole gate fails too.
 */
export async function runSelected(runner: GateRunner, subject: Subject, whole: Gate, selection: Selection) {
  const gate = await narrowGate(runner.context.repo, subject.commit, whole, selection);
  if (!gate) return null;
  const result = await runner.result(subject, gate);
  const is = outcomeOf(result);
  return is === 'empty' ? null : { is, gate, result };
}
