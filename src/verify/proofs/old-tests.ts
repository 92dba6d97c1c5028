// Old tests on new code: an edit to an existing test is harmless if the test as it was still holds.
import { basename } from 'node:path/posix';
import { without } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { overlay } from '../../repo/commits.ts';
import { type FileChange, pathsOf } from '../../repo/diff.ts';
import { listed } from '../../text.ts';
import { explanation, type GateFailure } from '../gates/failure.ts';
import { CHECK, failuresOf, type GateResult, type Subject, WHOLE_GATE } from '../gates/gate.ts';
import { despiteKnownFlakes } from '../gates/judgement.ts';
import type { Edit } from '../inspect/edits.ts';
import { showEdit } from '../inspect/evidence.ts';
import { definesTest } from '../inspect/test-lookup.ts';
import { isBuildFile } from '../project/build-files.ts';
import { namesOf, ownName } from '../reports/report.ts';
import { byWholeFiles, evidenceFor, mayChangeFile, mayChangeTest } from './approvals.ts';
import { type ProofContext, runsTests } from './context.ts';
import { isMigration } from './migration.ts';
import { onlyFollowsCode } from './moved-code.ts';

/** `held` names the tests that passed, as they were, on the new code. `excused` holds those that had leave to fail. */
type OldTestsPassed = { is: 'held'; ran: boolean; held: string[]; excused: Edit[] };
type OldTestsResult = OldTestsPassed | { is: 'broken'; evidence: Evidence[] };

const HOLDS_TESTS = /(^|[._-])(tests?|specs?)[._-]|[a-z](Tests?|Spec)\./;

/** Gives the trial back, with its approvals widened to whole files if the old suite did not get to name its tests. */
export async function runOldTests(given: ProofContext): Promise<OldTestsResult & { trial: ProofContext }> {
  const first = await runRestored(given);
  if (first.is === 'held' || first.evidence.every(({ tests }) => tests)) return { ...first, trial: given };
  const trial = byWholeFiles(given);
  return { ...(await runRestored(trial)), trial };
}

async function runRestored(trial: ProofContext): Promise<OldTestsResult> {
  const { repo, subject, parent } = trial;
  const edits = trial.testEdits
    .filter((edit) => !mayChangeFile(trial, edit) && !onlyFollowsCode(trial, edit))
    // Build files stay as they are now, or the old tests could not be built against code that has moved.
    .filter(({ oldPath }) => trial.item.kind !== 'refactor' || !isBuildFile(oldPath));

  let first: GateFailure | undefined;
  for (const way of restoreChoices(trial, edits)) {
    const commit = await overlay(repo, { onto: subject.commit, from: parent.commit, paths: pathsOf(way) });
    const run = await runSuite(trial, edits, { ...(isMigration(trial) ? parent : subject), commit });
    if ('held' in run) return run;
    first ??= run;
    // An assertion that fails by name, among tests that are all old, fails however they are built.
    if (!run.failures.includes(WHOLE_GATE) && edits.length === trial.testEdits.length) break;
  }
  if (!first) return { is: 'held', ran: false, held: [], excused: [] };
  return { is: 'broken', evidence: blame(trial, edits, first) };
}

/** The old suite may fail to build beside files that stay new. Each of these is a fair choice of files to put back. */
function restoreChoices(trial: ProofContext, edits: Edit[]): FileChange[][] {
  if (edits.length === 0) return [];
  const { changes, isTest } = trial;
  const builds = changes.filter(({ path }) => isBuildFile(path) && !isTest(path));
  // New files go too: a moved test would clash with its old self.
  const suite = [...edits, ...changes.filter(({ status, path }) => status === 'added' && isTest(path))];
  if (isMigration(trial)) return [[...suite, ...builds]];
  if (edits.some(({ status }) => status !== 'modified'))
    return builds.length > 0 ? [suite, [...suite, ...builds]] : [suite];

  const isSupport = ({ path, removed }: Edit) =>
    isBuildFile(path) || (removed.length === 0 && !HOLDS_TESTS.test(basename(path)));
  const leansOnNewFiles =
    builds.length > 0 || edits.length < trial.testEdits.length || edits.some(({ path }) => isBuildFile(path));
  return leansOnNewFiles ? [suite, edits.filter((edit) => !isSupport(edit))] : [suite];
}

async function runSuite(
  trial: ProofContext,
  edits: Edit[],
  old: Subject,
): Promise<GateFailure | OldTestsPassed> {
  const { runner, gated, parent } = trial;
  const excused = new Set<Edit>();
  const isExcused = (test: string) => {
    const edit = edits.find((edit) => mayChangeTest(trial, edit, test));
    if (edit) excused.add(edit);
    return edit !== undefined;
  };
  const passed: string[][] = [];
  for (const now of gated.filter((one) => one.gate.name !== CHECK && runsTests(one))) {
    const gate = old.gates.find(({ name }) => name === now.gate.name);
    if (!gate) continue;
    // A known red that is still red was not mended by editing it.
    const redsOf = (result: GateResult) =>
      without(failuresOf(result), failuresOf(now.result), ownName).filter((test) => !isExcused(test));
    const run = { gate, result: await runner.result(old, gate) };
    const { result, failures } = await despiteKnownFlakes(runner, old, run, redsOf, parent.commit);
    if (failures.length > 0) return { gate, result, failures };
    passed.push(namesOf(result.report, 'passed'));
  }
  return { is: 'held', ran: true, held: passed.flat(), excused: [...excused] };
}

/** A file that only gained lines is left out, unless a failing test lives there or no other file can be the cause. */
function blame(trial: ProofContext, edits: Edit[], failure: GateFailure): Evidence[] {
  const named = failure.failures.filter((name) => name !== WHOLE_GATE);
  const homeless = named.filter((name) => !edits.some((edit) => definesTest(edit, name)));
  const housed = (edit: Edit) => named.filter((name) => definesTest(edit, name));
  const likely = edits.filter((edit) => edit.removed.length > 0 || edit.isBinary || housed(edit).length > 0);
  const output = explanation(failure).split('\n').slice(0, 12).join('\n');
  return (likely.length > 0 ? likely : edits).map((edit, index) => {
    const failing = housed(edit).length > 0 ? [...housed(edit), ...homeless] : named;
    const what = listed(failing.map(ownName), 3) || `the gate "${failure.gate.name}"`;
    const lines = index === 0 && output ? `${showEdit(edit)}\n\n${output}` : showEdit(edit);
    const tests = failure.failures.includes(WHOLE_GATE) ? [] : failing;
    return evidenceFor(trial, edit, tests, `as this file was, the new code fails ${what}`, lines);
  });
}
