// Chat Completions. A reply's native items are the message's other fields, then those of each call.
import { z } from 'zod';
import type { ToolCall } from '../../journal/entries.ts';
import { joinChunks } from './chat-stream.ts';
import { CACHED, CacheCounts, Count, type Dialect, EMPTY_REPLY, type ModelMessage, Text } from './dialect.ts';

/** Gemini refuses a call with no signature. Its docs give this one for the calls that another model made. */
const UNSIGNED = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

const ChatCall = z.looseObject({
  function: z.object({ name: z.unknown().optional(), arguments: z.unknown().optional() }).catch({}),
});

const Usage = z.object({
  prompt_tokens: Count,
  completion_tokens: Count,
  total_tokens: Count,
  prompt_tokens_details: CacheCounts,
  prompt_cache_hit_tokens: Count,
  cache_creation_input_tokens: Count,
});

const Reply = z.looseObject({ content: Text, tool_calls: z.array(ChatCall).nullish() });
const Choice = z.object({ message: Reply, finish_reason: z.unknown().optional() });
const Completion = z.object({ choices: z.array(Choice), usage: Usage.catch(Usage.parse({})) });

export const chat: Dialect = {
  path: '/chat/completions',

  request(model, { instructions, messages, tools }, { effort, cacheKey, maker }) {
    const all = [
      { role: 'system', content: instructions },
      ...withWrittenCalls(messages).map((message) => toChat(message, maker === 'google')),
    ];
    return {
      model,
      messages:
        maker === 'anthropic'
          ? all.map((message, at) => (at === 0 || at === all.length - 1 ? cached(message) : message))
          : all,
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
      ...(effort && { reasoning_effort: effort }),
      ...(maker === 'openai' && { prompt_cache_key: cacheKey }),
      stream: true,
      stream_options: { include_usage: true },
    };
  },

  join: joinChunks,

  read(body) {
    const { data } = Completion.safeParse(body);
    const choice = data?.choices[0];
    if (!data || !choice || choice.finish_reason === 'error') return null;
    const { role: _role, content, tool_calls, ...others } = choice.message;
    const calls = tool_calls ?? [];
    const othersOfCalls = calls.map(({ id: _id, index: _index, function: _function, ...rest }) => rest);
    const { prompt_tokens: input, prompt_tokens_details: cache, ...usage } = data.usage;
    // Some servers bill reasoning, but count it only in the total.
    const output = Math.max(usage.completion_tokens, input && usage.total_tokens - input);
    return {
      text: content || Text.parse(others.refusal),
      end: choice.finish_reason,
      calls: calls.map((call) => ({ id: call.id, ...call.function })),
      items: [others, ...othersOfCalls].map(withoutNulls),
      tokens: {
        input,
        output,
        cached: cache.cached || usage.prompt_cache_hit_tokens,
        cacheWritten: cache.cacheWritten || usage.cache_creation_input_tokens,
      },
    };
  },
};

const withoutNulls = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

type ChatMessage = { role: string; content: string | null; [field: string]: unknown };

const cached = (message: ChatMessage) => ({
  ...message,
  content: [{ type: 'text', text: message.content, ...CACHED }],
});

/**
 * Calls that the model wrote as text go back as text, and their results as the user's words. A server that cannot
 * read a model's calls mostly cannot show them to it either, and the model would see its own turns as empty.
 */
function withWrittenCalls(messages: ModelMessage[]): ModelMessage[] {
  const shown: ModelMessage[] = [];
  let isWritten = false;
  for (const message of messages) {
    // A call that the server read has a native item of its own.
    if (message.is === 'reply') isWritten = message.calls.length > 0 && message.native.items.length === 1;
    if (!isWritten) shown.push(message);
    else if (message.is === 'reply')
      shown.push({ ...message, text: message.calls.map(writeCall).join('\n'), calls: [] });
    else {
      const before = shown.at(-1)?.is === 'user' ? `${shown.pop()?.text}\n` : '';
      const text =
        message.is === 'result' ? `<tool_response>\n${message.text}\n</tool_response>` : message.text;
      shown.push({ is: 'user', text: before + text });
    }
  }
  return shown;
}

const writeCall = ({ name, input }: ToolCall) =>
  `<tool_call>\n${JSON.stringify({ name, arguments: input })}\n</tool_call>`;

function toChat(message: ModelMessage, needsSignatures: boolean): ChatMessage {
  if (message.is === 'user') return { role: 'user', content: message.text };
  if (message.is === 'result') return { role: 'tool', tool_call_id: message.id, content: message.text };
  const [others, ...othersOfCalls] = message.native.items;
  const reply = { ...others, role: 'assistant' };
  if (message.calls.length === 0) return { ...reply, content: message.text || EMPTY_REPLY };
  const calls = message.calls.map(({ id, name, input }, index) => {
    const called = { name, arguments: JSON.stringify(input) };
    return {
      ...(othersOfCalls[index] ?? (needsSignatures && UNSIGNED)),
      id,
      type: 'function',
      function: called,
    };
  });
  return { ...reply, content: message.text || null, tool_calls: calls };
}
