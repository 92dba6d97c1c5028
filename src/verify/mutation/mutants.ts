// Shows whether the tests pin a change: its code is made wrong on purpose, and some test has to notice.
import type { Kind } from '../../loop/schema/plan.ts';
import { listed } from '../../text.ts';
import type { KnownReds, Subject } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import { testFileMatcher } from '../project/test-files.ts';
import { readChangedCode } from './changed-code.ts';

/** A wrong version of a line that no test noticed. */
export type Survivor = {
  path: string;
  line: number;
  original: string;
  mutated: string;
  /** No test even runs the line. */
  unreached: boolean;
};

export type MutationRequest = {
  runner: GateRunner;
  /** The change, with its set-up and gates. They need not have run on it. */
  subject: Subject;
  /** The commit that the change was made on. */
  base: string;
  kind: Kind;
  knownReds?: KnownReds;
  /** The survivors of an earlier version of the change. They are tried first. */
  earlier?: Survivor[];
};

export type MutationResult = {
  /** Those that were run: `killed` and the survivors. One that does not compile is not counted. */
  tried: number;
  killed: number;
  survivors: Survivor[];
  movedLines: number;
  /** Why no mutant was tried although code changed. The proof must then not claim that tests pin the change. */
  notShown: string | null;
  /** Why the change is unproven even if it has no survivor. */
  unproven: string | null;
};

export async function tryMutants(request: MutationRequest): Promise<MutationResult> {
  const { runner, subject, base, kind } = request;
  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const { files, moves } = await readChangedCode({ repo, base, commit: subject.commit, isTest });
  const movedLines = moves.reduce((sum, { to }) => sum + to.span[1] - to.span[0] + 1, 0);
  const result = { tried: 0, killed: 0, survivors: [], movedLines, notShown: null, unproven: null };
  const paths = files.flatMap(({ edit, changesCode }) => (changesCode ? edit.path : []));
  if (paths.length === 0) return result;
  if (kind === 'chore')
    return { ...result, unproven: `It is a chore, and changes program code: ${listed(paths, 5)}.` };
  return { ...result, notShown: 'no mutant was tried' };
}
