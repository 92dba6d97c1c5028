// All that the workflow holds. The rules import only these types, which keeps zod out of the workflow bundle;
// the schemas check a doc set when a loop is restored from it.
import { z } from 'zod';
import { FORMAT } from '../../format.ts';
import { is, ObjectId, objectId, ref, Time, Usage } from './fields.ts';
import { Checks, Failure, Item } from './item.ts';
import { type ItemSpec, Permission } from './plan.ts';
import { Question } from './question.ts';
import { Gates, Grants, type Settings } from './settings.ts';
import type { Charter, Note, Trial } from './texts.ts';

export type * from './item.ts';
export type * from './question.ts';

const Budget = z.object({ usd: z.number(), tokens: z.number(), passes: z.number(), time: z.number() });
export type Budget = z.infer<typeof Budget>;

/** What the rules need to know of the owner's settings. */
const LoopConfig = z.object({
  parallel: z.number(),
  attempts: z.number(),
  review: z.boolean(),
  /** False for a `command` agent, which is not asked to reflect, split or steer, and reports no usage. */
  conversational: z.boolean(),
  hasStrongerModel: z.boolean(),
  search: z.object({ width: z.number(), attempts: z.number() }).optional(),
  confined: z.boolean(),
  budget: Budget.partial(),
  timeouts: z.object({ pass: z.number(), idle: z.number(), gate: z.number(), worker: z.number() }).partial(),
  /** Where a pool of workers runs the loop: their git remote, as in github.com/acme/app. */
  remote: z.string().optional(),
  setup: z.string().nullable(),
  gates: Gates,
  /** The settings have no `gates` key, not even an empty one. */
  leavesGatesOpen: z.boolean().optional(),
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
  /** It clashes with changes ahead of it, which may yet fail to land. */
  is('clashing', { failure: Failure }),
]);
export type QueueStep = z.infer<typeof QueueStep>;

/** A place in the landing line. */
const QueueEntry = z.object({ item: z.string(), parent: ObjectId.nullable(), step: QueueStep });
export type QueueEntry = z.infer<typeof QueueEntry>;

/** Work on the loop as a whole. */
const Task = z.discriminatedUnion('is', [
  is('discovery', { pass: z.number(), tries: z.number(), note: ref<Note>().nullable() }),
  is('trial', { pass: z.number() }),
  is('audit', { pass: z.number() }),
  is('delivery', { commit: ObjectId }),
]);
export type Task = z.infer<typeof Task>;

const Hold = z.object({
  reason: z.enum(['owner', 'limit', 'provider', 'budget']),
  detail: z.string(),
  until: Time.nullable(),
  /** Trouble in the engine holds gates and landings too. */
  holds: z.enum(['models', 'everything']),
  /** Keys of the jobs that were under way, and may go on. */
  spared: z.array(z.string()),
});
export type Hold = z.infer<typeof Hold>;

const PassRecord = z.object({
  pass: z.number(),
  role: z.string(),
  item: z.string().nullable(),
  outcome: z.string(),
  startedAt: Time,
  ms: z.number(),
  contextTokens: z.number(),
  usd: z.number().nullable(),
});
export type PassRecord = z.infer<typeof PassRecord>;

const OwnerRequest = z.object({
  id: z.string(),
  task: z.discriminatedUnion('is', [
    is('ask', { pass: z.number(), words: z.string() }),
    is('acceptance', { commit: ObjectId }),
  ]),
  end: z
    .discriminatedUnion('is', [
      is('replied', { text: ref<string>() }),
      is('green', {}),
      is('red', { text: ref<string>() }),
      is('failed', { why: z.string() }),
    ])
    .nullable(),
});
export type OwnerRequest = z.infer<typeof OwnerRequest>;

/** Something that the owner should know. `due` is when it is next told, if it is to be. */
const Notice = z.object({ cause: z.string(), due: Time.nullable(), isReminder: z.boolean() });
export type Notice = z.infer<typeof Notice>;

/** The tip with the owner's newer commits merged in, for a round to look at. If not `clean`, it holds markers. */
const MergedTip = z.object({ commit: ObjectId, clean: z.boolean() });
export type MergedTip = z.infer<typeof MergedTip>;

