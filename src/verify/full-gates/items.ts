// The parts of the full gates that one item must pass itself: the tests that it affects, those that it is to repair,
// and any test of its own that no other gate runs. They then count as its gates, in proofs and canaries too.

import { dirname } from 'node:path/posix';
import { changedFiles, type FileChange, pathsOf } from '../../repo/diff.ts';
import { listPaths } from '../../repo/files.ts';
import { treeEntries } from '../../repo/git/objects.ts';
import { canBreak, readSources, runCanary } from '../canary/canary.ts';
import {
  type GateRun,
  type Subject,
  subjectOf,
  type VerificationRequest,
  WHOLE_GATE,
} from '../gates/gate.ts';
import { outcomeOf } from '../gates/narrowing.ts';
import { canNarrow, partAt } from '../gates/part.ts';
import { testersAmong } from '../gates/purpose.ts';
import type { GateRunner } from '../gates/runner.ts';
import { definesTest } from '../inspect/test-lookup.ts';
import { type MutationResult, NO_TESTER } from '../mutation/mutants.ts';
import { isTestCode, testFileMatcher } from '../project/test-files.ts';
import { testNames } from '../reports/report.ts';
import type { Selection } from '../selection/narrow.ts';
import { relatedTests } from '../selection/related.ts';

const MOST_RELATED = 50;
const MOST_CANARIES = 3;
const FOUND_NO_TESTS =
  /no tests?( files)? (were )?(found|ran)|couldn.t find any (test )?files|\d+ deselected/i;

/** Adds a full gate to the item's gates, or with `only`, a part of it. */
function including(request: VerificationRequest, name: string, only?: Selection): VerificationRequest {
  const add = (checks: VerificationRequest['checks']) => {
    const command = checks.fullGates?.[name];
    if (command === undefined) return checks;
    return { ...checks, gates: { ...checks.gates, [name]: command }, only: { ...checks.only, [name]: only } };
  };
  return { ...request, checks: add(request.checks), parentChecks: add(request.parentChecks) };
}

const othersOf = ({ checks }: VerificationRequest) =>
  Object.entries(checks.fullGates ?? {}).flatMap(([name, command]) =>
    Object.hasOwn(checks.gates, name) ? [] : [{ name, command }],
  );

/** Adds the full gates that the item replaces, the tests that it repairs, and the tests that it affects. */
export async function withQuickGates(runner: GateRunner, given: VerificationRequest) {
  const { repo, settings } = runner.context;
  const { candidate: commit, item, repairs } = given;
  let request = given;
  let only: Selection | undefined;
  for (const gate of othersOf(given)) {
    if (Object.hasOwn(item?.gates ?? {}, gate.name)) request = including(request, gate.name);
    else if (repairs?.gate === gate.name) {
      const cases = repairs.tests;
      request = including(request, gate.name, cases.includes(WHOLE_GATE) ? undefined : { cases });
    } else if (given.checks.affected?.includes(gate.name)) {
      if (!only) {
        const isTest = testFileMatcher(settings.tests);
        const changes = await changedFiles(repo, given.proofBase, commit);
        const changed = pathsOf(changes);
        const sources = changed.filter((path) => !isTest(path));
        const related = await relatedTests(repo, { commit, sources, isTest, most: MOST_RELATED });
        const own = await testsBehind(runner, commit, changes);
        only = {
          files: [...new Set([...own, ...related])],
          changed: [...new Set([...changed, ...own])],
        };
      }
      if (await partAt(repo, commit, gate, only)) request = including(request, gate.name, only);
    }
  }
  return request;
}

/** The changed test files. A fixture or a snapshot stands for the tests in the nearest folder that has any. */
async function testsBehind({ context }: GateRunner, commit: string, changes: FileChange[]) {
  const isTest = testFileMatcher(context.settings.tests);
  const paths = pathsOf(changes).filter(isTest);
  const fixtures = paths.filter((path) => !isTestCode(path, isTest));
  const all = fixtures.length > 0 ? await listPaths(context.repo, commit) : [];
  const tests = all.filter((path) => isTestCode(path, isTest));
  const nearest = (folder: string): string[] => {
    const inside = tests.filter((path) => path.startsWith(`${folder}/`));
    return inside.length > 0 || folder === '.' ? inside.slice(0, MOST_RELATED) : nearest(dirname(folder));
  };
  const users = [...new Set(fixtures.map(dirname))].flatMap(nearest);
  return [...new Set([...paths.filter((path) => isTestCode(path, isTest)), ...users])];
}

