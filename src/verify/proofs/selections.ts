// Which tests a proof is about, so that it need not run the others.

import { basename, dirname, join, parse } from 'node:path/posix';
import { fileReader } from '../../repo/files.ts';
import type { FileEdit } from '../diff/edits.ts';
import { controlRun, type NarrowRun } from '../gates/control-runs.ts';
import { CHECK, type Gate, type GateRun, type Subject } from '../gates/gate.ts';
import { narrowGate } from '../gates/narrowing.ts';
import { ownName, testNames } from '../reports/report.ts';
import { leavesOut, type Selection } from '../selection/narrow.ts';
import { dependentTests, holdsTests } from '../selection/related.ts';
import { escapeRegExp } from '../selection/test-runner.ts';
import type { ProofContext } from './context.ts';

/** A snapshot stands for the test file that it is named after. */
const ownerOf = (path: string) =>
  /\/__snapshots__\/[^/]+\.snap$/.test(path) ? join(dirname(path), '..', basename(path, '.snap')) : path;

/** The tests that are made from a data file, and so have its name as a parameter or a subtest. */
function casesFrom(path: string, names: string[]): string[] {
  const isParameter = new RegExp(`(\\[|^Test\\w*/)(.*\\W)?${escapeRegExp(parse(path).name)}(\\W|$)`);
  return names.filter((name) => isParameter.test(ownName(name)));
}

/** For each gate, narrow runs of the tests in `paths` on the candidate. A proof that these give needs no whole run. */
export async function newTestRuns(context: ProofContext, testers: GateRun[], paths: string[]) {
  const { runner, repo, subject, isTest } = context;
  const files = paths.map(ownerOf);
  const runs: NarrowRun[] = [];
  for (const whole of testers.filter(({ gate }) => gate.name !== CHECK)) {
    const own = await controlRun(runner, subject, whole, { files });
    const isRun = await narrowGate(repo, subject.commit, whole.gate, { files });
    const data = files.filter((path) => !isRun?.files.includes(path));
    const cases = data.flatMap((path) => casesFrom(path, testNames(whole.result.report, 'passed')));
    const users = own || cases.length > 0 ? [] : await dependentTests(repo, subject.commit, data, isTest);
    const more = await controlRun(runner, subject, whole, cases.length > 0 ? { cases } : { files: users });
    runs.push(...[own, more].filter((run) => run !== null));
  }
  return runs;
}

/** Whether an edit to a CMake file only builds and lists test files that the change adds. */
function onlyListsNewTests({ changes }: ProofContext, { path, added, removed }: FileEdit): boolean {
  if (basename(path) !== 'CMakeLists.txt' || removed.length > 0) return false;
  const stems = changes.flatMap((file) => (file.status === 'added' ? parse(file.path).name : []));
  const programs = added.flatMap(({ text }) => /^\s*add_executable\s*\((\S+)/.exec(text)?.[1] ?? []);
  const isAboutNew = (line: string) =>
    [...stems, ...programs].includes(
      /^\s*(?:\w+\s*\((?:NAME \S+ COMMAND )?)?(?:\w+\/)*([\w-]*)/.exec(line)?.[1] ?? '',
    );
  return added.every(({ text }) => !/^[^#]*\w/.test(text) || isAboutNew(text));
}

type OldTests = { edits: FileEdit[]; old: Subject; gates: Gate[] };

/**
 * By gate, selections that between them hold every test which `edits` can reach. A gate with no entry must run whole.
 * So must every gate if a file's reach is not known, as with a shared helper or a runner's settings.
 */
export async function oldTestSelections(context: ProofContext, { edits, old, gates }: OldTests) {
  const { runner, repo, parent, isTest } = context;
  const reaching = edits.filter((edit) => !onlyListsNewTests(context, edit));
  const edited = [...new Set(reaching.map(({ oldPath }) => ownerOf(oldPath)))];
  const read = fileReader(repo, old.commit);
  const withTests: string[] = [];
  for (const path of edited) if (holdsTests(path, await read(path))) withTests.push(path);
  const files = [...withTests, ...(await dependentTests(repo, old.commit, edited, isTest))];
  const uncovered = new Set(edited);
  const selections = new Map<string, Selection[]>();
  for (const gate of gates) {
    const narrow = await narrowGate(repo, old.commit, gate, { files });
    const run = narrow?.files.filter((path) => withTests.includes(path)) ?? [];
    if (narrow?.mayMiss && files.length > 1) continue;
    const names = testNames((await runner.stored(parent, gate))?.report);
    const data = edited.filter((path) => !run.includes(path) && casesFrom(path, names).length > 0);
    const cases = data.flatMap((path) => casesFrom(path, names));
    for (const path of [...run, ...data]) uncovered.delete(path);
    const own = [...(narrow ? [{ files }] : []), ...(cases.length > 0 ? [{ cases }] : [])];
    if (own.length > 0 || edited.length === 0 || (await leavesOut(gate.command, files, read)))
      selections.set(gate.name, own);
  }
  if (uncovered.size > 0) selections.clear();
  return selections;
}