const Phase = z.enum(['discovering', 'signoff', 'running', 'delivered', 'accepted', 'stopped']);

/** What an extension replaces, to go back to if the owner turns it down. */
const Unextended = z.object({
  phase: Phase,
  charter: ref<Charter>(),
  proposed: Checks,
  discovered: z.boolean(),
  gaps: ref<string[]>().nullable(),
  paused: z.boolean(),
  /** How many there were. */
  items: z.number(),
  /** The number of the last sign-off question that was asked before it. */
  asked: z.number().optional(),
});

export const Loop = z.object({
  version: z.literal(FORMAT),
  id: z.string().regex(/^[\w.-]+$/),
  name: z.string(),
  repository: z.string(),
  /** Grows with every transition. */
  revision: z.number(),
  /** This run of the workflow began under Handoff 0.1.0, and must go on as that did in order to replay. */
  oldRun: z.boolean().optional(),
  phase: Phase,
  base: z.object({ branch: z.string().nullable(), commit: ObjectId }),
  tip: ObjectId,
  /** No text of the doc set: they are the owner's checkout's. */
  settings: objectId<Settings>(),
  terms: LoopConfig,
  raisedBudget: Budget.partial(),
  charter: ref<Charter>(),
  /** Made by discovery, and not given as a file. */
  discovered: z.boolean(),
  /** The sign-off round under way. Null once the loop is armed. */
  round: z
    .object({
      takeDefaults: z.boolean(),
      /** The owner's words, where the round extends the loop. */
      extension: z.string().nullable(),
      /** The owner's items as they were read, which every plan of this round must hold. */
      backlog: ref<ItemSpec[]>().optional(),
      today: MergedTip.optional(),
      before: Unextended.optional(),
      /** A verdict calls for another look at the plan. */
      revise: z.boolean(),
      setupMended: z.boolean(),
      /** The gates that are red on the base, each with the item that builds it, if one does. */
      red: z.array(z.object({ gate: z.string(), builtBy: z.string().nullable() })),
    })
    .nullable(),
  trial: ref<Trial>().nullable(),
  measured: z.object({ ms: z.number(), gatesAtOnce: z.number() }),
  proposed: Checks,
  /** Gates that were replaced by a migration, or are off (null). */
  gateChanges: z.record(z.string(), z.string().nullable()),
  knownReds: z.record(z.string(), ref<string[]>()),
  signoffs: z.array(Permission),
  grants: Grants,
  items: z.array(Item),
  line: z.array(QueueEntry),
  task: Task.nullable(),
  steering: z.array(z.object({ pass: z.number(), words: z.string() })),
  errands: z.array(OwnerRequest),
  notices: z.object({
    pending: z.array(Notice),
    sending: z.object({ at: Time, causes: z.array(z.string()), isReminder: z.boolean() }).nullable(),
    /** Why the last notification did not get through. */
    trouble: z.string().nullable(),
  }),
  questions: z.array(Question),
  auditsLeft: z.number(),
  /** What the closing audit found missing and did not turn into items. */
  gaps: ref<string[]>().nullable(),
  lastDelivery: z.object({ commit: ObjectId, green: z.boolean() }).nullable(),
  /** No pass starts, and nothing is delivered, until the owner's branch has been seen at this revision. */
  lookAtBranch: z.number().nullable(),
  /** The records that have failed since the last that did not, or since the owner resumed. */
  unrecorded: z.object({ failures: z.number(), cause: z.string() }).optional(),
  hold: Hold.nullable(),
  paused: z.boolean(),
  offHours: z.boolean(),
  /** Setbacks in a row, for backing off. */
  setbacks: z.number(),
  /** Items whose agent failed at once, since an agent last worked. */
  misfires: z.array(z.string()),
  counters: z.object({ pass: z.number(), workPasses: z.number(), signoff: z.number(), parked: z.number() }),
  usage: Usage,
  clock: z.object({ startedAt: Time, workedMs: z.number(), workingSince: Time.nullable() }),
  passLog: z.array(PassRecord),
  receipts: z.array(z.object({ message: z.string(), refusal: z.string().nullable() })),
});
export type Loop = z.infer<typeof Loop>;
