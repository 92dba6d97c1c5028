import type { Activities } from '../loop/jobs/activities.ts';
import { moveTip } from '../repo/landing.ts';
import { openRepository } from '../repo/repository.ts';
import { activity } from './runtime/activity.ts';

export const land: Activities['land'] = activity(async ({ loop, from, to }) => {
  await moveTip(await openRepository(loop), from, to);
  return { tip: to };
});
