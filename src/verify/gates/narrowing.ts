// Narrows a gate as a commit defines it, and reads the result of running it.

import { fileReader, filesWith, readFileAt } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import { NAME_SEPARATOR, ownName, testNames } from '../reports/report.ts';
import { SCRIPT } from '../selection/javascript.ts';
import { narrowCommand, type Selection } from '../selection/narrow.ts';
import type { Gate, GateResult, Subject } from './gate.ts';
import type { GateRunner } from './runner.ts';

const MOST_LOOKED_UP = 10;

/** JavaScript's runners load every file to find a case, which is most of what a whole run costs. */
async function scriptsWith(repo: Repository, commit: string, cases: string[]): Promise<string[]> {
  const files: string[] = [];
  for (const name of cases.length > MOST_LOOKED_UP ? [] : cases) {
    const [first = ''] = name.split(NAME_SEPARATOR);
    const isFile = SCRIPT.test(first) && (await readFileAt(repo, commit, first)) !== null;
    const found = isFile ? [first] : await filesWith(repo, commit, [ownName(name)]);
    const own = found.filter((path) => SCRIPT.test(path) && /test|spec/i.test(path));
    if (own.length === 0) return [];
    files.push(...own);
  }
  return files;
}

/**
 * The gate for some of its tests, as `commit` defines it. Null if it cannot be narrowed, or runs none of them.
 * It keeps the gate's name, and runs as any gate does: `runner.result(subject, narrow)`.
 */
export async function narrowGate(repo: Repository, commit: string, gate: Gate, selection: Selection) {
  const read = fileReader(repo, commit);
  const whole = gate.whole ?? gate.command;
  let narrowed = await narrowCommand(whole, selection, { read });
  if (narrowed && selection.cases && !selection.files?.length) {
    const files = await scriptsWith(repo, commit, selection.cases);
    if (files.length > 0)
      narrowed = (await narrowCommand(whole, { ...selection, files }, { read })) ?? narrowed;
  }
  return narrowed && { ...gate, ...narrowed, whole, selection };
}

/**
 * `passed`: tests ran, and all passed. `failed`: tests failed by name. `empty`: no test was found.
 * `broken`: red for another reason, such as a build error or a timeout.
 */
type Outcome = 'passed' | 'failed' | 'empty' | 'broken';

/** uvu names no test that passes. */
const UVU_TOTAL = /^ {2}Total: +[1-9]/m;
const NO_TESTS =
  /No test files found|No tests (were )?found|Couldn.t find any (files|matching)|no (test target named|library targets)|No valid test files|NO TESTS RAN/;
const PYTEST_FOUND_NONE = 5;

export function outcomeOf({ green, exitCode, report, output }: GateResult): Outcome {
  const isCounted = !report && UVU_TOTAL.test(output);
  if (green) return isCounted || testNames(report, 'passed').length > 0 ? 'passed' : 'empty';
  if (isCounted || report?.complete) return 'failed';
  const foundNone = NO_TESTS.test(output) || (exitCode === PYTEST_FOUND_NONE && report?.tests.length === 0);
  return foundNone && testNames(report, 'failed').length === 0 ? 'empty' : 'broken';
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
