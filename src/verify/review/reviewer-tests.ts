// A reviewer may back its objection with a test. The engine runs it, and then holds later passes to it.

import { basename, extname, normalize } from 'node:path/posix';
import { among, without } from '../../lists.ts';
import type { Checks, ReviewerTest } from '../../loop/schema/texts.ts';
import { commitFiles } from '../../repo/commits.ts';
import { readFileAt } from '../../repo/files.ts';
import { treeEntries } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';
import { listed, paragraphs } from '../../text.ts';
import { explanation } from '../gates/failure.ts';
import {
  failuresOf,
  type Gate,
  type GateResult,
  namedAmong,
  type Subject,
  subjectOf,
  WHOLE_GATE,
} from '../gates/gate.ts';
import { runSelected } from '../gates/narrowing.ts';
import { suitesAmong } from '../gates/purpose.ts';
import type { GateRunner } from '../gates/runner.ts';
import { isTestCode, testFileMatcher } from '../project/test-files.ts';
import { ownName, testNames } from '../reports/report.ts';
import { literalsIn } from './literals.ts';

type TestFile = Pick<ReviewerTest, 'path' | 'text'>;

const withTest = (repo: Repository, commit: string, { path, text }: TestFile) =>
  commitFiles(repo, commit, [{ path, text }], "With the reviewer's test");

/** The commit with every gate that could run a reviewer's test. */
export function subjectForTests(commit: string, checks: Checks): Subject {
  const subject = subjectOf(commit, checks);
  const full = Object.entries(checks.fullGates ?? {}).map(([name, command]) => ({
    name,
    command,
    isFull: true,
  }));
  return { ...subject, gates: [...subject.gates, ...full] };
}

/** Runs the file in each gate that runs tests: alone where that can be done, and otherwise with the whole gate. */
async function* runsOf(runner: GateRunner, subject: Subject, path: string) {
  const wholeGates: Gate[] = [];
  let ranAlone = false;
  for (const gate of suitesAmong(runner.context.repo.loopId, subject.gates)) {
    const alone = await runSelected(runner, subject, gate, { files: [path] });
    ranAlone ||= alone !== null;
    if (alone) yield { ...alone, isWhole: false };
    else if (!gate.isFull) wholeGates.push(gate);
  }
  for (const gate of ranAlone ? [] : wholeGates)
    yield { gate, result: await runner.result(subject, gate), isWhole: true };
}

const NO_MODULE = /ModuleNotFoundError|ImportError|ERR_MODULE_NOT_FOUND|Cannot find (module|package)/;
const NO_PROGRAM =
  /SyntaxError|syntax error|IndentationError|NameError|ReferenceError|: (command )?not found|:\d+: (fatal )?error\b|error\[E|error TS|undefined reference|build failed|could not compile|COMPILATION ERROR/i;

/** Runners report a file that does not load as a failed test with the file's name, or end with no report. */
function failedToLoad({ report, output, end }: GateResult, failed: string[], path: string): boolean {
  if (end !== 'exit') return true;
  if (failed.includes(WHOLE_GATE)) return NO_MODULE.test(output) || NO_PROGRAM.test(output);
  const isFile = (name: string) =>
    [basename(path), `.${basename(path, extname(path))}`].some((end) => name.endsWith(end));
  return (report?.tests ?? [])
    .filter(({ name, outcome }) => outcome === 'failed' && failed.includes(name))
    .every(
      ({ name, said = '' }) =>
        NO_MODULE.test(said) ||
        (isFile(name) && (NO_PROGRAM.test(said + output) || !/assert/i.test(said + output))),
    );
}

type Trial =
  | { is: 'fails'; test: ReviewerTest; output: string }
  /** It is no objection. `why` completes the sentence "The test …". */
  | { is: 'unfounded'; why: string }
  /** The engine cannot run it, so it says nothing either way. */
  | { is: 'unusable' };

/** Runs a test that a reviewer handed in, on the change that it reviewed. */
export async function tryReviewerTest(runner: GateRunner, change: Subject, given: TestFile): Promise<Trial> {
  const { repo, settings } = runner.context;
  const path = normalize(given.path);
  const isInside = !/^\/|\/$|\p{C}|\\|(^|\/)(\.\.|\.git\w*)(\/|$)/iu.test(path);
  if (!isInside || !isTestCode(path, testFileMatcher(settings.tests))) return { is: 'unusable' };
  // It must not replace a test, or turn a file into a folder.
  const places = path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));
  const taken = await treeEntries(repo, change.commit, places.slice(0, 1));
  if (taken.some((entry) => places.includes(entry.path) || entry.path.startsWith(`${path}/`)))
    return { is: 'unusable' };

  const subject = { ...change, commit: await withTest(repo, change.commit, { ...given, path }) };
  let hasRun = false;
  for await (const { gate, result, isWhole } of runsOf(runner, subject, path)) {
    hasRun ||= !isWhole || !change.gates.some(({ isFull }) => isFull);
    if (result.green) continue;
    const before = isWhole ? await runner.result(change, gate) : null;
    const failures = without(failuresOf(result), before ? failuresOf(before) : []);
    // The change fails this gate with or without the test, so the objection may well be right.
    if (failures.length === 0 && before && failuresOf(before).includes(WHOLE_GATE)) return { is: 'unusable' };
    if (failures.length === 0) continue;
    const output = explanation({ gate, result, failures });
    if (failedToLoad(result, failures, path))
      return { is: 'unfounded', why: paragraphs('does not load or finish:', output) };
    const again = among(failures, failuresOf(await runner.rerun(subject, gate)));
    if (again.length === 0) return { is: 'unfounded', why: 'failed once, and then passed.' };
    return { is: 'fails', test: { path, text: given.text, names: namedAmong(again) }, output };
  }
  return hasRun ? { is: 'unfounded', why: 'passes, or no gate runs it.' } : { is: 'unusable' };
}

/**
 * What is wrong with the change as to this test, or null. A formatter or a linter may need the file edited, so it is
 * the reviewer's own version that must pass, and the change's version must keep its tests and its values.
 */
export async function reviewerTestFault(runner: GateRunner, change: Subject, test: ReviewerTest) {
  const { repo } = runner.context;
  const { path, text, names } = test;
  const fault = (what: string) => `The reviewer's test ${path} ${what}`;
  const restore = `Restore it:\n${text}`;
  const kept = await readFileAt(repo, change.commit, path);
  if (kept === null) return fault(`is gone. ${restore}`);
  const lost = without([...new Set(literalsIn(text))], literalsIn(kept));
  if (lost.length > 0)
    return fault(`was changed, and has lost ${listed(lost.map((one) => JSON.stringify(one)))}. ${restore}`);

  const asHandedIn = kept === text ? [] : [await withTest(repo, change.commit, test)];
  for (const commit of [...asHandedIn, change.commit]) {
    const passed: string[] = [];
    for await (const { gate, result, isWhole } of runsOf(runner, { ...change, commit }, path)) {
      const all = failuresOf(result);
      const failures = isWhole && result.report?.complete ? among(all, names) : all;
      if (failures.length > 0)
        return paragraphs(
          fault('still fails, as it was handed in.'),
          explanation({ gate, result, failures }),
        );
      passed.push(...testNames(result.report, 'passed'));
    }
    const unrun = without(
      names.filter((name) => !name.endsWith(basename(path))),
      passed,
      ownName,
    );
    if (unrun.length > 0) return fault(`no longer runs ${listed(unrun)}. ${restore}`);
  }
  return null;
}
