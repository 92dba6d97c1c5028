// Old tests on new code: an edit to an existing test is harmless if its old version still passes.

import { basename, dirname } from 'node:path/posix';
import { without } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { KINDS } from '../../loop/state/kinds.ts';
import type { FileChange } from '../../repo/diff.ts';
import { listed } from '../../text.ts';
import { type FileEdit, isRewrite, type NumberedLine } from '../diff/edits.ts';
import { controlRun } from '../gates/control-runs.ts';
import { explanation, type GateFailure } from '../gates/failure.ts';
import { despiteKnownFlakes } from '../gates/flakes.ts';
import {
  CHECK,
  failuresOf,
  type Gate,
  type GateResult,
  type GateRun,
  namedAmong,
  type Subject,
  WHOLE_GATE,
} from '../gates/gate.ts';
import { runSelected } from '../gates/narrowing.ts';
import { runsTests } from '../gates/purpose.ts';
import { showEdit } from '../inspect/evidence.ts';
import { definesTest } from '../inspect/test-lookup.ts';
import { isBuildFile } from '../project/build-files.ts';
import { ownName, testNames } from '../reports/report.ts';
import type { Selection } from '../selection/narrow.ts';
import { byWholeFiles, evidenceFor, mayChangeFile, mayChangeTest } from './approvals.ts';
import type { ProofContext } from './context.ts';
import { isMigration } from './migration.ts';
import { oldTestSelections } from './selections.ts';
import { movedAway, withOldTests } from './test-overlay.ts';

/** `held`: tests whose old versions passed on the new code. `excused`: files with a test that was permitted to fail. */
type OldTestsResult =
  { is: 'held'; ran: boolean; held: string[]; excused: FileEdit[] } | { is: 'broken'; evidence: Evidence[] };

