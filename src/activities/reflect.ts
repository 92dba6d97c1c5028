import { reflectRole } from '../agents/roles/failed-item.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Reflected } from '../loop/schema/outcomes.ts';
import { putText } from '../repo/records/texts.ts';
import { consult, passActivity } from './shared/pass.ts';
import { readBackground, readFailed } from './shared/reading.ts';
import { cleaned } from './shared/storing.ts';

export const reflect: Activities['reflect'] = passActivity(
  'reflect',
  async (pass, order): Promise<Reflected> => {
    const part = reflectRole(await readBackground(pass), await readFailed(pass.repo, order.item));
    const ending = await consult(pass, part);
    const said = ending.is === 'reported' ? '' : cleaned(pass, ending.said, 1200);
    return said ? { is: 'reflected', reflection: await putText(pass.repo, said) } : { is: 'silent' };
  },
);
