// Anthropic's Messages API. A reply's native items are its content blocks.

import type { Anthropic } from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { ToolCall } from '../../journal/entries.ts';
import { CACHED, Count, type Dialect, type Effort, EMPTY_REPLY, type ModelMessage, Text } from './dialect.ts';

/** Every current model allows this many, and thinking counts against it. */
const MAX_TOKENS = 32_000;
/** Up to 4.5, Claude takes a budget for its thinking. Later models take an effort. */
const TAKES_BUDGET = /claude-(3-7|[a-z]+-4(-[015])?(-\d{8}|-latest|@|$))/;
const BUDGETS = { minimal: 1024, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };
const ENDS: Record<string, string> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'content_filter',
};

const Usage = z.object({
  input_tokens: Count,
  output_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
});

const Reply = z.object({
  content: z.array(z.looseObject({ type: z.string() })),
  stop_reason: z.string().nullish(),
  usage: Usage.catch(Usage.parse({})),
});

export const messages: Dialect = {
  path: '/messages',

  request(model, { instructions, messages, tools }, { effort }) {
    const turns = turnsOf(messages);
    // The API looks only 20 blocks back for a cached prefix, so the end of the previous request is marked too.
    for (const { content } of turns.filter(({ role }) => role === 'user').slice(-2))
      content.push({ ...content.pop(), ...CACHED });
    const definitions = tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
    return {
      model,
      max_tokens: MAX_TOKENS,
      ...(instructions && { system: [{ type: 'text', text: instructions, ...CACHED }] }),
      messages: turns,
      ...(tools.length > 0 && { tools: definitions }),
      ...thinking(model, effort),
      stream: true,
    };
  },

  async join(events) {
    const { MessageStream } = await import('@anthropic-ai/sdk/lib/MessageStream');
    const lines = new Blob(events.map((event) => `${JSON.stringify(event)}\n`));
    return MessageStream.fromReadableStream(lines.stream())
      .finalMessage()
      .catch(() => null);
  },

  read(body) {
    const { data } = Reply.safeParse(body);
    if (!data) return null;
    const { content, stop_reason, usage } = data;
    const blocksOf = (type: string) => content.filter((block) => block.type === type);
    const [cached, cacheWritten] = [usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
    // The API refuses an empty text, thinking with no signature, and a message that ends in thinking.
    const whole = content.filter(({ type, text, signature }) =>
      type === 'text' ? String(text).trim() : type !== 'thinking' || signature,
    );
    return {
      text: Text.parse(blocksOf('text')),
      calls: blocksOf('tool_use').map(({ id, name, input }) => ({ id, name, arguments: input })),
      end: ENDS[stop_reason ?? ''],
      items: whole.slice(0, whole.findLastIndex(({ type }) => !type.endsWith('thinking')) + 1),
      tokens: {
        input: usage.input_tokens + cached + cacheWritten,
        cached,
        cacheWritten,
        output: usage.output_tokens,
      },
    };
  },
};

function thinking(
  model: string,
  effort?: Effort,
): Pick<Anthropic.MessageCreateParams, 'thinking' | 'output_config'> {
  if (!effort) return {};
  if (effort === 'none') return { thinking: { type: 'disabled' } };
  if (TAKES_BUDGET.test(model)) return { thinking: { type: 'enabled', budget_tokens: BUDGETS[effort] } };
  return { thinking: { type: 'adaptive' }, output_config: { effort: effort === 'minimal' ? 'low' : effort } };
}

/** The results of one reply's calls must share one message. */
function turnsOf(messages: ModelMessage[]) {
  const turns: { role: string; content: object[] }[] = [];
  for (const message of messages) {
    const role = message.is === 'reply' ? 'assistant' : 'user';
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}

/** Another vendor's model may have made the id. */
const validId = (id: string) => id.replace(/[^\w-]/g, '_');

const toBlock = ({ id, name, input }: ToolCall) => ({ type: 'tool_use', id: validId(id), name, input });

function blocksOf(message: ModelMessage): object[] {
  if (message.is === 'user') return [{ type: 'text', text: message.text }];
  if (message.is === 'result')
    return [{ type: 'tool_result', tool_use_id: validId(message.id), content: message.text }];
  const calls = message.calls.map(toBlock);
  if (message.native.items.length === 0) {
    const text = message.text.trim() || (calls.length === 0 && EMPTY_REPLY);
    return [...(text ? [{ type: 'text', text }] : []), ...calls];
  }
  const blocks = message.native.items.flatMap((block): object[] =>
    block.type === 'tool_use' ? calls.splice(0, 1) : [block],
  );
  return [...blocks, ...calls];
}
