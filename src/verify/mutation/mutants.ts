// Shows whether the tests pin a change: its code is made wrong on purpose, and some test has to notice.

import { setImmediate } from 'node:timers/promises';
import type { Kind } from '../../loop/schema/plan.ts';
import type { Mutants, Survivor } from '../../loop/schema/texts.ts';
import { survivorText } from '../../loop/state/mutants.ts';
import { listed } from '../../text.ts';
import type { Gate, KnownReds, Subject } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import { type IsTest, testFileMatcher } from '../project/test-files.ts';
import { candidatesIn, type Mutant, type MutationTarget, type Site } from './candidates.ts';
import { type ChangedFile, readChangedCode, type SourceChange } from './changed-code.ts';
import { constantResults } from './constant-results.ts';
import { linesMoved } from './moves.ts';
import { LAST_RESORT } from './operators/operators.ts';
import { replacedCode } from './replaced-code.ts';
import { MutantRuns } from './runs.ts';
import { scopesOf } from './scopes.ts';
import { findSurvivors } from './search.ts';
import { includersOf } from './stale-builds.ts';
import { testedCode } from './tested-code.ts';

export type MutationRequest = {
  runner: GateRunner;
  /** The change, with its set-up and gates. They need not have run on it. */
  subject: Subject;
  /** The commit that the change was made on. */
  base: string;
  kind: Kind;
  /** The item's check, which may notice what the gates do not. */
  check?: string | null | undefined;
  /** The item's same-output command, as a gate. */
  sameOutput?: Gate | undefined;
  knownReds?: KnownReds;
  /** The survivors of an earlier version of the change. They are tried first. */
  earlier?: Survivor[];
  /** The time that mutants may take however quick the gates are. */
  leastMs?: number;
};

/** `tried` counts the killed and the survivors, and not a mutant that did not compile. */
export type MutationResult = Mutants & { tried: number };

const MOST_SURVIVORS = 12;

export async function tryMutants(request: MutationRequest): Promise<MutationResult> {
  const { runner, subject, base, kind } = request;
  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const change = { repo, base, commit: subject.commit, isTest };
  const { files, moves } = await readChangedCode(change);
  const movedLines = linesMoved(moves);
  const nothing = {
    tried: 0,
    killed: 0,
    survivors: [],
    untried: 0,
    movedLines,
    notShown: null,
    unproven: null,
  };
  const changed = files.filter(({ changesCode }) => changesCode);
  const paths = listed(
    changed.map(({ edit }) => edit.path),
    5,
  );
  if (kind === 'test') {
    // New tests need not cover all that they name, but they must notice something.
    const found = await mutate(request, await testedCode(change), isTest);
    return typeof found === 'string' || found.killed > 0 || found.untried > 0
      ? nothing
      : { ...nothing, ...found };
  }
  if (changed.length === 0) return nothing;
  if (kind === 'chore') return { ...nothing, unproven: `It is a chore, and changes program code: ${paths}.` };
  // Code that was only removed, or only logs, has nothing for a test to pin.
  const toPin = changed.filter(({ edit, tree, lines, functions }) =>
    tree ? lines.length + functions.length > 0 : edit.added.length > 0,
  );
  if (toPin.length === 0) return nothing;

  const found = await mutate(request, toPin, isTest);
  if (typeof found !== 'string') {
    if (kind === 'change') return { ...nothing, ...found, unproven: constantsIn(toPin) };
    const unproven = found.survivors.length > 0 ? null : await untestedBefore(request, change, toPin);
    return { ...nothing, ...found, unproven };
  }
  // A `change` has a proof of its own, but not if that rests on the text.
  const isUnproven = kind !== 'change' || found === READS_SOURCE;
  const unproven = isUnproven ? `Nothing shows that the tests pin ${paths}: ${found}.` : null;
  return { ...nothing, notShown: found, unproven };
}

function constantsIn(files: ChangedFile[]): string | null {
  const fixed = files.flatMap(constantResults);
  return fixed.length > 0
    ? `The result is a constant, whatever the arguments, in ${listed(fixed, 5)}.`
    : null;
}

/** Says which of the lines that the change replaced no test runs, if there are any. */
async function untestedBefore(request: MutationRequest, change: SourceChange, files: ChangedFile[]) {
  const { commit, targets } = await replacedCode(change, files);
  const onOldCode = { ...request, subject: { ...request.subject, commit }, probesOnly: true };
  const found = await mutate(onOldCode, targets, change.isTest);
  if (typeof found === 'string' || found.survivors.length === 0) return null;
  return `Nothing shows that it still does what the old code did. There, ${listed(found.survivors.map(survivorText), 3)}.`;
}

export const NO_TESTER = 'no gate runs tests';
const READS_SOURCE = 'the tests fail when only a comment is added, so they check the text of the code';

/** Gives a reason instead, if no mutant could be tried. */
async function mutate(
  request: MutationRequest & { probesOnly?: boolean },
  files: MutationTarget[],
  isTest: IsTest,
) {
  const { runner, subject, earlier = [], knownReds = {} } = request;
  const candidates = [];
  // Yield, so that the worker can send heartbeats.
  for (const file of files) candidates.push(await setImmediate(candidatesIn(file)));
  const statements = candidates.flatMap((one) => one.statements);
  const wasAlive = ({ file, mutated }: Mutant) =>
    earlier.some((one) => one.path === file.path && one.mutated === mutated);
  const all = request.probesOnly ? [] : candidates.flatMap((one) => one.mutants);
  const telling = all.filter(({ rank }) => rank < LAST_RESORT);
  const mutants = (telling.length > 0 ? telling : all).map((one) =>
    wasAlive(one) ? { ...one, rank: -9 } : one,
  );
  if (mutants.length + statements.length === 0)
    return files.some(({ tree }) => tree)
      ? 'the changed lines offer no mutant'
      : 'its language has no mutants';

  const sources = files.map(({ edit }) => edit.path);
  const { hasTests, ...scopes } = await scopesOf(request, sources, isTest);
  if (!hasTests) return NO_TESTER;
  if (scopes.scopes.length === 0) return 'the tests that should notice one take too long';
  const sites = [...mutants, ...statements];
  const reds = Object.values(knownReds).flat();
  const runs = new MutantRuns({
    runner,
    subject,
    statements,
    sites,
    includers: await includersOf(runner.context.repo, subject.commit, sources),
    knownReds: reds,
    gatesMs: scopes.gatesMs,
  });
  const untilKill = request.kind === 'test';
  const found = await findSurvivors({
    ...scopes,
    ...(untilKill && { scopes: scopes.scopes.slice(0, 1) }),
    runs,
    mutants,
    statements,
    untilKill,
    leastMs: request.leastMs,
  });
  if (!found) return runs.readsSource ? READS_SOURCE : 'the tests that should notice one do not pass';

  const { killed, alive, unreached, unbuilt, untried } = found;
  const survivor = ({ file, line, original }: Site, mutated?: string): Survivor => ({
    path: file.path,
    line,
    original,
    mutated: mutated ?? '<a crash>',
    unreached: mutated === undefined,
  });
  const survivors = [
    ...unreached.map((one) => survivor(one)),
    ...alive.map((one) => survivor(one, one.mutated)),
  ]
    .slice(0, MOST_SURVIVORS)
    .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const tried = killed + survivors.length;
  if (tried > 0)
    return {
      tried,
      killed,
      survivors,
      untried: candidates.reduce((sum, { unread }) => sum + unread, untried),
    };
  if (unbuilt > 0) return 'no mutant compiled';
  return untried > 0 ? 'there was no time for a mutant' : 'the changed lines offer no mutant';
}
