// Tests that ran on the parent and do not run on the candidate, whatever the cause.

import { among, without } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { listFiles } from '../../repo/files.ts';
import { listed } from '../../text.ts';
import { readEdits, readTexts } from '../diff/edits.ts';
import type { GateResult } from '../gates/gate.ts';
import { hasGivenNames } from '../gates/store.ts';
import { showEdit } from '../inspect/evidence.ts';
import { bareName, pairUnits, readTestFile, type TestFile } from '../inspect/test-changes.ts';
import { definesTest, type TestSource, unnumbered } from '../inspect/test-lookup.ts';
import { ownName, testNames } from '../reports/report.ts';
import { evidenceFor, mayChangeTest } from './approvals.ts';
import type { ProofContext } from './context.ts';

const MOST_SEARCHED = 200;
const FILES_SHOWN = 5;

/** Ways to match two names as one test, from the most reliable to the least. */
const IDENTITIES = [String, ownName, unnumbered];

/** An incomplete report's failures may be files that crashed, which are not tests. */
function testsRun({ report }: GateResult): string[] {
  return [...testNames(report, 'passed'), ...(report?.complete ? testNames(report, 'failed') : [])];
}

/** `held`: tests whose old versions passed on the new code. `excused`: files with a test that was permitted to go. */
export async function findLostTests(context: ProofContext, held: string[]) {
  const excused = new Set<TestSource>();
  const isExcusedIn = (source: TestSource, test: string) =>
    mayChangeTest(context, source, test) && excused.add(source);
  const { gone, added, skipped } = await compareNames(context);
  const mayGo = (test: string) =>
    context.testEdits.some((one) => definesTest(one, test) && isExcusedIn(one, test));
  let lost = gone.filter((test) => !mayGo(test));
  if (lost.length > 0) {
    const folded = await foldedTests(context);
    const merged = lost.filter((test) => folded.has(ownName(test)));
    lost = without(lost, among(merged, held));
    // A test counts as renamed if its old version still passes, and a new name has appeared in its place.
    const renamed = among(lost, held).filter((test) => !skipped.has(test));
    lost = without(lost, renamed.slice(0, added.length));
  }

  const evidence: Evidence[] = [];
  for await (const { source, tests, show } of responsibleFiles(context, lost)) {
    const barred = tests.filter((test) => !isExcusedIn(source, test));
    const why = `${listed(barred.map(ownName), 3)} ran before, and no longer ${barred.length === 1 ? 'does' : 'do'}`;
    if (barred.length > 0) evidence.push(evidenceFor(context, source, { tests: barred, why, lines: show() }));
  }
  return { evidence, excused: [...excused] };
}

async function compareNames({ runner, repo, subject, parent, gated, testEdits }: ProofContext) {
  const [before, after]: [GateResult[], GateResult[]] = [[], []];
  for (const { gate, result } of gated) {
    const isShared = parent.gates.some(({ name, command }) => name === gate.name && command === gate.command);
    if (!isShared || !(result.report || hasGivenNames(repo.loopId, gate.command))) continue;
    // Which tests a change affects differs from commit to commit, so only the same files are compared.
    const same = gate.only?.changed ? { ...gate, only: { files: gate.only.files } } : gate;
    if (same !== gate && testEdits.length === 0) continue;
    before.push(await runner.result(parent, same));
    after.push(same === gate ? result : await runner.result(subject, same));
  }
  let [gone, added] = [before.flatMap(testsRun), after.flatMap(testsRun)];
  for (const identity of IDENTITIES)
    [gone, added] = [without(gone, added, identity), without(added, gone, identity)];
  return { gone, added, skipped: new Set(after.flatMap(({ report }) => testNames(report, 'skipped'))) };
}

/** Tests whose definitions are gone. The inspection found their assertions elsewhere, or has asked for permission. */
async function foldedTests({ testEdits, isTest }: ProofContext): Promise<Set<string>> {
  const files: TestFile[] = [];
  for (const edit of testEdits) files.push(await readTestFile(edit, isTest));
  return new Set(pairUnits(files).flatMap(({ was, is }) => (was?.is === 'test' && !is ? bareName(was) : [])));
}

/** The files that the lost tests are attributed to, each with a function that shows the cause. */
async function* responsibleFiles({ repo, parent, changes, testEdits, isTest }: ProofContext, lost: string[]) {
  let unlocated = lost;
  for (const source of testEdits) {
    const tests = lost.filter((test) => definesTest(source, test));
    if (tests.length > 0) yield { source, tests, show: () => showEdit(source) };
    unlocated = without(unlocated, tests);
  }
  if (unlocated.length === 0) return;

  // Their own files were not edited: the cause is somewhere else in the change, so that is shown, once.
  const causes: string[] = [];
  for await (const edit of readEdits(repo, changes.slice(0, FILES_SHOWN)))
    causes.push(edit.path, showEdit(edit));
  const show = () => causes.splice(0).join('\n');
  const changed = new Set(changes.map(({ oldPath }) => oldPath));
  const files = await listFiles(repo, parent.commit);
  const others = files.filter(({ path }) => isTest(path) && !changed.has(path));
  for await (const { path, blob, text } of readTexts(repo, others)) {
    const source = { path, oldPath: path, blob, before: text, after: text };
    const tests = unlocated.slice(0, MOST_SEARCHED).filter((test) => definesTest(source, test));
    if (tests.length > 0) yield { source, tests, show };
    unlocated = without(unlocated, tests);
    if (unlocated.length === 0) return;
  }
  // A name that is generated at run time is attributed to the edited test files, if there are any.
  for (const change of testEdits.length > 0 ? testEdits : changes)
    yield { source: { before: '', after: '', ...change }, tests: unlocated, show };
}
