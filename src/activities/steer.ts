import { steerRole } from '../agents/roles/plan-changes.ts';
import { NO_CHANGE } from '../loop/items/plan-changes.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Steered } from '../loop/schema/outcomes.ts';
import { getText, storeItems } from '../repo/records/texts.ts';
import { passActivity, runReadOnly, whyNoReport } from './runtime/pass.ts';
import { readBackground, readPlan } from './runtime/read-inputs.ts';
import { storeText } from './runtime/store-results.ts';

export const steer: Activities['steer'] = passActivity('steer', async (pass, input): Promise<Steered> => {
  const items = await readPlan(pass.repo, input.items);
  const part = steerRole(await readBackground(pass), {
    words: await getText(pass.repo, input.words),
    graph: input.graph,
    items,
  });
  const ending = await runReadOnly(pass, part);
  if (ending.is !== 'reported') {
    const summary = await storeText(pass, `The model proposed no change of plan. ${whyNoReport(ending)}`);
    return { is: 'proposed', change: NO_CHANGE, summary };
  }
  const { summary, add, edit, drop, first } = ending.report;
  // An edit keeps the item's permissions and gates, which a model cannot state. It also keeps a check that the model
  // left out, since the owner would not see that it was lost.
  const edited = edit.map((spec) => {
    const old = items.find((item) => item.spec.id === spec.id)?.spec;
    return { ...old, ...spec, check: spec.check ?? old?.check };
  });
  const stored = { add: await storeItems(pass.repo, add), edit: await storeItems(pass.repo, edited) };
  return {
    is: 'proposed',
    change: { ...NO_CHANGE, ...stored, drop, first },
    summary: await storeText(pass, summary),
  };
});
