// A loop's phase. Each carries the state that exists only in that phase.
import { z } from 'zod';
import { is, ObjectId, ref } from './fields.ts';
import { Checks } from './item.ts';
import type { ItemSpec } from './plan.ts';
import type { Charter, Note } from './texts.ts';

/** The tip with the owner's newer commits merged in. If it is not `clean`, it holds conflict markers. */
export const MergedTip = z.object({ commit: ObjectId, clean: z.boolean() });
export type MergedTip = z.infer<typeof MergedTip>;

const Extension = z.object({
  words: ref<string>(),
  mergedTip: MergedTip.nullable(),
  /** What to go back to if the owner rejects the extension. */
  before: z.object({
    phase: z.enum(['running', 'delivered', 'accepted', 'stopped']),
    paused: z.boolean(),
    charter: ref<Charter>(),
    discovered: z.boolean(),
    proposed: Checks,
    gaps: ref<string[]>().nullable(),
    itemCount: z.number(),
    /** The number of the last sign-off question. */
    asked: z.number(),
  }),
});

/** An answer that calls for another plan. `isLate`: it came while a revision was under way. */
const RevisionRequest = z.object({
  question: z.string(),
  words: ref<string>().nullable(),
  choice: z.string().nullable(),
  isLate: z.boolean(),
});
export type RevisionRequest = z.infer<typeof RevisionRequest>;

const Revision = z.object({
  requests: z.array(RevisionRequest),
  /** The plan that the owner sent back, with which the new one is compared. */
  before: z.object({ items: z.array(ref<ItemSpec>()), charter: ref<Charter>(), checks: Checks }),
  isDone: z.boolean(),
});
export type Revision = z.infer<typeof Revision>;

/** A sign-off round, from discovery until the loop is armed. */
const Round = z.object({
  takeDefaults: z.boolean(),
  /** Null in the loop's first round. */
  extension: Extension.nullable(),
  /** The owner's items as they were read, which every plan of this round must contain. */
  backlog: ref<ItemSpec[]>().nullable(),
  /** A verdict calls for the plan to be revised. */
  revise: z.boolean(),
  /** The answers that the next revision is to follow. */
  requests: z.array(RevisionRequest).optional(),
  /** The latest revision. */
  revision: Revision.optional(),
  /** Discovery has had its one chance to fix a set-up that failed. */
  setupRetried: z.boolean(),
  /** The gates that are red on the base, each with the item that will make it pass, if there is one. */
  red: z.array(z.object({ gate: z.string(), builtBy: z.string().nullable() })),
});
export type Round = z.infer<typeof Round>;

const Discovering = is('discovering', {
  round: Round,
  task: z.discriminatedUnion('is', [
    is('discovery', { pass: z.number(), tries: z.number(), note: ref<Note>().nullable() }),
    is('trial', { pass: z.number() }),
  ]),
});
const Signoff = is('signoff', { round: Round });

export const Phase = z.discriminatedUnion('is', [
  Discovering,
  Signoff,
  is('running', {
    /** Set only once every item is closed. */
    task: z
      .discriminatedUnion('is', [is('audit', { pass: z.number() }), is('delivery', { commit: ObjectId })])
      .nullable(),
  }),
  is('delivered', {}),
  is('accepted', {}),
  /** `during` is set if it was stopped before it was armed. */
  is('stopped', { during: z.discriminatedUnion('is', [Discovering, Signoff]).nullable() }),
]);
export type Phase = z.infer<typeof Phase>;
