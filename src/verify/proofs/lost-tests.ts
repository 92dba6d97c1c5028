// Tests that ran on the parent and do not run on the candidate, whatever made them go.

import { among, without } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { listFiles } from '../../repo/diff.ts';
import { listed } from '../../text.ts';
import type { GateResult } from '../gates/gate.ts';
import { hasGivenNames } from '../gates/store.ts';
import { readEdits, readTexts } from '../inspect/edits.ts';
import { showEdit } from '../inspect/evidence.ts';
import { bareName, pairUnits, readTestFile, type TestFile } from '../inspect/test-changes.ts';
import { definesTest, type TestSource, unnumbered } from '../inspect/test-lookup.ts';
import { namesOf, ownName } from '../reports/report.ts';
import { evidenceFor, mayChangeTest } from './approvals.ts';
import type { ProofContext } from './context.ts';

const MOST_SEARCHED = 200;
const FILES_SHOWN = 5;

/** From the surest sign that two names are one test to the least sure. */
const IDENTITIES = [String, ownName, unnumbered];

/** An incomplete report's failures may be files that crashed, which are not tests. */
function testsRun({ report }: GateResult): string[] {
  return [...namesOf(report, 'passed'), ...(report?.complete ? namesOf(report, 'failed') : [])];
}

/** `held` names the tests that passed, as they were, on the new code. `excused` holds those that had leave to go. */
export async function findLostTests(trial: ProofContext, held: string[]) {
  const excused = new Set<TestSource>();
  const isExcusedIn = (home: TestSource, test: string) =>
    mayChangeTest(trial, home, test) && excused.add(home);
  const { gone, come, skipped } = await compareNames(trial);
  const mayGo = (test: string) =>
    trial.testEdits.some((one) => definesTest(one, test) && isExcusedIn(one, test));
  let lost = gone.filter((test) => !mayGo(test));
  if (lost.length > 0) {
    const folded = await foldedTests(trial);
    const merged = lost.filter((test) => folded.has(ownName(test)));
    lost = without(lost, among(merged, held));
    // A test was renamed if it still holds as it was, and another has come in its place.
    const renamed = among(lost, held).filter((test) => !skipped.has(test));
    lost = without(lost, renamed.slice(0, come.length));
  }

  const evidence: Evidence[] = [];
  for await (const { home, tests, show } of responsibleFiles(trial, lost)) {
    const wanting = tests.filter((test) => !isExcusedIn(home, test));
    const why = `${listed(wanting.map(ownName), 3)} ran before, and no longer ${wanting.length === 1 ? 'does' : 'do'}`;
    if (wanting.length > 0) evidence.push(evidenceFor(trial, home, wanting, why, show()));
  }
  return { evidence, excused: [...excused] };
}

async function compareNames({ runner, repo, parent, gated }: ProofContext) {
  const [before, after]: [GateResult[], GateResult[]] = [[], []];
  for (const { gate, result } of gated) {
    const isShared = parent.gates.some(({ name, command }) => name === gate.name && command === gate.command);
    if (!isShared || !(result.report || hasGivenNames(repo.loopId, gate.command))) continue;
    before.push(await runner.result(parent, gate));
    after.push(result);
  }
  let [gone, come] = [before.flatMap(testsRun), after.flatMap(testsRun)];
  for (const identity of IDENTITIES)
    [gone, come] = [without(gone, come, identity), without(come, gone, identity)];
  return { gone, come, skipped: new Set(after.flatMap(({ report }) => namesOf(report, 'skipped'))) };
}

/** Tests whose definitions are gone. The inspection has followed their assertions, or has asked for leave already. */
async function foldedTests({ testEdits, isTest }: ProofContext): Promise<Set<string>> {
  const files: TestFile[] = [];
  for (const edit of testEdits) files.push(await readTestFile(edit, isTest));
  return new Set(pairUnits(files).flatMap(({ was, is }) => (was?.is === 'test' && !is ? bareName(was) : [])));
}

/** The files that answer for the lost tests, each with a way to show the cause. */
async function* responsibleFiles({ repo, parent, changes, testEdits, isTest }: ProofContext, lost: string[]) {
  let homeless = lost;
  for (const home of testEdits) {
    const tests = lost.filter((test) => definesTest(home, test));
    if (tests.length > 0) yield { home, tests, show: () => showEdit(home) };
    homeless = without(homeless, tests);
  }
  if (homeless.length === 0) return;

  // Their own files were not edited: the cause is somewhere else in the change, so that is shown, once.
  const causes: string[] = [];
  for await (const edit of readEdits(repo, changes.slice(0, FILES_SHOWN)))
    causes.push(edit.path, showEdit(edit));
  const show = () => causes.splice(0).join('\n');
  const changed = new Set(changes.map(({ oldPath }) => oldPath));
  const files = await listFiles(repo, parent.commit);
  const others = files.filter(({ path }) => isTest(path) && !changed.has(path));
  for await (const { path, blob, text } of readTexts(repo, others)) {
    const home = { path, oldPath: path, blob, before: text, after: text };
    const tests = homeless.slice(0, MOST_SEARCHED).filter((test) => definesTest(home, test));
    if (tests.length > 0) yield { home, tests, show };
    homeless = without(homeless, tests);
    if (homeless.length === 0) return;
  }
  // A name that is made up at run time is put down to the edited tests, if there are any.
  for (const change of testEdits.length > 0 ? testEdits : changes)
    yield { home: { before: '', after: '', ...change }, tests: homeless, show };
}
