// The pull request that a loop follows.
import { z } from 'zod';
import { ObjectId, Time } from './fields.ts';

/** What `accept --pr --follow` gives. `remote` is the git remote that has the branch, at the commit `head`. */
export const Following = z.object({
  url: z.string().max(500),
  remote: z.string().max(500),
  head: ObjectId,
  maxRounds: z.int().nonnegative(),
});

/** `key` names what is answered. `thread` is the review thread, or null for the conversation. */
const PullRequestReply = z.object({ key: z.string(), thread: z.number().nullable(), item: z.string() });
export type PullRequestReply = z.infer<typeof PullRequestReply>;

export const PullRequest = Following.extend({
  /** Only an `open` one is followed. `rewritten`: its branch was force-pushed. `left`: the loop no longer follows it. */
  state: z.enum(['open', 'merged', 'closed', 'rewritten', 'left']),
  /** It has ended, and the loop has yet to act on that. */
  isEnding: z.boolean(),
  /** The tip, once it is fit to push. */
  pushing: ObjectId.nullable(),
  /** How many of the owner's own items it holds. */
  pushedItems: z.number(),
  rounds: z.number(),
  /** It has asked for more than `maxRounds`. */
  isOutOfRounds: z.boolean(),
  /** The keys of the comments, checks and commits that have been dealt with. */
  taken: z.array(z.string()),
  /** The items that it caused. */
  items: z.array(z.string()),
  /** Replies that are still to be posted. */
  replies: z.array(PullRequestReply),
  /** The first few people whose comments were passed over, for lack of write access. */
  ignored: z.array(z.string()),
  /** `failures` are in a row, and leave out rate limits. */
  trouble: z.object({ error: z.string(), failures: z.number(), retryAt: Time.nullable() }).nullable(),
});
export type PullRequest = z.infer<typeof PullRequest>;
