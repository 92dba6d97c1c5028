import { auditRole } from '../agents/roles/audit.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Audited } from '../loop/schema/outcomes.ts';
import { changedFiles } from '../repo/diff.ts';
import { putText, storeItems } from '../repo/records/texts.ts';
import { consult, passActivity, whyNot } from './shared/pass.ts';
import { readBackground, readPlan } from './shared/reading.ts';
import { cleaned } from './shared/storing.ts';

export const audit: Activities['audit'] = passActivity('audit', async (pass, order): Promise<Audited> => {
  const { repo } = pass;
  const changed = (await changedFiles(repo, order.base, order.tip)).map(
    ({ path, status }) => `${path} (${status})`,
  );
  const part = auditRole(await readBackground(pass), await readPlan(repo, order.items), changed);
  const ending = await consult(pass, part);
  if (ending.is !== 'reported') {
    const gaps = await putText(repo, [`The branch was not audited against the goal. ${whyNot(ending)}`]);
    return { is: 'audited', items: [], gaps };
  }
  const found = ending.report.map((spec, index) => ({
    ...spec,
    id: order.freeIds[index] ?? '',
    after: [],
  }));
  const gaps = found.map(({ title, details }) =>
    cleaned(pass, [title, details].filter(Boolean).join(': '), 1000),
  );
  return {
    is: 'audited',
    items: await storeItems(repo, found),
    gaps: gaps.length > 0 ? await putText(repo, gaps) : null,
  };
});
