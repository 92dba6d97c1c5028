// Field types that the schemas of the state share.
import { z } from 'zod';
import type { Ref } from './texts.ts';

export const ObjectId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
/** The fields that refer to a stored text. The doc set keeps a copy of each such text. */
export const TEXTS = z.registry();
export const objectId = <T>() => z.custom<Ref<T>>((id) => ObjectId.safeParse(id).success);
export const ref = <T>() => objectId<T>().register(TEXTS);
export const is = <Tag extends string, Shape extends z.ZodRawShape>(tag: Tag, shape: Shape) =>
  z.object({ is: z.literal(tag), ...shape });

export const Time = z.number();
export const Usage = z.object({
  /** Includes `cachedTokens`. */
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  /** Null once any price is unknown. */
  usd: z.number().nullable(),
  /** Only where `usd` is null: what the calls with a known price cost. */
  knownUsd: z.number().optional(),
  /** The part of `usd` that a subscription covers: an estimate at list prices, and no bill. */
  estimatedUsd: z.number().optional(),
  /** Some of `usd` is at a cautious price, because a hosted model's own is unknown. */
  isAssumed: z.boolean().optional(),
});
