// The whole state of a loop. The rules import only its types, which keeps zod out of the workflow bundle.

import { z } from 'zod';
import { FORMAT } from '../../format.ts';
import { is, ObjectId, objectId, ref, Time, Usage } from './fields.ts';
import { FullRuns } from './full-gates.ts';
import { Checks, Failure, Item, Work } from './item.ts';
import { Phase } from './phase.ts';
import { Permission } from './plan.ts';
import { PullRequest } from './pull-request.ts';
import { Question } from './question.ts';
import { Gates, Grants, type Settings } from './settings.ts';
import type { AuditedClause, Charter, IssueSource, Trial } from './texts.ts';
import { Wait } from './wait.ts';

export type * from './full-gates.ts';
export type * from './item.ts';
export type * from './phase.ts';
export type * from './pull-request.ts';
export type * from './question.ts';
export type * from './wait.ts';

export const Budget = z.object({ usd: z.number(), tokens: z.number(), passes: z.number(), time: z.number() });
export type Budget = z.infer<typeof Budget>;

/** What the rules need to know of the owner's settings. */
export const LoopConfig = z.object({
  parallel: z.number(),
  attempts: z.number(),
  review: z.boolean(),
  /** False for a `command` agent, which is not asked to reflect, split or steer, and reports no usage. */
  conversational: z.boolean(),
  hasStrongerModel: z.boolean(),
  search: z.object({ width: z.number(), attempts: z.number() }).optional(),
  confined: z.boolean(),
  budget: Budget.partial(),
  timeouts: z
    .object({
      pass: z.number(),
      idle: z.number(),
      gate: z.number(),
      fullGate: z.number(),
      worker: z.number(),
    })
    .partial(),
  /** If a pool of workers runs the loop: their git remote, as in github.com/acme/app. */
  remote: z.string().optional(),
  setup: z.string().nullable(),
  format: z.union([z.string(), z.literal(false)]).optional(),
  gates: Gates,
  fullGates: Gates.optional(),
  affected: z.array(z.string()).optional(),
  /** The settings have no `gates` key, not even an empty one. */
  gatesUnset: z.boolean().optional(),
  notify: z.object({ gather: z.number(), remind: z.number().nullable() }).nullable(),
});
export type LoopConfig = z.infer<typeof LoopConfig>;

const QueueStep = z.discriminatedUnion('is', [
  /** The candidate ahead is not built yet. */
  is('waiting', {}),
  is('building', {}),
  is('verifying', { commit: ObjectId }),
  is('green', { commit: ObjectId }),
  is('landing', { commit: ObjectId }),
  /** It conflicts or fails with the changes ahead of it, which may yet fail to land. */
  is('conflicting', { failure: Failure }),
]);
export type QueueStep = z.infer<typeof QueueStep>;

const QueueEntry = z.object({ item: z.string(), work: Work, parent: ObjectId.nullable(), step: QueueStep });
export type QueueEntry = z.infer<typeof QueueEntry>;

const PassRecord = z.object({
  pass: z.number(),
  role: z.string(),
  item: z.string().nullable(),
  outcome: z.string(),
  /** Why its work was sent back, which may be long after it ended. */
  failure: Failure.shape.cause.optional(),
  startedAt: Time,
  ms: z.number(),
  contextTokens: z.number(),
  usd: Usage.shape.usd,
  knownUsd: Usage.shape.knownUsd,
});
export type PassRecord = z.infer<typeof PassRecord>;

/** Something that the owner asked for, and whose result a command is waiting for. */
const OwnerRequest = z.object({
  id: z.string(),
  task: z.discriminatedUnion('is', [
    is('ask', { pass: z.number(), words: ref<string>() }),
    is('acceptance', { commit: ObjectId }),
    is('fullGates', { commit: ObjectId }),
  ]),
  end: z
    .discriminatedUnion('is', [
      is('replied', { text: ref<string>() }),
      is('green', {}),
      is('red', { text: ref<string>() }),
      is('failed', { text: ref<string>() }),
      is('aborted', { error: z.string() }),
    ])
    .nullable(),
});
export type OwnerRequest = z.infer<typeof OwnerRequest>;

/** Something to notify the owner of. `due` is when the next notification of it is sent, if one will be. */
const Notice = z.object({ cause: z.string(), due: Time.nullable(), isReminder: z.boolean() });
export type Notice = z.infer<typeof Notice>;

/** Why a worker started a new run of the workflow from the doc set. */
const Restart = z.object({ cause: z.enum(['upgrade', 'failure']), detail: z.string(), at: Time });
export type Restart = z.infer<typeof Restart>;

