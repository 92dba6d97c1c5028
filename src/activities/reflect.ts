import { reflectRole } from '../agents/roles/failed-item.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Reflected } from '../loop/schema/outcomes.ts';
import { putText } from '../repo/records/texts.ts';
import { passActivity, runReadOnly } from './runtime/pass.ts';
import { readBackground, readFailed } from './runtime/read-inputs.ts';
import { sanitize } from './runtime/store-results.ts';

export const reflect: Activities['reflect'] = passActivity(
  'reflect',
  async (pass, input): Promise<Reflected> => {
    const part = reflectRole(await readBackground(pass), await readFailed(pass.repo, input.item));
    const ending = await runReadOnly(pass, part);
    const said = ending.is === 'reported' ? '' : sanitize(pass, ending.said, 1200);
    return said ? { is: 'reflected', reflection: await putText(pass.repo, said) } : { is: 'silent' };
  },
);
