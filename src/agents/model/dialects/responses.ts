// The Responses API, with nothing stored at the provider. A reply's native items are its output.

import { z } from 'zod';
import type { ToolCall } from '../../journal/entries.ts';
import { CacheCounts, Count, type Dialect, EMPTY_REPLY, type ModelMessage, Text } from './dialect.ts';

/** These models refuse a request for encrypted reasoning. */
const WITHOUT_REASONING = /^(gpt-[34]|chatgpt)/;

const Usage = z.object({ input_tokens: Count, output_tokens: Count, input_tokens_details: CacheCounts });

const Response = z.object({
  status: z.unknown().optional(),
  incomplete_details: z.object({ reason: z.unknown() }).optional().catch(undefined),
  output: z.array(z.looseObject({ type: z.string() })),
  usage: Usage.catch(Usage.parse({})),
});

const Event = z.looseObject({
  type: z.string(),
  response: z.looseObject({ output: z.array(z.unknown()).nullish() }).optional(),
});

export const responses: Dialect = {
  path: '/responses',

  request: (model, { instructions, messages, tools }, { effort, cacheKey }) => ({
    model,
    instructions,
    input: messages.flatMap(toItems),
    // Strict is the default here, and would make every optional argument required.
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })) }),
    store: false,
    ...(!WITHOUT_REASONING.test(model) && { include: ['reasoning.encrypted_content'] }),
    ...(effort && { reasoning: { effort } }),
    prompt_cache_key: cacheKey,
    stream: true,
  }),

  join(given) {
    const events = given.flatMap((event) => Event.safeParse(event).data ?? []);
    const last = events.find(({ type }) => /^(error|response\.(completed|incomplete|failed))$/.test(type));
    if (!last?.response) return last ? { error: last } : null;
    // Some gateways send the items only one by one.
    const items = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item);
    return last.response.output?.length ? last.response : { ...last.response, output: items };
  },

  read(body) {
    const { data } = Response.safeParse(body);
    if (!data || data.status === 'failed') return null;
    const { output, usage } = data;
    const itemsOf = (type: string) => output.filter((item) => item.type === type);
    // Drop trailing reasoning items: the API refuses them when they are sent back.
    const led = output.slice(0, output.findLastIndex((item) => item.type !== 'reasoning') + 1);
    const texts = itemsOf('message').map((item) => Text.parse(item.content));
    const calls = itemsOf('function_call');
    return {
      text: texts.join('\n'),
      calls: calls.map((call) => ({ id: call.call_id, name: call.name, arguments: call.arguments })),
      end: data.incomplete_details?.reason,
      // A reasoning item with only an id refers to state that was not stored, and the other items depend on it.
      items: led.some(isBare) ? [] : led,
      tokens: { input: usage.input_tokens, output: usage.output_tokens, ...usage.input_tokens_details },
    };
  },
};

const isBare = ({ type, encrypted_content, content }: Record<string, unknown>) =>
  type === 'reasoning' && !encrypted_content && !Text.parse(content);

function toItem({ id, name, input }: ToolCall) {
  return { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) };
}

function toItems(message: ModelMessage): object[] {
  if (message.is === 'user') return [{ role: 'user', content: message.text }];
  if (message.is === 'result')
    return [{ type: 'function_call_output', call_id: message.id, output: message.text }];
  const calls = message.calls.map(toItem);
  if (message.native.items.length === 0) {
    const content = message.text || (calls.length === 0 && EMPTY_REPLY);
    return [...(content ? [{ type: 'message', role: 'assistant', content }] : []), ...calls];
  }
  // Send each call back in its original position, in normalised form. Calls that were written as text go last.
  const items = message.native.items.map((item) =>
    item.type === 'function_call' ? { ...item, ...calls.shift() } : item,
  );
  return [...items, ...calls];
}
