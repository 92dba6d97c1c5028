import type { ItemSpec } from '../../loop/plan.ts';
import type { Settings } from '../../loop/settings.ts';
import type { Checks, Evidence } from '../../loop/texts.ts';
import { changedFiles } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { testFileMatcher } from '../test-files.ts';
import { newDependencies } from './dependencies.ts';
import { without } from './edits.ts';
import { evidenceOf, mergeEvidence, quote, showLines } from './evidence.ts';
import { changedGates, changedRunnerSettings } from './gates/gates.ts';
import type { Gap } from './hollow-code.ts';
import { type Fault, hollowTests } from './hollow-tests.ts';
import { type Reading, readChange } from './reading.ts';
import type { Subject } from './subject.ts';
import { pairUnits } from './test-changes.ts';
import { findDelegation } from './test-helpers.ts';
import { testItemFaults } from './test-item.ts';
import { weakenedTests } from './weakened-tests.ts';

export type Inspection = {
  /** Reasons to refuse the change. Each says what to mend. */
  faults: string[];
  /** Everything that needs the owner's leave, whether or not it has been given. */
  evidence: Evidence[];
};

type Request = {
  base: string;
  commit: string;
  item: ItemSpec;
  settings: Settings;
  checks: Checks;
  mayBeEmpty: boolean;
};

const MOST_FAULTS = 20;
const ADVICE: Record<Gap['is'], string> = {
  conflict: 'is a conflict marker. Merge the two sides and take the markers out.',
  elision: 'stands in place of code. Write the file out in full: nothing fills such a gap in.',
  placeholder: 'is a placeholder. Write the real body, or leave the function out.',
};

function newGaps({ gaps, parents }: Reading, item: ItemSpec): Fault[] {
  const asksForStubs = item.kind === 'chore' && /\b(stubs?|skeleton|placeholders?)\b/i.test(item.title);
  return without(
    gaps.flatMap(({ after }) => after),
    gaps.flatMap(({ before }) => before),
    ({ key }) => key,
  )
    .filter(({ is, owner }) => is !== 'placeholder' || !(asksForStubs || parents.has(owner ?? '')))
    .map(({ is, path, line }) => ({
      path,
      line: line.number,
      text: `\`${quote(line.text.trim().replace(/\s+/g, ' '))}\` ${ADVICE[is]}`,
    }));
}

function newSecrets({ secrets }: Reading): Evidence[] {
  const known = new Set(secrets.flatMap(({ removed }) => removed.map(({ value }) => value)));
  return secrets.flatMap(({ file, added }) =>
    added
      .filter(({ value }) => !known.has(value))
      .map(({ kind, line }) =>
        evidenceOf('secrets', file, `adds what looks like ${kind}`, showLines([], [line])),
      ),
  );
}

function capped(faults: string[]): string[] {
  const more = faults.length - MOST_FAULTS;
  return more > 0
    ? [...faults.slice(0, MOST_FAULTS), `There are ${more} more faults of these kinds.`]
    : faults;
}

/** Judges a change by its diff alone. It runs none of the change's code, and counts only what the change introduces. */
export async function inspectChange(
  repo: Repository,
  { base, commit, item, settings, checks, mayBeEmpty }: Request,
): Promise<Inspection> {
  const changes = await changedFiles(repo, base, commit);
  if (item.kind === 'study') {
    const faults = changes.map(
      ({ path }) =>
        `${quote(path)}: a study changes no file. Undo this, and put the findings in your report.`,
    );
    return { faults: capped(faults), evidence: [] };
  }
  if (changes.length === 0) {
    const fault =
      'No file changed. Make the change that the item asks for; if it cannot or need not be made, ask the owner.';
    return { faults: mayBeEmpty ? [] : [fault], evidence: [] };
  }

  const subject: Subject = {
    repo,
    base,
    commit,
    item,
    checks,
    changes,
    isTest: testFileMatcher(settings.tests),
  };
  const reading = await readChange(subject, settings);
  const pairs = pairUnits(reading.testFiles);
  const delegated = await findDelegation(repo, commit, pairs, subject.isTest);
  const faults = [...newGaps(reading, item), ...hollowTests(pairs, delegated)];
  return {
    faults: capped([
      ...(item.kind === 'test' ? testItemFaults(subject, reading, pairs) : []),
      ...faults.map(({ path, line, text }) => `${quote(path)}:${line}: ${text}`),
    ]),
    evidence: mergeEvidence([
      ...reading.evidence,
      ...weakenedTests(reading.testFiles, pairs, delegated),
      ...(await changedGates(subject)),
      ...(await changedRunnerSettings(subject, reading.settingFiles)),
      ...newDependencies(reading.settingFiles),
      ...newSecrets(reading),
    ]),
  };
}
