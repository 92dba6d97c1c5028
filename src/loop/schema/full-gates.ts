// The state of the gates that run in the background. phases/full-gates.ts shows how it changes.
import { z } from 'zod';
import { ObjectId, ref } from './fields.ts';

/** The failures that count, in one full gate. */
export const FailingTests = z.object({ gate: z.string(), tests: ref<string[]>() });
export type FailingTests = z.infer<typeof FailingTests>;

const FullFailure = FailingTests.extend({
  detail: ref<string>(),
  signature: z.string(),
  /** The gate fails as a whole on the base too, so no item is at fault, and one may yet make it pass. */
  onBase: z.boolean(),
});
export type FullFailure = z.infer<typeof FullFailure>;

/** `commands` is a fingerprint of set-up and the full gates. `fresh`: on a fresh checkout. */
const Run = z.object({ commit: ObjectId, commands: z.string(), fresh: z.boolean() });

export const FullRuns = z.object({
  running: Run.nullable(),
  /** The latest, oldest first. `red` is the gate that failed. */
  ended: z.array(
    Run.extend({
      gates: z.array(z.string()),
      red: z.string().nullable(),
      ms: z.number(),
      flakes: ref<string[]>().optional(),
    }),
  ),
  /** A failure that has no repair item yet. */
  failure: FullFailure.extend({ commit: ObjectId }).nullable(),
  /** The repair items since the last green run. */
  repairs: z.array(z.object({ item: z.string(), signature: z.string() })),
});
export type FullRuns = z.infer<typeof FullRuns>;
