import type { Activities } from '../loop/jobs/activities.ts';
import { verifyDelivery } from '../verify/gates/judgement.ts';
import { activity, openSite } from './runtime/activity.ts';
import { gateCapacity } from './runtime/capacity.ts';
import { readKnownReds } from './runtime/read-inputs.ts';
import { storeText } from './runtime/store-results.ts';

export const deliver: Activities['deliver'] = activity(async (input) => {
  const site = await openSite(input);
  using _place = await gateCapacity.claim(input.loop, input.gatesAtOnce, site.signal);
  const result = await verifyDelivery(site, { ...input, knownReds: await readKnownReds(site.repo, input) });
  return result.is === 'green' ? result : { is: 'red', detail: await storeText(site, result.detail) };
});
