// Chat Completions. A reply's native items are the message's other fields, then those of each call.
import { z } from 'zod';
import { CacheCounts, Count, type Dialect, EMPTY_REPLY, type Message, Text } from './dialect.ts';

const ToolCall = z.looseObject({
  function: z.object({ name: z.unknown().optional(), arguments: z.unknown().optional() }).catch({}),
});

const Usage = z.object({
  prompt_tokens: Count,
  completion_tokens: Count,
  total_tokens: Count,
  prompt_tokens_details: CacheCounts,
  prompt_cache_hit_tokens: Count,
});

const Completion = z.object({
  choices: z.array(
    z.object({
      message: z.looseObject({ content: Text, tool_calls: z.array(ToolCall).nullish() }),
      finish_reason: z.unknown().optional(),
    }),
  ),
  usage: Usage.catch(Usage.parse({})),
});

export const chat: Dialect = {
  path: '/chat/completions',

  request: (model, { instructions, messages, tools }) => ({
    model,
    messages: [{ role: 'system', content: instructions }, ...messages.map(toChat)],
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
  }),

  read(body) {
    const { data } = Completion.safeParse(body);
    const choice = data?.choices[0];
    if (!data || !choice || choice.finish_reason === 'error') return null;
    const { role: _role, content, tool_calls, ...others } = choice.message;
    const calls = tool_calls ?? [];
    const { usage } = data;
    return {
      text: content || Text.parse(others.refusal),
      end: choice.finish_reason,
      calls: calls.map((call) => ({ id: call.id, ...call.function })),
      items: [
        others,
        ...calls.map(({ id: _id, index: _index, ...rest }) => ({ ...rest, function: null })),
      ].map(withoutNulls),
      tokens: {
        input: usage.prompt_tokens,
        cached: usage.prompt_tokens_details.cached_tokens || usage.prompt_cache_hit_tokens,
        cacheWritten: usage.prompt_tokens_details.cache_write_tokens,
        // Some servers bill reasoning, but count it only in the total.
        output: Math.max(
          usage.completion_tokens,
          usage.prompt_tokens && usage.total_tokens - usage.prompt_tokens,
        ),
      },
    };
  },
};

const withoutNulls = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

function toChat(message: Message): object {
  if (message.is === 'user') return { role: 'user', content: message.text };
  if (message.is === 'result') return { role: 'tool', tool_call_id: message.id, content: message.text };
  const [others, ...othersOfCalls] = message.native.items;
  if (message.calls.length === 0)
    return { ...others, role: 'assistant', content: message.text || EMPTY_REPLY };
  return {
    ...others,
    role: 'assistant',
    content: message.text || null,
    tool_calls: message.calls.map(({ id, name, input }, index) => ({
      ...othersOfCalls[index],
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    })),
  };
}
