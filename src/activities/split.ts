import { splitRole } from '../agents/roles/failed-item.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Split } from '../loop/schema/outcomes.ts';
import { storeItems } from '../repo/records/texts.ts';
import { passActivity, runReadOnly } from './runtime/pass.ts';
import { readBackground, readFailed } from './runtime/read-inputs.ts';

export const split: Activities['split'] = passActivity('split', async (pass, input): Promise<Split> => {
  const part = splitRole(await readBackground(pass), await readFailed(pass.repo, input.item));
  const ending = await runReadOnly(pass, part);
  if (ending.is !== 'reported') return { is: 'silent' };

  const idOf = (index: number) => `${input.item.id.slice(0, 60).replace(/[._-]$/, '')}.${index + 1}`;
  const parts = ending.report.map((spec, index) => ({
    ...spec,
    id: idOf(index),
    after: index === 0 ? [] : [idOf(index - 1)],
  }));
  return { is: 'split', parts: await storeItems(pass.repo, parts) };
});
