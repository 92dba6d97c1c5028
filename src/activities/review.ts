// The review of an item's latest work.

import type { Activities } from '../loop/jobs/activities.ts';
import type { Reviewed } from '../loop/schema/outcomes.ts';
import { reviewChange } from '../passes/review.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { passActivity } from './runtime/pass.ts';
import { readAttempts, readBackground, readReviewerTests, readSpec } from './runtime/read-inputs.ts';
import { storeFailure, storeText } from './runtime/store-results.ts';

export const review: Activities['review'] = passActivity('review', async (pass, input): Promise<Reviewed> => {
  const { repo } = pass;
  const { item } = input;
  const { work, note, unfounded } = item.latest;
  const handedIn = await readReviewerTests(repo, item);
  const earlierTests = handedIn.map(({ path, dropped }) =>
    dropped ? `${path} was dropped by the owner. Do not ask for that again.` : `${path} now passes.`,
  );
  const verdict = await reviewChange(pass, await readBackground(pass), {
    work,
    item: await readSpec(repo, item),
    summary: note ? (await getText(repo, note)).summary : '',
    attempts: await readAttempts(repo, item),
    unproven: item.history.refusedUnproven === true,
    mutants: item.latest.mutants ? await getText(repo, item.latest.mutants) : null,
    earlierTests: [...earlierTests, ...(unfounded ? [await getText(repo, unfounded)] : [])],
    droppedTests: handedIn.flatMap(({ text, dropped }) => (dropped ? text : [])),
    isMerge: item.origin.is === 'merge',
  });
  switch (verdict.is) {
    case 'silent':
      return { is: 'silent', failure: await storeFailure(pass, 'review', verdict.detail) };
    case 'approved':
      return {
        is: 'approved',
        mutants: verdict.mutants ? await putText(repo, verdict.mutants) : undefined,
        reasons: verdict.reasons.trim() ? await storeText(pass, verdict.reasons) : undefined,
      };
    case 'unfounded':
      return { is: 'unfounded', why: await storeText(pass, verdict.why) };
    case 'changes': {
      const failure = await storeFailure(pass, 'review', verdict.detail, verdict.signature);
      return { is: 'changes', failure, ...(verdict.test && { test: await putText(repo, verdict.test) }) };
    }
  }
});
