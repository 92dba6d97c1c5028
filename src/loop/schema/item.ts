// An item's state. items/lifecycle.ts shows how it changes.

import { z } from 'zod';
import { is, ObjectId, objectId, ref, Usage } from './fields.ts';
import { FailingTests } from './full-gates.ts';
import { ItemId, type ItemSpec, Kind, Permission, Size, type Violation } from './plan.ts';
import { Gates } from './settings.ts';
import type { Comment, Evidence, ItemTrial, Mutants, Note, Proof, ReviewerTest } from './texts.ts';

/** What the rules need to know of an item's text. */
const ItemSummary = z.object({
  id: ItemId,
  title: z.string(),
  kind: Kind,
  size: Size,
  after: z.array(z.string()),
  /** The first few of the files that it reads: a guess at those that it will touch. */
  touches: z.array(z.string()),
  permissions: z.array(Permission),
  gates: Gates,
  /** It has a check, a benchmark or a same-output command. */
  hasCommands: z.boolean().optional(),
  /** Null for most items that the engine added, and for a closed one unless it is done and has commands. */
  spec: ref<ItemSpec>().nullable(),
});
export type ItemSummary = z.infer<typeof ItemSummary>;

const sentBack = {
  /** The item that was sent back. Null if the comments are on the branch as a whole. */
  of: z.string().nullable(),
  comments: ref<Comment[]>(),
  /** The comments are not the owner's. */
  isWish: z.boolean().optional(),
};

export const FollowUp = z.object({ item: ItemSummary, ...sentBack });
export type FollowUp = z.infer<typeof FollowUp>;

const Origin = z.discriminatedUnion('is', [
  /** `hasParts`: it has sub-items in the owner's checklist. */
  is('plan', { hasParts: z.boolean().optional() }),
  is('part', { of: z.string() }),
  is('audit', {}),
  is('followUp', sentBack),
  /** Fixes gates that are red on the base. */
  is('mend', {}),
  /** Fixes a tip that is red on a fresh checkout, or in a `full` gate since the `culprit` landed, or `inCi`. */
  is('repair', {
    detail: ref<string>(),
    full: FailingTests.optional(),
    inCi: z.boolean().optional(),
    culprit: z.object({ commit: ObjectId, item: z.string().nullable() }).optional(),
  }),
  /** Brings in the owner's commits, from the loop's branch or the base branch, or those of a followed pull request. */
  is('merge', {
    commit: ObjectId,
    from: z.enum(['branch', 'base', 'remoteBranch', 'remoteBase']),
    onto: ObjectId,
  }),
]);
export type Origin = z.infer<typeof Origin>;

const Stage = z.discriminatedUnion('is', [
  is('open', {}),
  is('pass', { role: z.enum(['work', 'review', 'reflect', 'split']), pass: z.number() }),
  is('precheck', {}),
  is('queued', {}),
  is('parked', {}),
  /** `rewritten`: the owner has amended, squashed or rebased its commit. */
  is('done', { commit: ObjectId.nullable(), rewritten: z.boolean().optional() }),
  /** `removed`: it went when the owner rewrote history. */
  is('dropped', { removed: z.boolean().optional() }),
]);
export type Stage = z.infer<typeof Stage>;

export const Checks = z.object({
  setup: z.string().nullable(),
  gates: Gates,
  format: z.string().optional(),
  fullGates: Gates.optional(),
});

