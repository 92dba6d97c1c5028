// A question for the owner, and its verdict.
import { z } from 'zod';
import { is, ObjectId, ref, Time } from './fields.ts';
import { Failure, PlanChange } from './item.ts';
import { Permission } from './plan.ts';
import { Gates, Grants } from './settings.ts';
import type { Evidence, Note, Proof } from './texts.ts';

/** The owner supplied the question, as in a backlog, so revising the plan does not remove it. */
const fromOwner = z.boolean().optional();

const Topic = z.discriminatedUnion('is', [
  // The sign-off round
  is('decision', { text: ref<string>(), items: z.array(z.string()), fromOwner }),
  is('signoff', { permission: Permission, why: ref<string>(), fromOwner }),
  is('migration', { item: z.string(), gates: Gates }),
  /** `isFull`: it is a full gate, which first runs after the round. */
  is('knownReds', { gate: z.string(), tests: ref<string[]>(), isFull: z.boolean().optional() }),
  is('slowGate', { gate: z.string(), ms: z.number(), narrows: z.boolean() }),
  is('redGate', { gate: z.string(), output: ref<string>() }),
  is('start', { plan: z.string() }),
  // A parked item
  is('asked', { text: ref<string>(), grant: Grants.optional(), call: z.string().optional() }),
  is('permission', { evidence: ref<Evidence[]>(), wanted: z.array(Permission) }),
  is('unproven', { proof: ref<Proof>() }),
  is('stuck', {
    why: z.string(),
    failures: z.array(Failure),
    note: ref<Note>().optional(),
    /** A way out that no option offers. */
    advice: z.string().optional(),
  }),
  is('orphan', { dropped: z.string() }),
  // The loop as a whole
  is('gateOff', { gate: z.string() }),
  is('redTip', { commit: ObjectId, detail: ref<string>().optional() }),
  is('steer', { words: ref<string>(), change: PlanChange, summary: ref<string>().nullable() }),
]);
export type Topic = z.infer<typeof Topic>;

const Verdict = z.object({
  /** Exactly as given. Null where only an option was picked. */
  words: ref<string>().nullable(),
  choice: z.string().nullable(),
  always: z.boolean(),
  byDefault: z.boolean(),
  /** The globs to which the owner narrowed the permission. */
  only: z.array(z.string()).optional(),
  /** The question whose answer, given with `always`, answered this one too. */
  follows: z.string().optional(),
  /** Only from format 1: the sign-off was asked again with a narrower boundary, so this verdict permits nothing. */
  narrowed: z.boolean().optional(),
  at: Time,
});
export type Verdict = z.infer<typeof Verdict>;

export const Question = z.object({
  id: z.string(),
  item: z.string().nullable(),
  topic: Topic,
  options: z.array(z.string()),
  recommended: z.string().nullable(),
  verdict: Verdict.nullable(),
  /** Words that left the question open, oldest first. */
  remarks: z.array(z.object({ words: ref<string>(), at: Time })).optional(),
});
export type Question = z.infer<typeof Question>;
