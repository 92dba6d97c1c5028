import type { ItemSpec } from '../../loop/schema/plan.ts';
import { changedFiles, type FileChange } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { onlyLints } from '../gates/gate.ts';
import type { GateRun } from '../gates/judgement.ts';
import type { ChangeOnParent } from '../gates/request.ts';
import type { GateRunner } from '../gates/runner.ts';
import { type Edit, readEdits } from '../inspect/edits.ts';
import { type IsTest, testFileMatcher } from '../project/test-files.ts';

/** A case whose gates are green, with all that its proofs need. */
export type ProofContext = ChangeOnParent & {
  item: ItemSpec;
  gated: GateRun[];
  runner: GateRunner;
  repo: Repository;
  isTest: IsTest;
  /** From the parent to the candidate. */
  changes: FileChange[];
  /** The existing tests and fixtures that the candidate edits, moves or removes. */
  testEdits: Edit[];
  /** The change on its own base, by path. Leave is given for these versions, which no rebase alters. */
  own: Map<string, FileChange>;
};

/** What one proof made of a change, in words for the owner or, if it is refused, for the next pass. */
export type Finding = { is: 'found' | 'unproven' | 'refused'; text: string };

/** Runners load these unasked, so a new one changes what the existing tests do. */
const REACHES_OLD_TESTS = /(^|\/)(conftest\.py$|__mocks__\/)/;

export async function proofContext(
  runner: GateRunner,
  facts: ChangeOnParent,
  item: ItemSpec,
  gated: GateRun[],
) {
  const { repo, settings } = runner.site;
  const isTest = testFileMatcher(settings.tests);
  const changes = await changedFiles(repo, facts.parent.commit, facts.subject.commit);
  const edited = changes.filter(
    ({ status, oldPath }) => isTest(oldPath) && (status !== 'added' || REACHES_OLD_TESTS.test(oldPath)),
  );
  const testEdits: Edit[] = [];
  for await (const edit of readEdits(repo, edited)) testEdits.push(edit);
  const alone = await changedFiles(repo, facts.work.base, facts.work.commit);
  const own = new Map(alone.map((change) => [change.path, change]));
  return { ...facts, item, gated, runner, repo, isTest, changes, testEdits, own };
}

/** Whether the parent already holds some of the change's own rewriting of tests, which this trial then cannot see. */
export async function parentHidesTestEdits({ repo, own, testEdits, isTest }: ProofContext): Promise<boolean> {
  const seen = new Map(testEdits.map((edit) => [edit.path, edit]));
  const shifted = [...own.values()].filter(
    ({ status, path, oldPath, oldBlob }) =>
      status !== 'added' && isTest(oldPath) && seen.get(path)?.oldBlob !== oldBlob,
  );
  for await (const { path, removed } of readEdits(repo, shifted)) {
    if ((seen.get(path)?.removed.length ?? -1) < removed.length) return true;
  }
  return false;
}

export function runsTests({ gate, result }: GateRun): boolean {
  return result.report !== null || !onlyLints(gate);
}
