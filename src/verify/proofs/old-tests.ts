// Old tests on new code: an edit to an existing test is harmless if the test as it was still holds.
import { basename } from 'node:path/posix';
import type { Evidence } from '../../loop/texts.ts';
import { overlay } from '../../repo/commits.ts';
import { isBuildFile } from '../build-files.ts';
import { explanation, type Failure } from '../gates/failure.ts';
import { knownFlakes, RERUNS, rerunUntil } from '../gates/flakes.ts';
import { CHECK, failuresOf, type GateResult, type Subject, WHOLE_GATE } from '../gates/gate.ts';
import type { Gated } from '../gates/judgement.ts';
import type { Edit } from '../inspect/edits.ts';
import { listed, namesOf, ownName, without } from '../reports/report.ts';
import { onlyFollowsCode } from './imports.ts';
import { evidenceFor, hasLeave, houses, isMigration, pathsOf, runsTests, type Trial } from './trial.ts';

/** `held` names the tests that passed, as they were, on the new code. */
type Outcome = { is: 'held'; held: string[]; ran: boolean } | { is: 'broken'; evidence: Evidence[] };

const HOLDS_TESTS = /(^|[._-])(tests?|specs?)[._-]|[a-z](Tests?|Spec)\./;

export async function runOldTests(trial: Trial): Promise<Outcome> {
  const { runner, subject, parent, changes, isTest } = trial;
  const unwaived = trial.testEdits.filter((edit) => !hasLeave(trial, edit) && !onlyFollowsCode(trial, edit));
  // Build files stay as they are now, or the old tests could not be built against code that has moved.
  const edits = unwaived.filter(({ oldPath }) => trial.item.kind !== 'refactor' || !isBuildFile(oldPath));
  if (edits.length === 0) return { is: 'held', held: [], ran: false };

  const added = changes.filter(({ status, path }) => status === 'added' && isTest(path));
  const builds = changes.filter(({ path }) => isBuildFile(path) && !isTest(path));
  // New files go too: a moved test would clash with its old self.
  const oldSuite = [...edits, ...added];
  const moves = edits.some(({ status }) => status !== 'modified');
  const isSupport = (edit: Edit) =>
    isBuildFile(edit.path) || (edit.removed.length === 0 && !HOLDS_TESTS.test(basename(edit.path)));
  const leansOnNewFiles =
    builds.length > 0 || edits.length < trial.testEdits.length || edits.some(({ path }) => isBuildFile(path));
  // The old suite may fail to build beside files that stay new. Each of these is a fair way to put it back.
  const ways = isMigration(trial)
    ? [[...oldSuite, ...builds]]
    : [
        oldSuite,
        ...(moves && builds.length > 0 ? [[...oldSuite, ...builds]] : []),
        ...(!moves && leansOnNewFiles ? [edits.filter((edit) => !isSupport(edit))] : []),
      ];

  let first: Failure | undefined;
  for (const way of ways) {
    const commit = await overlay(runner.site.repo, {
      onto: subject.commit,
      from: parent.commit,
      paths: pathsOf(way),
    });
    const run = await runSuite(trial, { ...(isMigration(trial) ? parent : subject), commit });
    if ('held' in run) return { is: 'held', held: run.held, ran: true };
    first ??= run;
    // An assertion that fails by name, among tests that are all old, fails however they are built.
    if (!run.failures.includes(WHOLE_GATE) && edits.length === trial.testEdits.length) break;
  }
  return first
    ? { is: 'broken', evidence: blame(trial, edits, first) }
    : { is: 'held', held: [], ran: false };
}

async function runSuite(
  { runner, gated, parent }: Trial,
  old: Subject,
): Promise<Failure | { held: string[] }> {
  const held: string[] = [];
  const testers: Gated[] = gated.filter((one) => one.gate.name !== CHECK && runsTests(one));
  for (const { gate: present, result: now } of testers) {
    const gate = old.gates.find(({ name }) => name === present.name);
    if (!gate) continue;
    // A known red that is still red was not mended by editing it.
    const brokenIn = (result: GateResult) => without(failuresOf(result), failuresOf(now), ownName);
    let result = await runner.result(old, gate);
    const failures = brokenIn(result);
    if (failures.length > 0) {
      const flakes = await knownFlakes(runner.site.repo, gate, parent.commit);
      const reruns = failures.every((name) => flakes.includes(name)) ? RERUNS.knownFlake : 0;
      const isAcceptable = async (rerun: GateResult) => brokenIn(rerun).length === 0;
      const passing = await rerunUntil(runner, { subject: old, gate, reruns, isAcceptable });
      if (!passing) return { gate, result, failures };
      result = passing;
    }
    held.push(...namesOf(result.report, 'passed'));
  }
  return { held };
}

/** A file that only gained lines is left out, unless a failing test lives there or no other file can be the cause. */
function blame(trial: Trial, edits: Edit[], failure: Failure): Evidence[] {
  const named = failure.failures.filter((name) => name !== WHOLE_GATE);
  const housed = (edit: Edit) =>
    named.filter((name) => houses({ path: edit.oldPath, text: edit.before }, name));
  const likely = edits.filter((edit) => edit.removed.length > 0 || edit.isBinary || housed(edit).length > 0);
  const output = explanation(failure).split('\n').slice(0, 12).join('\n');
  return (likely.length > 0 ? likely : edits).map((edit, index) => {
    const failing = housed(edit).length > 0 ? housed(edit) : named;
    const what = failing.length > 0 ? listed(failing.map(ownName), 3) : `the gate "${failure.gate.name}"`;
    const evidence = evidenceFor(trial, edit, `as this file was, the new code fails ${what}`);
    return index === 0 && output ? { ...evidence, lines: `${evidence.lines}\n\n${output}` } : evidence;
  });
}
