// What is cheap to find out about a change before it is reviewed or gated in full: the quick gates and its own tests.
// It runs on the change's own base, and proves nothing: the merge queue still runs every gate on the tree that lands.

import { among, without } from '../lists.ts';
import type { Mutants } from '../loop/schema/texts.ts';
import { changedFiles } from '../repo/diff.ts';
import { mutateWithOwnTests } from './full-gates/items.ts';
import type { GateFailure } from './gates/failure.ts';
import { knownFlakes } from './gates/flakes.ts';
import {
  CHECK,
  type ChangeOnParent,
  failuresOf,
  type Gate,
  type Subject,
  type VerificationRequest,
} from './gates/gate.ts';
import { gatesInOrder, judgeGates, knownRedsOf } from './gates/judgement.ts';
import { measureOf } from './gates/measures.ts';
import { runSelected } from './gates/narrowing.ts';
import { buildersOf } from './gates/order.ts';
import { mayBuild, suitesAmong } from './gates/purpose.ts';
import type { GateRunner } from './gates/runner.ts';
import { type MutationRequest, tryMutants } from './mutation/mutants.ts';
import { isTestCode, testFileMatcher } from './project/test-files.ts';
import { ownName, testNames } from './reports/report.ts';
import { sanitize } from './workbench/sanitize.ts';

const QUICK_MS = 30_000;
const QUICK_SUITE_MS = 10_000;
const RERUNS = 2;

type Options = {
  /** Whether a quick suite may run whole. That is free only if this very tree will be gated. */
  wholeSuites: boolean;
  /** Whether a red among the change's own tests must be confirmed by the whole gate. A test may fail only when run alone. */
  confirms: boolean;
};

/** The first failure, if there is one. */
export async function precheckChange(runner: GateRunner, change: ChangeOnParent, options: Options) {
  const { loopId } = runner.context.repo;
  const { gates } = change.subject;
  const suites = suitesAmong(loopId, gates);
  const isQuick = (gate: Gate): boolean => {
    const ms = measureOf(loopId, gate)?.ms ?? 0;
    // An item's check is often the whole suite.
    const isSuite = suites.some(
      ({ command }) => gate.command === command || gate.command.startsWith(`${command} &&`),
    );
    if (isSuite ? !options.wholeSuites || ms > QUICK_SUITE_MS : ms > QUICK_MS && gate.name !== CHECK)
      return false;
    return buildersOf(loopId, gates, gate).every(
      (one) => isQuick(one) || (mayBuild(one) && !suites.includes(one)),
    );
  };
  const quick = gatesInOrder(loopId, change).filter(isQuick);
  const judgement = await judgeGates(runner, change, quick);
  if (judgement.is === 'red') return judgement.failure;

  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const changes = await changedFiles(repo, change.parent.commit, change.subject.commit);
  const written = changes.filter(({ path, blob }) => blob && isTestCode(path, isTest));
  const files = {
    now: written.map(({ path }) => path),
    before: written.flatMap((one) => (one.oldBlob ? one.oldPath : [])),
  };
  for (const suite of suites.filter((gate) => !quick.includes(gate))) {
    const failure = await runOwnTests(runner, change, suite, files);
    if (!failure) continue;
    if (failure !== 'unclear' && !options.confirms) return failure;
    const whole = await judgeGates(runner, change, [suite]);
    if (whole.is === 'red') return whole.failure;
  }
  return null;
}

/** Null if they pass, or cannot be run alone. `unclear`: they are red, but only the whole gate can say whose fault it is. */
async function runOwnTests(
  runner: GateRunner,
  { subject, parent, knownReds }: ChangeOnParent,
  gate: Gate,
  files: { now: string[]; before: string[] },
): Promise<GateFailure | 'unclear' | null> {
  const own = await runSelected(runner, subject, gate, { files: files.now });
  if (!own || own.is === 'passed') return null;
  if (own.is === 'broken' || own.gate.mayAdd || !own.result.report) return 'unclear';

  const flakes = await knownFlakes(runner.context.repo, gate, parent.commit);
  const failed = without(failuresOf(own.result), [...knownRedsOf(knownReds, gate), ...flakes], ownName);
  if (failed.length === 0) return null;
  const before = await runSelected(runner, parent, gate, { files: files.before });
  if (before?.is === 'broken') return 'unclear';
  const added = without(failed, testNames(before?.result.report));
  if (added.length > 0) return { gate, result: own.result, failures: failed };

  // A test that was there before may be flaky, or may never pass alone.
  let failures = among(failed, testNames(before?.result.report, 'passed'));
  for (let count = 0; count < RERUNS && failures.length > 0; count++)
    failures = among(failures, failuresOf(await runner.rerun(subject, own.gate)));
  return failures.length > 0 ? { gate, result: own.result, failures } : null;
}

type MutationOptions = Omit<MutationRequest, 'runner' | 'subject' | 'base' | 'knownReds'>;

/** Tries mutants of the change against the tests that should notice them. */
export async function mutateChange(
  runner: GateRunner,
  request: VerificationRequest,
  options: MutationOptions,
): Promise<Mutants> {
  const { parent: base, knownReds } = request;
  const mutate = (subject: Subject) => tryMutants({ runner, subject, base, knownReds, ...options });
  const { tried: _, ...found } = await mutateWithOwnTests(runner, request, mutate);
  const survivors = found.survivors.map((one) => ({
    ...one,
    original: sanitize(runner.context, one.original, 500),
    mutated: sanitize(runner.context, one.mutated, 500),
  }));
  return { ...found, survivors };
}
