import type { ItemSpec } from '../../loop/schema/plan.ts';
import { changedFiles, type FileChange } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { type ChangeOnParent, type GateRun, onlyLints } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import { type Edit, readEdits } from '../inspect/edits.ts';
import { type InlineEdit, inlineEditOf, mayHoldInlineTests } from '../inspect/inline-tests.ts';
import { type IsTest, testFileMatcher } from '../project/test-files.ts';

type GreenChange = ChangeOnParent & { item: ItemSpec; gated: GateRun[] };

/** A change whose gates are green, with all that its proofs need. */
export type ProofContext = GreenChange & {
  runner: GateRunner;
  repo: Repository;
  isTest: IsTest;
  /** From the parent to the candidate. */
  changes: FileChange[];
  /** The existing tests and fixtures that the candidate edits, moves or removes. */
  testEdits: Edit[];
  /** The source files whose own tests change. Those that had any before are in `testEdits` too. */
  inlineEdits: InlineEdit[];
  /** The change on its own base, by path. Permission is given for these versions, which no rebase alters. */
  own: Map<string, FileChange>;
};

/** The result of one proof. The text is for the owner or, if the change is refused, for the next pass. */
export type Finding = {
  is: 'found' | 'unproven' | 'refused';
  text: string;
  /** For the next pass alone. */
  advice?: string;
  /** New tests in a gate fail on the old code. */
  byTests?: boolean;
};

/** Runners load these automatically, so a new one changes what the existing tests do. */
const REACHES_OLD_TESTS = /(^|\/)(conftest\.py$|__mocks__\/)/;

export async function proofContext(runner: GateRunner, change: GreenChange): Promise<ProofContext> {
  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const changes = await changedFiles(repo, change.parent.commit, change.subject.commit);
  const reachesOld = ({ status, oldPath }: FileChange) =>
    status !== 'added' || REACHES_OLD_TESTS.test(oldPath);
  const testEdits: Edit[] = [];
  const inlineEdits: InlineEdit[] = [];
  for await (const edit of readEdits(repo, changes)) {
    const inline = await inlineEditOf(edit, isTest);
    if (inline) inlineEdits.push(inline);
    if (inline?.hadTests || (isTest(edit.oldPath) && reachesOld(edit))) testEdits.push(inline ?? edit);
  }
  const alone = await changedFiles(repo, change.work.base, change.work.commit);
  const own = new Map(alone.map((change) => [change.path, change]));
  return { ...change, runner, repo, isTest, changes, testEdits, inlineEdits, own };
}

/** Whether the parent already contains some of the change's own test edits, which the proofs then cannot see. */
export async function parentHidesTestEdits({ repo, own, testEdits, isTest }: ProofContext): Promise<boolean> {
  const seen = new Map(testEdits.map((edit) => [edit.path, edit]));
  const holdsTests = (path: string) => isTest(path) || mayHoldInlineTests(path, isTest);
  const edited = [...own.values()].filter(({ status, oldPath }) => status !== 'added' && holdsTests(oldPath));
  const shifted = edited.filter(({ path, oldBlob }) => seen.get(path)?.oldBlob !== oldBlob);
  for await (const whole of readEdits(repo, shifted)) {
    const inline = await inlineEditOf(whole, isTest);
    const edit = isTest(whole.oldPath) ? whole : inline?.hadTests && inline;
    if (edit && (seen.get(edit.path)?.removed.length ?? -1) < edit.removed.length) return true;
  }
  return false;
}

export const runsTests = ({ gate, result }: GateRun): boolean => result.report !== null || !onlyLints(gate);
