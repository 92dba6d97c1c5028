// An item, and what its passes have left.
import { z } from 'zod';
import { is, ObjectId, ref, Usage } from './fields.ts';
import { ItemId, type ItemSpec, Kind, Permission, Size, type Violation } from './plan.ts';
import { Gates } from './settings.ts';
import type { Evidence, Note, Proof } from './texts.ts';

/** What the rules need to know of an item's text. */
const ItemSummary = z.object({
  id: ItemId,
  title: z.string(),
  kind: Kind,
  size: Size,
  after: z.array(z.string()),
  /** The first few of the files that it reads: a guess at those that it will touch. */
  touches: z.array(z.string()),
  leave: z.array(Permission),
  gates: Gates,
  /** Null for an item of the engine's own, and for a closed one. */
  spec: ref<ItemSpec>().nullable(),
});
export type ItemSummary = z.infer<typeof ItemSummary>;

const Origin = z.discriminatedUnion('is', [
  /** `hasParts`: in the owner's checklist, other items stand under it. */
  is('plan', { hasParts: z.boolean().optional() }),
  is('part', { of: z.string() }),
  is('audit', {}),
  /** Mends gates that are red on the base. */
  is('mend', {}),
  /** Mends a tip that is red on a fresh checkout. */
  is('repair', { detail: ref<string>() }),
  /** Brings in the owner's commits, from the loop's branch or from the base branch. */
  is('merge', { commit: ObjectId, from: z.enum(['branch', 'base']), onto: ObjectId }),
]);
export type Origin = z.infer<typeof Origin>;

export const Checks = z.object({ setup: z.string().nullable(), gates: Gates });

/** An item's whole change, as one commit on `base`. */
const Work = z.object({
  base: ObjectId,
  commit: ObjectId,
  tree: z.string(),
  /** What in it can land only with the owner's leave. */
  needs: ref<Violation[]>().optional(),
  /** The gates that its own files imply, where the loop has none. */
  inferred: Checks.optional(),
});
export type Work = z.infer<typeof Work>;

export const Failure = z.object({
  cause: z.enum(['agent', 'refused', 'review', 'gate', 'conflict']),
  detail: ref<string>(),
  /** Equal for the same failure. */
  signature: z.string(),
  tree: z.string().optional(),
  reflection: ref<string>().optional(),
  /** How much of the gates it passed, from 0 to 1, if they were run. */
  passing: z.number().optional(),
});
export type Failure = z.infer<typeof Failure>;

const Search = z.object({
  nodes: z.array(
    z.object({
      parent: z.number().nullable(),
      score: z.number(),
      visits: z.number(),
      total: z.number(),
      work: Work.optional(),
      note: ref<Note>().optional(),
      failure: Failure.optional(),
    }),
  ),
  /** The node from which attempts now start. */
  expanding: z.number(),
});
export type Search = z.infer<typeof Search>;

/** What one pass of an item leaves for the next. Absent means none, which keeps 2,000 items small. */
const Trail = z
  .object({
    work: Work,
    note: ref<Note>(),
    failures: z.array(Failure),
    /** Failed attempts since the owner last spoke of the item. */
    strikes: z.number(),
    /** Failures in a row that were the same as the one before. */
    repeats: z.number(),
    mores: z.number(),
    /** The last pass said "more" and changed nothing. */
    idled: z.boolean(),
    redos: z.number(),
    /** A pass that was stopped because the item changed. Its last checkpoint is the work so far. */
    cutShort: z.number(),
    escalated: z.boolean(),
    /** The tip when the item was split: its proof is measured from there. Null if it could not be split. */
    splitAt: ObjectId.nullable(),
    /** Null once it is spent. */
    search: Search.nullable(),
    /** In a search, what the reviewer has against work that is gated only for its score. */
    objection: Failure,
    reviewed: z.boolean(),
    silentReviews: z.number(),
    proof: ref<Proof>(),
    unproven: z.enum(['refused', 'allowed']),
    approved: z.array(ref<Evidence[]>()),
    rejected: ref<Evidence[]>(),
    /** The owner's verdicts on single calls of a tool, by the call's hash. */
    calls: z.record(z.string(), z.boolean()),
  })
  .partial();
export type Trail = z.infer<typeof Trail>;

const Stage = z.discriminatedUnion('is', [
  is('open', {}),
  is('pass', { role: z.enum(['work', 'review', 'reflect', 'split']), pass: z.number() }),
  is('queued', {}),
  is('parked', {}),
  is('done', { commit: ObjectId.nullable() }),
  is('dropped', {}),
]);
export type Stage = z.infer<typeof Stage>;

export const Item = ItemSummary.extend({
  origin: Origin,
  stage: Stage,
  /** Proposed in the present sign-off round, and so replaced if the plan is revised. */
  draft: z.boolean().optional(),
  urgent: z.boolean().optional(),
  attempts: z.number(),
  passes: z.number(),
  usage: Usage,
  trail: Trail,
});
export type Item = z.infer<typeof Item>;

export const PlanChange = z.object({
  add: z.array(ItemSummary),
  edit: z.array(ItemSummary),
  drop: z.array(z.string()),
  retry: z.array(z.string()),
  first: z.array(z.string()),
});
export type PlanChange = z.infer<typeof PlanChange>;
