import { auditRole } from '../agents/roles/plan-changes.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import type { Audited } from '../loop/schema/outcomes.ts';
import { changedFiles } from '../repo/diff.ts';
import { putText, storeItems } from '../repo/records/texts.ts';
import { passActivity, runReadOnly, whyNoReport } from './runtime/pass.ts';
import { readBackground, readPlan } from './runtime/read-inputs.ts';
import { sanitize } from './runtime/store-results.ts';

export const audit: Activities['audit'] = passActivity('audit', async (pass, input): Promise<Audited> => {
  const { repo } = pass;
  const changed = (await changedFiles(repo, input.base, input.tip)).map(
    ({ path, status }) => `${path} (${status})`,
  );
  const part = auditRole(await readBackground(pass), await readPlan(repo, input.items), changed);
  const ending = await runReadOnly(pass, part);
  if (ending.is !== 'reported') {
    const gaps = await putText(repo, [`The branch was not audited against the goal. ${whyNoReport(ending)}`]);
    return { is: 'audited', items: [], gaps };
  }
  const found = ending.report.map((spec, index) => ({
    ...spec,
    id: input.freeIds[index] ?? '',
    after: [],
  }));
  const gaps = found.map(({ title, details }) =>
    sanitize(pass, [title, details].filter(Boolean).join(': '), 1000),
  );
  return {
    is: 'audited',
    items: await storeItems(repo, found),
    gaps: gaps.length > 0 ? await putText(repo, gaps) : null,
  };
});
