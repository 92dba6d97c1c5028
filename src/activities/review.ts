// The review. The reviewer works in a throwaway workspace, and the engine itself runs any test that it hands in.
import { type Review, reviewRole } from '../agents/roles/review.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { ItemInput } from '../loop/jobs/inputs.ts';
import type { Reviewed } from '../loop/schema/outcomes.ts';
import type { Mutants } from '../loop/schema/texts.ts';
import { survivorText } from '../loop/state/mutants.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { redactor } from '../sandbox/output/secrets.ts';
import { paragraphs } from '../text.ts';
import { withCurrentCopy } from '../verify/canary/records.ts';
import { GateRunner } from '../verify/gates/runner.ts';
import { testFileMatcher } from '../verify/project/test-files.ts';
import { sharedLiterals } from '../verify/review/literals.ts';
import { subjectForTests, tryReviewerTest } from '../verify/review/reviewer-tests.ts';
import { type Pass, passActivity, runReadOnly, whyNoReport } from './runtime/pass.ts';
import {
  readAttempts,
  readBackground,
  readPatch,
  readReviewerTests,
  readSpec,
} from './runtime/read-inputs.ts';
import { sanitize, storeFailure, storeText } from './runtime/store-results.ts';

export const review: Activities['review'] = passActivity('review', async (pass, input): Promise<Reviewed> => {
  const { repo, settings } = pass;
  const { item } = input;
  const { work, note, unfounded } = item.latest;
  const mutants = item.latest.mutants ? await getText(repo, item.latest.mutants) : null;
  const earlierTests = (await readReviewerTests(repo, item)).map(({ path, dropped }) =>
    dropped ? `${path} was dropped by the owner. Do not ask for that again.` : `${path} now passes.`,
  );
  const part = reviewRole(await readBackground(pass), {
    item: await readSpec(repo, item),
    summary: note ? (await getText(repo, note)).summary : '',
    patch: await readPatch(repo, item),
    attempts: await readAttempts(repo, item),
    unproven: item.history.refusedUnproven === true,
    survivors: mutants?.survivors.map(survivorText) ?? [],
    sharedLiterals: work ? await sharedLiterals(repo, work, testFileMatcher(settings.tests)) : [],
    earlierTests: [...earlierTests, ...(unfounded ? [await getText(repo, unfounded)] : [])],
  });
  const ending = await runReadOnly(pass, part, work);
  if (ending.is !== 'reported') {
    const detail = `The review failed. ${whyNoReport(ending)}`;
    return { is: 'silent', failure: await storeFailure(pass, 'review', detail) };
  }

  const { approve, reasons, test, harmless = [] } = ending.report;
  const asked = `The reviewer asked for changes:\n${reasons}`;
  const trial = test && (await runTest(pass, input, test));
  if (trial?.is === 'fails') {
    const detail = paragraphs(asked, `Its test ${trial.test.path} fails:`, trial.output);
    const failure = await storeFailure(pass, 'review', detail, asked + trial.test.text);
    return { is: 'changes', failure, test: await putText(repo, trial.test) };
  }
  if (approve)
    return {
      is: 'approved',
      mutants: mutants ? await putText(repo, excused(pass, mutants, harmless)) : undefined,
    };
  if (trial?.is === 'unfounded') {
    const why = `${test?.path}, from the last review of this same change, is no objection. It ${trial.why}`;
    return { is: 'unfounded', why: await storeText(pass, why) };
  }
  const unrun =
    test && `It suggests this test, which the engine did not run, for ${test.path}:\n${test.text}`;
  return { is: 'changes', failure: await storeFailure(pass, 'review', paragraphs(asked, unrun)) };
});

async function runTest(pass: Pass, { item, checks, loop }: ItemInput, given: NonNullable<Review['test']>) {
  const { work } = item.latest;
  if (!work || item.origin.is === 'merge') return undefined;
  const test = { path: given.path, text: redactor(pass.environment)(given.text) };
  const earlier = await readReviewerTests(pass.repo, item);
  if (earlier.some(({ dropped, text }) => dropped && text === test.text))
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
function excused(pass: Pass, mutants: Mutants, harmless: NonNullable<Review['harmless']>): Mutants {
  const reasons = new Map(harmless.map(({ mutant, reason }) => [mutant, sanitize(pass, reason, 500)]));
  const survivors = mutants.survivors.map((one, index) => ({
    ...one,
    excuse: reasons.get(index + 1) || undefined,
  }));
  return { ...mutants, survivors };
}
