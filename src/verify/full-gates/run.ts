// One run of the full gates on a commit, with flakes and failures that the base already had told apart from real ones.
import { among, without } from '../../lists.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { allGates } from '../../loop/state/checks.ts';
import { hasCommit } from '../../repo/git/objects.ts';
import { withCurrentCopy } from '../canary/records.ts';
import type { GateFailure } from '../gates/failure.ts';
import { knownFlakes, recordFlakes } from '../gates/flakes.ts';
import {
  failuresOf,
  type Gate,
  type GateResult,
  type KnownReds,
  namedAmong,
  type Subject,
  subjectOf,
  WHOLE_GATE,
} from '../gates/gate.ts';
import { knownRedsOf, newReds } from '../gates/judgement.ts';
import { canNarrow } from '../gates/part.ts';
import { GateRunner } from '../gates/runner.ts';
import { ownName, testNames } from '../reports/report.ts';
import type { RunContext } from '../workbench/workbench.ts';

export type FullRun = {
  commit: string;
  base: string;
  /** The last commit at which the full gates passed. */
  lastGreen: string | null;
  checks: Checks;
};

/** The other gates come first, since one of them may build what a full gate runs. */
export function fullSubject({ repo }: RunContext, { commit, checks }: FullRun): Subject {
  return subjectOf(commit, { ...withCurrentCopy(repo.loopId, checks), gates: allGates(checks) });
}

/** Runs only `tests`, unless `WHOLE_GATE` is among them. */
export const onlyTests = (gate: Gate, tests: string[]): Gate =>
  tests.includes(WHOLE_GATE) ? gate : { ...gate, only: { cases: tests } };

/** Those of `tests` that fail in a run. A narrow run may give a test's file and suites otherwise. */
export function failingAmong(tests: string[], result: GateResult): string[] {
  const named = namedAmong(tests);
  if (named.length === 0) return among(tests, failuresOf(result));
  return among(named, testNames(result.report, 'failed'), ownName);
}

/** `mustPassWhole`: gates whose red tests on the base the owner has refused to take as known. */
type Options = FullRun & { fresh: boolean; knownReds: KnownReds; mustPassWhole: string[] };

/** Stops at the first red gate. Its `tests` are those that show the failure. */
export async function judgeFullGates(context: RunContext, run: Options) {
  await using runner = new GateRunner(context, run.fresh ? 'fresh' : 'gate');
  // What a run leaves in a fresh workspace must not help it to pass the second time.
  await using second = new GateRunner(context, 'fresh');
  const subject = fullSubject(context, run);
  // A rewrite of history may have taken it away.
  const green = run.lastGreen && (await hasCommit(context.repo, run.lastGreen)) ? run.lastGreen : null;
  const found = { flakes: [] as string[], redOnBase: new Map<string, string[]>() };
  for (const gate of subject.gates.filter(({ isFull }) => isFull)) {
    const known = knownRedsOf(run.knownReds, gate);
    const before = green ? await runner.stored({ ...subject, commit: green }, gate) : null;
    const redsOf = (result: GateResult) => newReds(result, known, before);
    // Only a pass is taken from the store: a red is run again because the owner or a repair may have mended the machine.
    const stored = run.fresh ? null : await runner.stored(subject, gate);
    const result = stored && redsOf(stored).length === 0 ? stored : await runner.rerun(subject, gate);
    // What fails on a fresh checkout may pass in a reused workspace, which the bisection then finds out.
    if (!run.fresh || redsOf(result).length === 0 || result.end === 'timeout')
      await runner.store(subject, gate, result);
    const failure = { gate, result, failures: redsOf(result) };
    if (failure.failures.length === 0) continue;

    const tests = await confirm(run.fresh ? second : runner, subject, failure, redsOf);
    const cleared = namedAmong(tests).length > 0 ? namedAmong(without(failure.failures, tests)) : [];
    const flakes = tests.length === 0 ? failure.failures : cleared;
    await recordFlakes(context.repo, { gate: gate.name, tests: flakes, commit: run.commit });
    found.flakes.push(...flakes.map((test) => `${gate.name}: ${test}`));
    if (tests.length === 0) continue;
    const mayBeOld = run.lastGreen === null && !run.mustPassWhole.includes(gate.name);
    const old = mayBeOld ? await failingOnBase(runner, { ...subject, commit: run.base }, gate, tests) : [];
    const onBase = old.includes(WHOLE_GATE);
    const excused = onBase || failure.failures.includes(WHOLE_GATE) ? [] : old;
    if (excused.length > 0) found.redOnBase.set(gate.name, [...known, ...excused]);
    const rest = without(tests, excused);
    if (excused.length > 0 && namedAmong(rest).length === 0) continue;
    const failures = without(failure.failures, [...excused, ...flakes]);
    return { ...found, red: { failure: { ...failure, failures }, tests: rest, onBase } };
  }
  return { ...found, red: null };
}

/**
 * The tests that fail again, or none for a flake. They are run alone first. A test that passes alone may still fail
 * among the others, so then the whole gate decides, and `WHOLE_GATE` is added to say that it takes all of it.
 */
async function confirm(
  runner: GateRunner,
  subject: Subject,
  { gate, result, failures }: GateFailure,
  redsOf: (result: GateResult) => string[],
): Promise<string[]> {
  const { repo } = runner.context;
  const named = namedAmong(failures);
  if (result.end === 'timeout' || result.end === 'limit') return [WHOLE_GATE];
  const areKnown = without(failures, await knownFlakes(repo, gate, subject.commit)).length === 0;
  if (named.length > 0 && (await canNarrow(repo, subject.commit, gate))) {
    const alone = await runner.rerun(subject, onlyTests(gate, named));
    const failing = failingAmong(named, alone);
    if (failing.length === named.length && !areKnown) return named;
    const passed = among(named, testNames(alone.report, 'passed'), ownName);
    if (areKnown && passed.length === failures.length) return [];
  }
  const again = redsOf(await runner.rerun(subject, gate));
  if (again.length === 0) return [];
  // Two runs that fail in different tests have each cleared the other's.
  const twice = among(failures, again);
  if (twice.length === 0 && ![...failures, ...again].includes(WHOLE_GATE)) return [];
  return [...namedAmong(twice), WHOLE_GATE];
}

/** Stored, so that the base is run only once for the same tests. */
async function failingOnBase(runner: GateRunner, base: Subject, gate: Gate, tests: string[]) {
  return failingAmong(tests, await runner.result(base, onlyTests(gate, tests)));
}