/**
 * Adds the full gates for those of the item's tests that its gates did not run. Null if there are none.
 * `doubt` is what is at stake: only its `edits` of existing tests, its `mutants`, or its `proof`, which has failed.
 */
export async function withOwnTests(
  runner: GateRunner,
  given: VerificationRequest,
  doubt: 'edits' | 'mutants' | 'proof',
) {
  const { repo } = runner.context;
  const { candidate: commit } = given;
  const others = othersOf(given);
  if (others.length === 0 || !given.item) return null;
  const changes = await changedFiles(repo, given.proofBase, commit);
  const inDoubt = changes.filter(({ status }) => doubt !== 'edits' || status !== 'added');
  const files = await notRunAmong(
    runner,
    given,
    await testsBehind(runner, commit, inDoubt),
    doubt !== 'proof',
  );
  if (files.length === 0) return null;

  const only = { files };
  const unknown: string[] = [];
  let [request, areFound] = [given, false];
  for (const gate of others) {
    if (!(await canNarrow(repo, commit, gate))) {
      unknown.push(gate.name);
      continue;
    }
    const added = including(request, gate.name, only);
    // A deleted file's tests run only on the parent.
    for (const at of [commit, given.parent]) {
      const result = await runner.result(subjectOf(at, added.checks), { ...gate, isFull: true, only });
      const outcome = outcomeOf(result);
      const ranNone =
        outcome === 'empty' ? result.report : outcome === 'broken' && FOUND_NO_TESTS.test(result.output);
      if (ranNone) continue;
      request = added;
      areFound ||= outcome !== 'empty';
      break;
    }
  }
  // Narrowing cannot tell, so the gates that it does not know run whole.
  if (!areFound) request = unknown.reduce((sofar, name) => including(sofar, name), request);
  return request === given ? null : request;
}

/** A mutant has not survived the item's tests if only a full gate runs those. A whole full gate is too slow for mutants. */
export async function mutateWithOwnTests(
  runner: GateRunner,
  request: VerificationRequest,
  mutate: (subject: Subject) => Promise<MutationResult>,
): Promise<MutationResult> {
  const first = await mutate(subjectOf(request.candidate, request.checks));
  const isInDoubt = first.survivors.length > 0 || first.notShown === NO_TESTER;
  const wider = isInDoubt && (await withOwnTests(runner, request, 'mutants'));
  if (!wider) return first;
  const subject = subjectOf(wider.candidate, wider.checks);
  if (subject.gates.every(({ isFull, only }) => !isFull || only)) return mutate(subject);
  return {
    ...first,
    survivors: [],
    notShown: 'its tests are run only by a full gate, which is too slow for mutants',
  };
}

/** A test's name in a report shows that its file ran, if `trustsNames`. Otherwise it takes a canary in that file. */
async function notRunAmong(
  runner: GateRunner,
  request: VerificationRequest,
  paths: string[],
  trustsNames: boolean,
) {
  if (paths.length === 0) return [];
  const { repo } = runner.context;
  const subject = subjectOf(request.candidate, request.checks);
  const gated: GateRun[] = [];
  for (const gate of subject.gates) gated.push({ gate, result: await runner.result(subject, gate) });
  const target = { runner, subject, testers: testersAmong(gated) };
  const names = trustsNames ? gated.flatMap(({ result }) => testNames(result.report, 'passed')) : [];
  const entries = (await treeEntries(repo, subject.commit)).filter(({ path }) => paths.includes(path));
  const ran = new Set<string>();
  let canaries = 0;
  for (const file of await readSources(repo, entries)) {
    const { path, text } = file;
    const source = { path, oldPath: path, blob: file.id, before: text, after: text };
    const isRun =
      names.some((name) => definesTest(source, name)) ||
      (canBreak(file) && canaries++ < MOST_CANARIES && (await runCanary(target, [file], false)).is === 'red');
    if (isRun) ran.add(path);
  }
  return paths.filter((path) => !ran.has(path));
}
