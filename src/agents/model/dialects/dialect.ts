// What the Chat Completions, Responses and Messages APIs have in common.

import { z } from 'zod';
import type { AgentSettings } from '../../../loop/schema/settings.ts';
import type { NativeItem, NativeParts, ToolCall } from '../../journal/entries.ts';
import type { ToolDefinition } from '../../pass/report-tool.ts';

export type ModelMessage =
  | { is: 'user'; text: string }
  | { is: 'reply'; text: string; calls: ToolCall[]; native: NativeParts }
  | { is: 'result'; id: string; text: string };

export type Prompt = { instructions: string; messages: ModelMessage[]; tools: ToolDefinition[] };

/** A call as it came: any part may be missing or broken. */
export type RawCall = { id?: unknown; name?: unknown; arguments?: unknown };

/** `input` includes both kinds of cached token. Zero stands for "not stated". */
export type Tokens = { input: number; cached: number; cacheWritten: number; output: number };

export const NO_TOKENS: Tokens = { input: 0, cached: 0, cacheWritten: 0, output: 0 };

export const estimateTokens = (value: unknown) => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 4);

/** `end` is why the model stopped, in the API's own word. */
export type RawReply = { text: string; calls: RawCall[]; items: NativeItem[]; tokens: Tokens; end: unknown };

export type Effort = NonNullable<AgentSettings['effort']>;

export type VendorId = 'openai' | 'anthropic' | 'google';

/** `maker` is whose model it is, wherever it is served. */
type RequestOptions = { effort: Effort | undefined; cacheKey: string; maker: VendorId | undefined };

export type Dialect = {
  path: string;
  /** A reply's `native.items` are empty unless this same endpoint and model sent them. */
  request(model: string, prompt: Prompt, options: RequestOptions): object;
  /** The body that the call would have had unstreamed. Null if the stream ended before the reply did. */
  join(events: unknown[]): unknown;
  /** Null if the body holds no reply. */
  read(body: unknown): RawReply | null;
};

export const END_OF_STREAM = '[DONE]';

/** Claude caches a prompt only up to a block that has this marker. */
export const CACHED = { cache_control: { type: 'ephemeral' } };

/** Servers refuse a message that is wholly empty. */
export const EMPTY_REPLY = '(no reply)';

export const Count = z.number().nonnegative().transform(Math.round).catch(0);

export const CacheCounts = z
  .object({ cached_tokens: Count, cache_write_tokens: Count })
  .transform((counts) => ({ cached: counts.cached_tokens, cacheWritten: counts.cache_write_tokens }))
  .catch({ cached: 0, cacheWritten: 0 });

const Part = z.object({ text: z.string().optional(), refusal: z.string().optional() }).catch({});
const Parts = z.array(Part).transform((all) => all.map((part) => part.text ?? part.refusal).join(''));

/** A message's content, sent whole or in parts. */
export const Text = z.union([z.string(), Parts]).catch('');
