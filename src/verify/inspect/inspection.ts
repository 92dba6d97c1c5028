import type { Evidence } from '../../loop/schema/texts.ts';
import { KINDS } from '../../loop/state/kinds.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { testFileMatcher } from '../project/test-files.ts';
import { findDelegation } from './delegated-assertions.ts';
import { newDependencies } from './dependencies.ts';
import { emptyTests, testItemFaults } from './empty-tests.ts';
import { mergeEvidence, quote } from './evidence.ts';
import { changedGates, changedRunnerSettings } from './gate-changes.ts';
import { type InspectionRequest, scanChange } from './scan.ts';
import { pairUnits } from './test-changes.ts';
import { newGaps } from './unfinished-code.ts';
import { weakenedTests } from './weakened-tests.ts';

export type Inspection = {
  /** Reasons to refuse the change. Each says what to fix. */
  faults: string[];
  /** Everything that needs the owner's permission, whether or not it has been given. */
  evidence: Evidence[];
};

const MOST_FAULTS = 20;
const STUDY = 'a study changes no file. Undo this, and put the findings in your report.';
const EMPTY =
  'No file changed. Make the change that the item asks for; if it cannot or need not be made, ask the owner.';

function capped(faults: string[]): string[] {
  if (faults.length <= MOST_FAULTS) return faults;
  const more = `There are ${faults.length - MOST_FAULTS} more faults of these kinds.`;
  return [...faults.slice(0, MOST_FAULTS), more];
}

/** Judges a change by its diff alone. It runs none of the change's code, and counts only what the change introduces. */
export async function inspectChange(
  repo: Repository,
  { mayBeEmpty, ...request }: InspectionRequest & { mayBeEmpty: boolean },
): Promise<Inspection> {
  const { kind, title } = request.item;
  const { mayChange, mayAddStubs } = KINDS[kind];
  const files = await changedFiles(repo, request.base, request.commit);
  if (mayChange === 'nothing')
    return { faults: capped(files.map(({ path }) => `${quote(path)}: ${STUDY}`)), evidence: [] };
  if (files.length === 0) return { faults: mayBeEmpty ? [] : [EMPTY], evidence: [] };

  const change = { ...request, repo, files, isTest: testFileMatcher(request.settings.tests) };
  const scan = await scanChange(change);
  const pairs = pairUnits(scan.testFiles);
  const delegated = await findDelegation(change, pairs);
  const asksForStubs = mayAddStubs && /\b(stubs?|skeleton|placeholders?)\b/i.test(title);
  return {
    faults: capped([
      ...(mayChange === 'tests' ? testItemFaults(change, scan, pairs) : []),
      ...newGaps(scan.gaps, scan.parents, asksForStubs),
      ...emptyTests(pairs, delegated),
    ]),
    evidence: mergeEvidence([
      ...scan.evidence,
      ...weakenedTests(scan.testFiles, pairs, delegated),
      ...(await changedGates(change)),
      ...(await changedRunnerSettings(change, scan.settingFiles)),
      ...newDependencies(scan.settingFiles),
      ...scan.newSecrets,
    ]),
  };
}
