import type { Activities } from '../loop/jobs/activities.ts';
import { verifyDelivery } from '../verify/gates/judgement.ts';
import { activity, openRunContext } from './runtime/activity.ts';
import { gateCapacity } from './runtime/capacity.ts';
import { readKnownReds } from './runtime/read-inputs.ts';
import { storeText } from './runtime/store-results.ts';

export const deliver: Activities['deliver'] = activity(async (input) => {
  const context = await openRunContext(input);
  using _slot = await gateCapacity.claim(input.loop, input.gatesAtOnce, context.signal);
  const result = await verifyDelivery(context, {
    ...input,
    knownReds: await readKnownReds(context.repo, input),
  });
  return result.is === 'green' ? result : { is: 'red', detail: await storeText(context, result.detail) };
});
