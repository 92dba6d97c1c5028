import type { Activities } from '../loop/jobs/activities.ts';
import { openStorage } from '../storage/open.ts';
import { activity } from './runtime/activity.ts';

export const land: Activities['land'] = activity(async ({ loop, from, to }) => {
  await (await openStorage(loop)).moveTip(from, to);
  return { tip: to };
});