/** The loop's commits, except `without` and their history, are to be replayed onto `head`. */
export const Rewrite = z.object({
  /**
   * `branch`, `base`: the owner rewrote it. `accept`: `head` is the tip as `accept` replayed, gated and signed it.
   * `outdated`: the owner committed `head` on a replaced tip, so their commits are replayed onto the tip instead.
   */
  is: z.enum(['branch', 'base', 'accept', 'outdated']),
  head: ObjectId,
  without: z.array(ObjectId),
  /** The loop's new base commit. */
  base: ObjectId.optional(),
});
export type Rewrite = z.infer<typeof Rewrite>;

export const Loop = z.object({
  version: z.literal(FORMAT),
  id: z.string().regex(/^[\w.-]+$/),
  name: z.string(),
  /** Grows with every change of the state. */
  revision: z.number(),
  phase: Phase,
  waits: z.array(Wait),

  // What the owner set and allowed
  /** Not stored in the doc set, because they come from the owner's checkout. */
  settings: objectId<Settings>(),
  config: LoopConfig,
  raisedBudget: Budget.partial(),
  signoffs: z.array(Permission),
  grants: Grants,

  // The plan
  charter: ref<Charter>(),
  issues: ref<IssueSource>().optional(),
  /** The plan was made by discovery, and not given as a file. */
  discovered: z.boolean(),
  /**
   * Null until the base has been tried. `ms` is what set-up and the gates took there. `blind`: the project's tests did
   * not run the workspace's code.
   */
  trial: z
    .object({ report: ref<Trial>(), ms: z.number(), gatesAtOnce: z.number(), blind: z.boolean().optional() })
    .nullable(),
  checks: z.object({
    /** Commands that were inferred or discovered. The settings override them. */
    proposed: Checks,
    /** Gates that a landed item replaced, or that are off (null). */
    overrides: z.record(z.string(), z.string().nullable()),
    knownReds: z.record(z.string(), ref<string[]>()),
    /** Gates that the sign-off round made full gates. */
    deferred: z.array(z.string()).optional(),
  }),

  // The work
  base: z.object({ branch: z.string().nullable(), commit: ObjectId }),
  tip: ObjectId,
  /** Where the loop's branch was last seen. A head that does not descend from it has been rewritten. */
  seenHead: ObjectId.optional(),
  /** Tips that the engine has replaced, and that a checked-out branch may still be on. */
  replacedTips: z.array(ObjectId).optional(),
  rewrite: Rewrite.optional(),
  items: z.array(Item),
  mergeQueue: z.array(QueueEntry),
  /** Absent until a full gate has run. */
  full: FullRuns.optional(),
  delivery: z.object({
    auditsLeft: z.number(),
    /** What the closing audit found missing and did not turn into items. */
    gaps: ref<string[]>().nullable(),
    /** Which items and tests the audit found to answer each part of the goal. */
    clauses: ref<AuditedClause[]>().optional(),
    /** The last run of the gates on a fresh checkout. */
    checked: z.object({ commit: ObjectId, green: z.boolean() }).nullable(),
  }),
  /** Absent unless the owner has had the loop follow one. */
  pullRequest: PullRequest.optional(),

  // The conversation with the owner
  questions: z.array(Question),
  steering: z.array(z.object({ pass: z.number(), words: ref<string>() })),
  requests: z.array(OwnerRequest),
  notices: z.object({
    pending: z.array(Notice),
    sending: z.object({ at: Time, causes: z.array(z.string()), isReminder: z.boolean() }).nullable(),
    /** Why the last notification did not get through. */
    error: z.string().nullable(),
  }),
  receipts: z.array(z.object({ message: z.string(), refusal: z.string().nullable() })),

  // Bookkeeping
  faults: z.object({
    /** Waits begun since a pass last ended. Each doubles the next backoff. */
    backoffs: z.number(),
    /** Waits begun for a worker that keeps dying, since any job last ended. */
    crashes: z.number().optional(),
    /** An item's id for each time that the agent failed at launch, since it last ran properly. */
    launches: z.array(z.string()),
    /** Records that have failed in a row. */
    records: z.object({ count: z.number(), error: z.string() }).nullable(),
    restart: Restart.nullable(),
  }),
  counters: z.object({ pass: z.number(), workPasses: z.number(), signoff: z.number(), parked: z.number() }),
  usage: Usage,
  clock: z.object({ startedAt: Time, workedMs: z.number(), workingSince: Time.nullable() }),
  passLog: z.array(PassRecord),
});
export type Loop = z.infer<typeof Loop>;