/** An item's whole change, as one commit on `base`. */
export const Work = z.object({
  base: ObjectId,
  commit: ObjectId,
  tree: z.string(),
  /** What in it needs the owner's permission. */
  violations: ref<Violation[]>().optional(),
  /** The gates that its own files imply, where the loop has none. */
  inferred: Checks.optional(),
  /** A precheck can save a review, has code to mutate, or has a reviewer's test to run. */
  needsPrecheck: z.boolean().optional(),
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
  /** The gates were green, and only a proof was missing. */
  unproven: z.boolean().optional(),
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

// An item's progress is split by lifetime, so that each part is reset as a whole. Absent fields mean zero, false or
// none, which keeps a plan of 2,000 items small.

/** The latest work, and what is known of it. The next work pass replaces all of this. */
const Latest = z
  .object({
    work: Work,
    note: ref<Note>(),
    /** The pass changed nothing, and asked for another. */
    idled: z.boolean(),
    prechecked: z.boolean(),
    mutants: ref<Mutants>(),
    reviewed: z.boolean(),
    /** Why the reviewer approved it. */
    reasons: ref<string>(),
    /** Why the test that the reviewer handed in was no objection. */
    unfounded: ref<string>(),
    /** It counts as reviewed only because the reviewer's objections were unfounded. */
    overruled: z.boolean(),
    /** It went back for no fault of its own, so what is known of it holds if the next pass leaves the change as it is. */
    conflicted: z.boolean(),
    /** In a search, the reviewer's objection to work that is gated only for its score. */
    objection: Failure,
    proof: ref<Proof>(),
    /** What `proof` says, kept here so that a status reads no proofs. */
    unproven: z.boolean(),
    /** Changes that the owner refused. The next pass starts with them undone. */
    rejected: ref<Evidence[]>(),
    /** A later pass that was interrupted. Its last checkpoint is newer than `work`. */
    interruptedPass: z.number(),
    /** The pass that made `work`, if the next one may continue its conversation. */
    conversation: z.number(),
    /** The attempt failed, so what its note gives as facts is not kept. */
    failed: z.boolean(),
    /** The ids of the facts that it found to be wrong. */
    wrongFacts: z.array(z.string()),
  })
  .partial();

/** What counts towards parking the item. It starts from zero whenever the owner answers, edits or retries. */
const Retries = z
  .object({
    failed: z.number(),
    /** Failures in a row that were the same as the one before. */
    repeats: z.number(),
    mores: z.number(),
    conflicts: z.number(),
    silentReviews: z.number(),
    /** Times in a row that one of its steps has thrown, on a sound machine. */
    errors: z.number(),
    searched: z.boolean(),
  })
  .partial();

/** What is kept until the item closes. */
const History = z
  .object({
    /** The last few, oldest first. */
    failures: z.array(Failure),
    escalated: z.boolean(),
    /** The tip when the item was split: its proof is measured from there. Null if it could not be split. */
    splitAt: ObjectId.nullable(),
    search: Search,
    /** An attempt has already been refused for having no proof. */
    refusedUnproven: z.boolean(),
    /** It has had its one pass for surviving mutants. */
    sentBack: z.boolean(),
    /** The work from before that pass, which goes on if the pass does harm. */
    fallback: z.object({ work: Work, note: ref<Note>().optional(), mutants: ref<Mutants>().optional() }),
    /** Failing tests that reviewers handed in. Each must pass and stay, unless the owner has `dropped` it. */
    reviewerTests: z.array(z.object({ test: ref<ReviewerTest>(), dropped: z.boolean().optional() })),
    /** The owner lets it land without a proof. */
    mayLandUnproven: z.boolean(),
    /** Changes that the owner approved, file by file. */
    approved: z.array(ref<Evidence[]>()),
    /** The owner's verdicts on single calls of a tool, by the call's hash. */
    calls: z.record(z.string(), z.boolean()),
  })
  .partial();

export const Item = ItemSummary.extend({
  origin: Origin,
  stage: Stage,
  /** Proposed in the present sign-off round, and so replaced if the plan is revised. */
  draft: z.boolean().optional(),
  urgent: z.boolean().optional(),
  /** The `spec` that it had when it closed. Only the doc set's history holds that text. */
  closedSpec: objectId<ItemSpec>().optional(),
  /** The tip when the owner last saw its commands, and what they showed there once they have been tried. */
  seen: z.object({ commit: ObjectId, trial: ref<ItemTrial>().optional() }).optional(),
  attempts: z.number(),
  /** Once it is done: its last few failed attempts, for the owner's review. */
  failedAttempts: z.array(Failure.pick({ cause: true, detail: true })).optional(),
  passes: z.number(),
  usage: Usage,
  latest: Latest,
  retries: Retries,
  history: History,
});
export type Item = z.infer<typeof Item>;

export const PlanChange = z.object({
  add: z.array(ItemSummary),
  edit: z.array(ItemSummary),
  /** By id, the text that each edit was made from. An edit of any other text would undo a later change. */
  editedFrom: z.record(z.string(), ObjectId.nullable()).optional(),
  drop: z.array(z.string()),
  retry: z.array(z.string()),
  first: z.array(z.string()),
});
export type PlanChange = z.infer<typeof PlanChange>;
