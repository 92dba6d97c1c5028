// The reasons for which a loop waits. Several can hold at once, and each ends on its own. None is an item's fault.
import { z } from 'zod';
import { is, ref, Time } from './fields.ts';

/** Keys of the jobs that were running when the wait began, and may finish. */
const spared = z.array(z.string());

export const Wait = z.discriminatedUnion('is', [
  is('paused', {}),
  is('offHours', {}),
  /** Until a record of this revision has checked the loop's branch for the owner's commits. */
  is('branchCheck', { revision: z.number() }),
  /** No pass can run, though gates and landings go on. With no `until`, it waits for the owner to resume. */
  is('model', {
    cause: z.enum(['limit', 'outage', 'budget', 'owner', 'launchFails', 'noPlan']),
    detail: ref<string>().nullable(),
    until: Time.nullable(),
    spared,
  }),
  // These two hold their errors inline and cut short, since the error may be that nothing can be stored.
  /** An activity kept throwing, as it does on a full disk. With no `until`, it waits for the owner to resume. */
  is('stepFailed', { step: z.string(), error: z.string(), until: Time.nullable(), spared }),
  /** A rule threw, which is a bug in Handoff. */
  is('ruleFailed', { error: z.string() }),
]);
export type Wait = z.infer<typeof Wait>;
