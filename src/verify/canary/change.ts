// Shows that the gates run the files of one change. A file is broken only until a canary has once been seen in it.

import { dirname } from 'node:path/posix';
import { KINDS } from '../../loop/state/kinds.ts';
import { listed } from '../../text.ts';
import { testersAmong } from '../gates/purpose.ts';
import { isExampleOrBenchmark, mayBeCode } from '../project/code-files.ts';
import { roleOf } from '../project/test-files.ts';
import type { ProofContext } from '../proofs/context.ts';
import {
  type BreakableFile,
  type CanaryTarget,
  canBreak,
  holdsForLaterItems,
  readSources,
  runCanary,
  testsOf,
} from './canary.ts';
import { unrunTests } from './packages.ts';
import { tryProject } from './project.ts';
import { type BrokenPart, recordSeen, seenFiles } from './records.ts';

/** After `eachFile` canaries, one file that was seen stands for the others in its folder. */
const MOST_CANARIES = { eachFile: 3, all: 12 };

const STALE = 'The gates ran a stale copy of the code.';

const FULL_UNTRIED = 'A full gate may run that code, but is too slow to be tried with it broken.';

const named = (files: { path: string }[]) =>
  listed(
    files.map(({ path }) => path),
    5,
  );

/** Says which changed code the gates were not seen to run, or null. `testsFailWithout`: on the old code. */
export async function unseenCode(context: ProofContext, testsFailWithout: boolean): Promise<string | null> {
  const { runner, repo, subject, changes, isTest, item } = context;
  if (context.typeEdits.length > 0) return null;
  const role = KINDS[item.kind].mayChange === 'tests' ? 'test' : 'source';
  const inline = new Set(role === 'test' ? context.inlineEdits.map(({ path }) => path) : []);
  const entries = changes
    .map(({ path, mode, oldMode, blob, oldBlob }) => ({ path, mode: mode || oldMode, id: blob || oldBlob }))
    .filter(({ path }) => !(context.skipsExamples && role === 'source' && isExampleOrBenchmark(path)))
    .filter((entry) => mayBeCode(entry) && (roleOf(entry.path, isTest) === role || inline.has(entry.path)));
  const files = (await readSources(repo, entries)).map((file) =>
    inline.has(file.path) ? testsOf(file) : file,
  );
  if (files.length === 0) return null;
  const target = { runner, subject, testers: testersAmong(context.gated) };
  const untried = Object.keys(context.checks.fullGates ?? {}).length > 0 ? ` ${FULL_UNTRIED}` : '';
  if (target.testers.length === 0) return `No gate runs ${named(files)}.${untried}`;
  // Where this file is all that differs from the old code, the proof has shown it already.
  const isShown =
    testsFailWithout && changes.filter(({ path }) => !isTest(path) && !path.endsWith('.md')).length === 1;
  const unseen = isShown ? null : await unseenFiles(target, files, role, context);
  if (unseen) return unseen + untried;
  // A package's other tests are left to the full gates on purpose.
  return role === 'source' && !untried ? unrunTests(target, files, isTest) : null;
}

async function unseenFiles(
  target: CanaryTarget,
  files: BreakableFile[],
  part: BrokenPart,
  { repo, subject, changes }: ProofContext,
) {
  const deleted = new Set(changes.filter(({ status }) => status === 'deleted').map(({ path }) => path));
  const breakable = files.filter((file) => !deleted.has(file.path) && canBreak(file));
  if (breakable.length > 0) return tryFiles(target, breakable, part);

  // A file that is gone, or holds only declarations, cannot fail when it runs. The rest of the project stands for it.
  if (seenFiles(repo.loopId, subject, 'source').length > 0) return null;
  const project = await tryProject(target);
  if (project?.setupCopies) return STALE;
  if (project?.seen) return null;
  return project?.warning ?? `Nothing shows that the gates run ${named(files)}.`;
}

async function tryFiles(
  target: CanaryTarget,
  files: BreakableFile[],
  part: BrokenPart,
): Promise<string | null> {
  const { loopId } = target.runner.context.repo;
  const seen = new Set(seenFiles(loopId, target.subject, part));
  const folders = new Set([...seen].map(dirname));
  const elsewhere = ({ path }: BreakableFile) => !folders.has(dirname(path));
  const reasons: string[] = [];
  let pending = files.filter(({ path }) => !seen.has(path));
  let oneByOne = false;
  for (let round = 0; round < MOST_CANARIES.all; round++) {
    const wanted = round < MOST_CANARIES.eachFile ? pending : pending.filter(elsewhere);
    const group = oneByOne ? [...wanted.filter(elsewhere), ...wanted].slice(0, 1) : wanted;
    if (group.length === 0) break;
    const outcome = await runCanary(target, group, group.some(elsewhere));
    if (outcome.is === 'stale') return STALE;
    if (outcome.is === 'red') {
      oneByOne ||= outcome.ran.length === 0;
      if (holdsForLaterItems(outcome)) await recordSeen(loopId, target.subject, part, outcome.ran);
      for (const path of outcome.ran) folders.add(dirname(path));
      pending = pending.filter(({ path }) => !outcome.ran.includes(path));
      continue;
    }
    pending = pending.filter((file) => !group.includes(file));
    reasons.push(
      outcome.is === 'unclear'
        ? `With ${named(group)} broken on purpose, the gate "${outcome.gate}" fails before it runs the code.`
        : `The gates ${outcome.ignored ? 'ignore a crash in' : 'do not run'} ${named(group)}: they stay green with that code broken on purpose.`,
    );
  }
  const untried = pending.filter(elsewhere);
  if (untried.length > 0)
    reasons.push(`The change spans too many folders to show that the gates run ${named(untried)}.`);
  return reasons.join(' ') || null;
}
