// The owner's messages, each of which is one signal. Their words are stored first, and travel by reference.
import { z } from 'zod';
import { is, ObjectId, objectId } from './fields.ts';
import { FollowUp, PlanChange } from './item.ts';
import { Budget, LoopConfig, Rewrite } from './loop.ts';
import { MergedTip } from './phase.ts';
import { Following } from './pull-request.ts';
import type { Settings } from './settings.ts';

const Id = z.string().max(200);
const Words = objectId<string>();

const answer = {
  question: Id,
  words: Words.nullable(),
  /** The words do more than name the choice. */
  saysMore: z.boolean(),
  /** The words hold a path or a glob, and so may narrow a permission. */
  namesPath: z.boolean().optional(),
  choice: z.string().max(10_000).nullable(),
  only: z.array(z.string().min(1)).min(1).optional(),
  always: z.boolean(),
  /** For the start question: the fingerprint of the plan that the owner was shown. */
  plan: Id.optional(),
};

export const MessageBody = z.discriminatedUnion('is', [
  /** A `verdict` is given in the sign-off round, and an `answer` after it. */
  is('verdict', answer),
  is('answer', answer),
  is('steer', { words: Words }),
  is('change', { change: PlanChange }),
  is('revise', { followUp: FollowUp }),
  is('pause', {}),
  is('stop', {}),
  /** Only the owner's own `resume` brings settings; a scheduled one has none. */
  is('resume', {
    settings: z.object({ stored: objectId<Settings>(), config: LoopConfig }).optional(),
    budget: Budget.partial().optional(),
  }),
  is('hours', { open: z.boolean() }),
  /** `commit` is the head of the base branch, already in the engine's repository. */
  is('sync', { commit: ObjectId }),
  is('rewrite', { rewrite: Rewrite }),
  is('extend', {
    words: Words,
    takeDefaults: z.boolean(),
    /** The owner's commits that the tip lacks. They land first, once the round is over. */
    incoming: z.array(z.object({ commit: ObjectId, from: z.enum(['branch', 'base']) })),
    mergedTip: MergedTip.nullable(),
  }),
  /** The sender names the `request`, and finds its result in the status. */
  is('ask', { request: Id, words: Words }),
  /** `full`: run the full gates, in place of the others. */
  is('tryMerge', { request: Id, commit: ObjectId, full: z.boolean().optional() }),
  /** `commit` has been merged into the base branch. */
  is('accept', { commit: ObjectId }),
  /** The owner's permission to push to that pull request's branch, and to reply there. */
  is('follow', Following.shape),
  /** Check the loop's branch now: the owner may have committed to it, or switched away from it. */
  is('look', {}),
]);
export type MessageBody = z.infer<typeof MessageBody>;
export type MessageOf<Kind extends MessageBody['is']> = Extract<MessageBody, { is: Kind }>;

/** `id` lets the loop apply a message once, however often it is sent. A run of format 1 ignores one with no `loop`. */
export type Message = MessageBody & { id: string; loopId: string };
