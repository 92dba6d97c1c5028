import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Suppression } from '../../loop/schema/texts.ts';
import { changedFiles, type FileChange } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { type FileEdit, readEdits } from '../diff/edits.ts';
import type { ChangeOnParent, GateRun } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import { type InlineEdit, inlineEditOf, mayHoldInlineTests } from '../inspect/inline-tests.ts';
import { type Directives, directivesOf, newSuppressions } from '../inspect/suppressions.ts';
import { type IsTest, roleOf, testFileMatcher } from '../project/test-files.ts';
import { compareErased } from '../syntax/erasure.ts';

type GreenChange = ChangeOnParent & { item: ItemSpec; gated: GateRun[] };

/** A change whose gates are green, with all that its proofs need. */
export type ProofContext = GreenChange & {
  runner: GateRunner;
  repo: Repository;
  isTest: IsTest;
  /** From the parent to the candidate. */
  changes: FileChange[];
  /** The existing tests and fixtures that the candidate edits, moves or removes. */
  testEdits: FileEdit[];
  /** The source files whose own tests change. Those that had any before are in `testEdits` too. */
  inlineEdits: InlineEdit[];
  /** The source files whose types change, if that is all that the change does to the program. */
  typeEdits: TypeEdit[];
  suppressions: Suppression[];
  /** The change on its own base, by path. Permission is given for these versions, which no rebase alters. */
  own: Map<string, FileChange>;
};

/** `withMistake` is the file with a type error added. It is null for a deleted file. */
type TypeEdit = { path: string; withMistake: string | null };

/** The result of one proof. The text is for the owner or, if the change is refused, for the next pass. */
export type ProofResult = {
  is: 'found' | 'unproven' | 'refused';
  text: string;
  /** For the next pass alone. */
  advice?: string;
  /** New tests in a gate, or a check that runs the changed code, fail on the old code. */
  byTests?: boolean;
};

/** Runners load these automatically, so a new one changes what the existing tests do. */
const REACHES_OLD_TESTS = /(^|\/)(conftest\.py$|__mocks__\/)/;

/** Files that may change along with types, and leave the program as it is. */
const BESIDE_TYPES = /\.(md|rst)$|(^|\/)(py\.typed|tsconfig[\w.]*\.json|\.?mypy\.ini|pyrightconfig\.json)$/;

export async function proofContext(runner: GateRunner, change: GreenChange): Promise<ProofContext> {
  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const changes = await changedFiles(repo, change.parent.commit, change.subject.commit);
  const reachesOld = ({ status, oldPath }: FileChange) =>
    status !== 'added' || REACHES_OLD_TESTS.test(oldPath);
  const testEdits: FileEdit[] = [];
  const inlineEdits: InlineEdit[] = [];
  const directives: Directives[] = [];
  let typeEdits: TypeEdit[] | null = [];
  for await (const edit of readEdits(repo, changes)) {
    const { path, after, status } = edit;
    const role = roleOf(path, isTest);
    const found = role === 'source' || role === 'test' ? await directivesOf(edit) : null;
    if (found) directives.push(found);
    if (typeEdits && !isTest(path) && !BESIDE_TYPES.test(path)) {
      const erased = await compareErased(edit);
      const withMistake = erased && status !== 'deleted' ? `${after}${erased.types.mistake(after)}\n` : null;
      if (!erased) typeEdits = null;
      else if (erased.typesDiffer) typeEdits.push({ path, withMistake });
    }
    const inline = await inlineEditOf(edit, isTest);
    if (inline) inlineEdits.push(inline);
    if (inline?.hadTests || (isTest(edit.oldPath) && reachesOld(edit))) testEdits.push(inline ?? edit);
  }
  const alone = await changedFiles(repo, change.work.base, change.work.commit);
  const own = new Map(alone.map((change) => [change.path, change]));
  return {
    ...change,
    runner,
    repo,
    isTest,
    changes,
    testEdits,
    inlineEdits,
    typeEdits: typeEdits ?? [],
    suppressions: newSuppressions(directives),
    own,
  };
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
