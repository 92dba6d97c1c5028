import type { Evidence } from '../../loop/schema/texts.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { testFileMatcher } from '../project/test-files.ts';
import { findDelegation } from './delegated-assertions.ts';
import { newDependencies } from './dependencies.ts';
import { hollowTests, testItemFaults } from './empty-tests.ts';
import { mergeEvidence, quote } from './evidence.ts';
import { changedGates, changedRunnerSettings } from './gate-changes.ts';
import { type InspectionRequest, scanChange } from './scan.ts';
import { pairUnits } from './test-changes.ts';
import { newGaps } from './unfinished-code.ts';
import { weakenedTests } from './weakened-tests.ts';

export type Inspection = {
  /** Reasons to refuse the change. Each says what to mend. */
  faults: string[];
  /** Everything that needs the owner's leave, whether or not it has been given. */
  evidence: Evidence[];
};

const MOST_FAULTS = 20;
const STUDY = 'a study changes no file. Undo this, and put the findings in your report.';
const EMPTY =
  'No file changed. Make the change that the item asks for; if it cannot or need not be made, ask the owner.';

function capped(faults: string[]): string[] {
  if (faults.length <= MOST_FAULTS) return faults;
  return [
    ...faults.slice(0, MOST_FAULTS),
    `There are ${faults.length - MOST_FAULTS} more faults of these kinds.`,
  ];
}

/** Judges a change by its diff alone. It runs none of the change's code, and counts only what the change introduces. */
export async function inspectChange(
  repo: Repository,
  { mayBeEmpty, ...request }: InspectionRequest & { mayBeEmpty: boolean },
): Promise<Inspection> {
  const { kind, title } = request.item;
  const files = await changedFiles(repo, request.base, request.commit);
  if (kind === 'study')
    return { faults: capped(files.map(({ path }) => `${quote(path)}: ${STUDY}`)), evidence: [] };
  if (files.length === 0) return { faults: mayBeEmpty ? [] : [EMPTY], evidence: [] };

  const change = { ...request, repo, files, isTest: testFileMatcher(request.settings.tests) };
  const reading = await scanChange(change);
  const pairs = pairUnits(reading.testFiles);
  const delegated = await findDelegation(change, pairs);
  const asksForStubs = kind === 'chore' && /\b(stubs?|skeleton|placeholders?)\b/i.test(title);
  return {
    faults: capped([
      ...(kind === 'test' ? testItemFaults(change, reading, pairs) : []),
      ...newGaps(reading.gaps, reading.parents, asksForStubs),
      ...hollowTests(pairs, delegated),
    ]),
    evidence: mergeEvidence([
      ...reading.evidence,
      ...weakenedTests(reading.testFiles, pairs, delegated),
      ...(await changedGates(change)),
      ...(await changedRunnerSettings(change, reading.settingFiles)),
      ...newDependencies(reading.settingFiles),
      ...reading.newSecrets,
    ]),
  };
}
