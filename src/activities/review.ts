import { reviewRole } from '../agents/roles/review.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Reviewed } from '../loop/schema/outcomes.ts';
import { getText } from '../repo/records/texts.ts';
import { passActivity, runReadOnly, whyNoReport } from './runtime/pass.ts';
import { readBackground, readPatch, readSpec } from './runtime/read-inputs.ts';
import { storeFailure } from './runtime/store-results.ts';

export const review: Activities['review'] = passActivity('review', async (pass, input): Promise<Reviewed> => {
  const { work, note } = input.item.latest;
  const part = reviewRole(await readBackground(pass), {
    item: await readSpec(pass.repo, input.item),
    summary: note ? (await getText(pass.repo, note)).summary : '',
    patch: await readPatch(pass.repo, input.item),
    unproven: input.item.history.refusedUnproven === true,
  });
  const ending = await runReadOnly(pass, part, work);
  if (ending.is !== 'reported') {
    return {
      is: 'silent',
      failure: await storeFailure(pass, 'review', `The review failed. ${whyNoReport(ending)}`),
    };
  }
  if (ending.report.approve) return { is: 'approved' };
  const detail = `The reviewer asked for changes:\n${ending.report.reasons}`;
  return { is: 'changes', failure: await storeFailure(pass, 'review', detail) };
});