const DOC_TEST = /^\s*\/\/[/!]\s*(```|~~~)/m;
const HOLDS_TESTS = /(^|[._-])(tests?|specs?)[._-]|[a-z](Tests?|Spec)\./;

/** Also returns the context, with its approvals widened to whole files if the old suite failed before naming its tests. */
export async function runOldTests(given: ProofContext): Promise<OldTestsResult & { context: ProofContext }> {
  const first = await runRestored(given);
  if (first.is === 'held' || first.evidence.every(({ tests }) => tests)) return { ...first, context: given };
  const context = byWholeFiles(given);
  return { ...(await runRestored(context)), context };
}

async function runRestored(context: ProofContext): Promise<OldTestsResult> {
  const { subject, parent } = context;
  const edits = context.testEdits
    .filter(
      (edit) => !mayChangeFile(context, edit) && !onlyFollowsCode(context, edit) && !movedAway(context, edit),
    )
    // Build files stay as they are now, or the old tests could not be built against code that has moved.
    .filter(({ oldPath }) => !KINDS[context.item.kind].mayMoveTests || !isBuildFile(oldPath));

  let first: GateFailure | undefined;
  for (const files of restoreChoices(context, edits)) {
    const commit = await withOldTests(context, files);
    const run = await runSuite(context, edits, { ...(isMigration(context) ? parent : subject), commit });
    if (run.is === 'held') return run;
    first ??= run.failure;
    // If every test is the old version and one fails by name, restoring other files cannot help.
    if (!run.failure.failures.includes(WHOLE_GATE) && edits.length === context.testEdits.length) break;
  }
  if (!first) return { is: 'held', ran: false, held: [], excused: [] };
  return { is: 'broken', evidence: blame(context, edits, first) };
}

/** The sets of files to try restoring in turn, since the old suite may fail to build beside files that stay new. */
function restoreChoices(context: ProofContext, edits: FileEdit[]): FileChange[][] {
  if (edits.length === 0) return [];
  const { changes, isTest } = context;
  const builds = changes.filter(({ path }) => isBuildFile(path) && !isTest(path));
  // New test files are removed too: a moved test would clash with its restored original.
  const suite = [...edits, ...changes.filter(({ status, path }) => status === 'added' && isTest(path))];
  if (isMigration(context)) return [[...suite, ...builds]];
  if (edits.some(({ status }) => status !== 'modified'))
    return builds.length > 0 ? [suite, [...suite, ...builds]] : [suite];

  const isSupport = ({ path, removed }: FileEdit) =>
    isBuildFile(path) || (removed.length === 0 && isTest(path) && !HOLDS_TESTS.test(basename(path)));
  const touchesBuild = builds.length > 0 || edits.some(({ path }) => isBuildFile(path));
  const needsNewFiles = touchesBuild || edits.length < context.testEdits.length;
  return needsNewFiles ? [suite, edits.filter((edit) => !isSupport(edit))] : [suite];
}

async function runSuite(context: ProofContext, edits: FileEdit[], old: Subject) {
  const { runner, gated, parent } = context;
  const excused = new Set<FileEdit>();
  const isExcused = (test: string) => {
    const edit = edits.find((edit) => mayChangeTest(context, edit, test));
    if (edit) excused.add(edit);
    return edit !== undefined;
  };
  const passed: string[][] = [];
  const testers = gated.filter((one) => one.gate.name !== CHECK && runsTests(one));
  const gates = testers.map(({ gate }) => gate);
  // A run that is narrowed to a source file leaves out its doc tests.
  const needsWhole = isMigration(context) || edits.some(({ before }) => DOC_TEST.test(before));
  const selections = needsWhole ? null : await oldTestSelections(context, { edits, old, gates });
  for (const now of testers) {
    const whole = old.gates.find(({ name }) => name === now.gate.name);
    if (!whole) continue;
    // A known red that still fails on the candidate does not count: the edit hid nothing.
    const redsOf = (result: GateResult) =>
      without(failuresOf(result), failuresOf(now.result), ownName).filter((test) => !isExcused(test));
    const narrow = await runNarrowly(context, old, whole, selections?.get(whole.name));
    for (const { gate, result } of narrow ?? [{ gate: whole, result: await runner.result(old, whole) }]) {
      const failure = await despiteKnownFlakes({ runner, subject: old, gate, redsOf }, result, parent.commit);
      if (failure.failures.length > 0) return { is: 'red' as const, failure };
      passed.push(testNames(failure.result.report, 'passed'));
    }
  }
  return { is: 'held' as const, ran: true, held: passed.flat(), excused: [...excused] };
}

/** Null if only the whole gate can tell. A red counts only if the same tests, run alone, were sound on the parent. */
async function runNarrowly(
  { runner, parent }: ProofContext,
  old: Subject,
  gate: Gate,
  selections?: Selection[],
) {
  if (!selections) return null;
  const runs: GateRun[] = [];
  for (const selection of selections) {
    const run = await runSelected(runner, old, gate, selection);
    if (!run) return null;
    if (run.is !== 'passed') {
      const allPass =
        testNames(run.result.report).length > 0 && testNames(run.result.report, 'failed').length === 0;
      const before = { gate, result: await runner.result(parent, gate) };
      if (allPass || !(await controlRun(runner, parent, before, selection))) return null;
    }
    runs.push(run);
  }
  return runs;
}

/** Skips a file that only gained lines, unless it defines a failing test or no other file can be the cause. */
function blame(context: ProofContext, edits: FileEdit[], failure: GateFailure): Evidence[] {
  const named = namedAmong(failure.failures);
  const unlocated = named.filter((name) => !edits.some((edit) => definesTest(edit, name)));
  const definedIn = (edit: FileEdit) => named.filter((name) => definesTest(edit, name));
  const likely = edits.filter((edit) => isRewrite(edit) || definedIn(edit).length > 0);
  const output = explanation(failure).split('\n').slice(0, 12).join('\n');
  return (likely.length > 0 ? likely : edits).map((edit, index) => {
    const failing = definedIn(edit).length > 0 ? [...definedIn(edit), ...unlocated] : named;
    const what = listed(failing.map(ownName), 3) || `the gate "${failure.gate.name}"`;
    const lines = index === 0 && output ? `${showEdit(edit)}\n\n${output}` : showEdit(edit);
    const tests = failure.failures.includes(WHOLE_GATE) ? [] : failing;
    const why = `with the old version of this file, the new code fails ${what}`;
    return evidenceFor(context, edit, { tests, why, lines });
  });
}

/** A line that does nothing but import, with the module as its first group. */
const IMPORTS = [
  /^(?:import\b[^;()]*|\}\s*from\s*)['"]([^'"]+)['"];?$/,
  /^(?:const|let|var)\s[^=;]+=\s*require\(['"]([^'"]+)['"]\);?$/,
  /^from\s+([\w.]+\s+import\s+\w+)[\w\s,]*$/,
  /^(?:import|use)\s+([\w.:]+)[\w\s,{}*]*;?$/,
  /^#\s*include\s*["<](.+)[">]$/,
  /^(?:\w+ )?"([\w.-]+\/[\w./-]+)"$/,
];

/** For each line that is not blank, the words of the module that it imports, or null if it is no import. */
function importsIn(lines: NumberedLine[]): (string[] | null)[] {
  const moduleIn = (text: string) => IMPORTS.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return lines.flatMap(({ text }) => (text.trim() ? [moduleIn(text.trim())?.split(/[^\w-]+/) ?? null] : []));
}

const partsOf = ({ path }: FileChange) => path.replace(/\.\w+$/, '').split('/');

/** Whether a test only moved with the code, or only had its imports updated. It then still makes its old assertions. */
function onlyFollowsCode({ item, changes, isTest }: ProofContext, edit: FileEdit): boolean {
  if (!KINDS[item.kind].mayMoveTests || edit.status === 'deleted') return false;
  if (edit.status === 'renamed') {
    const takesSameRoute = ({ oldPath, path }: FileChange) =>
      dirname(oldPath) === dirname(edit.oldPath) && dirname(path) === dirname(edit.path);
    const movedCode = changes.filter(({ status, path }) => status === 'renamed' && !isTest(path));
    if (basename(edit.oldPath) !== basename(edit.path) || !movedCode.some(takesSameRoute)) return false;
    if ([...edit.removed, ...edit.added].every(({ text }) => /^package [\w.]+;?$/.test(text))) return true;
  }
  const present = changes.filter(({ status }) => status !== 'deleted');
  const code = new Set(present.flatMap((file) => (isTest(file.path) ? [] : partsOf(file).slice(-2))));
  const newAmongTests = present.filter(({ path, status }) => isTest(path) && status !== 'modified');
  const standIns = new Set(newAmongTests.map((file) => partsOf(file).at(-1)));
  const added = importsIn(edit.added);
  if (added.length === 0 || !importsIn(edit.removed).every(Boolean)) return false;
  const importsCode = (words: string[] | null) => words?.some((word) => code.has(word));
  return added.every((words) => importsCode(words) && !words?.some((word) => standIns.has(word)));
}
