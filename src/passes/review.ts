// The review. The reviewer works in a throwaway workspace, and the engine itself runs any test that it hands in.
import type { Attempt, Background } from '../agents/brief/brief.ts';
import { type ReviewReport, reviewRole } from '../agents/roles/review.ts';
import type { Work } from '../loop/schema/loop.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import type { Mutants, ReviewerTest } from '../loop/schema/texts.ts';
import { survivorText } from '../loop/state/mutants.ts';
import { MOST_PATCH_BYTES } from '../repo/diff.ts';
import { redactor } from '../sandbox/output/secrets.ts';
import { paragraphs } from '../text.ts';
import { withCurrentCopy } from '../verify/canary/records.ts';
import { GateRunner } from '../verify/gates/runner.ts';
import { patchWithoutMoves } from '../verify/mutation/moves.ts';
import { testFileMatcher } from '../verify/project/test-files.ts';
import { sharedLiterals } from '../verify/review/literals.ts';
import { subjectForTests, tryReviewerTest } from '../verify/review/reviewer-tests.ts';
import { sanitize } from '../verify/workbench/sanitize.ts';
import { type PassContext, runReadOnly, whyNoReport } from './conversation.ts';

type Change = {
  work: Work | undefined;
  item: ItemSpec;
  summary: string;
  attempts: Attempt[];
  unproven: boolean;
  mutants: Mutants | null;
  /** What became of the tests that reviewers handed in before. */
  earlierTests: string[];
  /** The texts of those that the owner dropped. */
  droppedTests: string[];
  isMerge: boolean;
};

type ReviewOutcome =
  | { is: 'silent'; detail: string }
  | { is: 'approved'; mutants: Mutants | null; reasons: string }
  /** Its objection rests on a test that does not fail. */
  | { is: 'unfounded'; why: string }
  /** `test` fails on the change. */
  | { is: 'changes'; detail: string; signature?: string; test?: ReviewerTest };

export async function reviewChange(
  pass: PassContext,
  background: Background,
  change: Change,
): Promise<ReviewOutcome> {
  const { repo, settings } = pass;
  const { work, mutants } = change;
  const roleSpec = reviewRole(background, {
    ...change,
    patch: work ? await patchWithoutMoves(repo, work, MOST_PATCH_BYTES) : '',
    survivors: mutants?.survivors.map(survivorText) ?? [],
    sharedLiterals: work ? await sharedLiterals(repo, work, testFileMatcher(settings.tests)) : [],
  });
  const ending = await runReadOnly(pass, roleSpec, work);
  if (ending.is !== 'reported') return { is: 'silent', detail: `The review failed. ${whyNoReport(ending)}` };

  const { approve, reasons, test, harmless = [] } = ending.report;
  const asked = `The reviewer asked for changes:\n${reasons}`;
  const trial = test && (await runTest(pass, change, test));
  if (trial?.is === 'fails') {
    const detail = paragraphs(asked, `Its test ${trial.test.path} fails:`, trial.output);
    return { is: 'changes', detail, signature: asked + trial.test.text, test: trial.test };
  }
  if (approve) return { is: 'approved', mutants: mutants && excused(pass, mutants, harmless), reasons };
  if (trial?.is === 'unfounded') {
    const why = `${test?.path}, from the last review of this same change, is no objection. It ${trial.why}`;
    return { is: 'unfounded', why };
  }
  const unrun =
    test && `It suggests this test, which the engine did not run, for ${test.path}:\n${test.text}`;
  return { is: 'changes', detail: paragraphs(asked, unrun) };
}

async function runTest(pass: PassContext, change: Change, given: NonNullable<ReviewReport['test']>) {
  const { work, item } = change;
  const { loop, checks } = pass.input;
  if (!work || change.isMerge) return undefined;
  const test = { path: given.path, text: redactor(pass.environment)(given.text) };
  if (change.droppedTests.includes(test.text))
    return { is: 'unfounded', why: 'is one that the owner dropped.' } as const;
  await using runner = new GateRunner(pass, 'gate');
  const tryOn = (commit: string) =>
    tryReviewerTest(runner, subjectForTests(commit, withCurrentCopy(loop, work.inferred ?? checks)), test);
  const trial = await tryOn(work.commit);
  // An item that must keep the code's behaviour cannot mend a bug that was there before.
  const keepsBehaviour = item.kind !== 'change' && item.kind !== 'chore';
  const isOldBug = trial.is === 'fails' && keepsBehaviour && (await tryOn(work.base)).is === 'fails';
  return isOldBug ? ({ is: 'unfounded', why: 'fails without this change too.' } as const) : trial;
}

/** Only a mutant with a reason is excused. */
function excused(
  pass: PassContext,
  mutants: Mutants,
  harmless: NonNullable<ReviewReport['harmless']>,
): Mutants {
  const reasons = new Map(harmless.map(({ mutant, reason }) => [mutant, sanitize(pass, reason, 500)]));
  const survivors = mutants.survivors.map((one, index) => ({
    ...one,
    excuse: reasons.get(index + 1) || undefined,
  }));
  return { ...mutants, survivors };
}
