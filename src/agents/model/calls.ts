// Normalises the tool calls in a reply, so that broken JSON is neither run nor sent back.

import { z } from 'zod';
import { parseJson } from '../../format.ts';
import type { ToolCall } from '../journal/entries.ts';
import type { Prompt, RawCall, RawReply } from './dialects/dialect.ts';

const MAX_CALLS = 100;
const BROKEN =
  'Error: the arguments were cut short or were not a JSON object, so nothing was run. Send the call again. Write a long file in several parts.';

const Input = z.record(z.string(), z.unknown());
const WrittenCall = z.looseObject({ name: z.string() });

export function normalizeCalls(reply: RawReply, { messages, tools }: Prompt) {
  const written = reply.calls.length === 0 ? writtenCalls(reply.text) : [];
  const meant = written.filter(({ name }) => tools.some((tool) => tool.name === name));
  const taken = new Set(messages.flatMap((message) => (message.is === 'result' ? [message.id] : [])));

  const calls = [...reply.calls, ...meant].map((call, index, all): ToolCall => {
    const id = typeof call.id === 'string' && call.id && !taken.has(call.id) ? call.id : freshId(taken);
    taken.add(id);
    const [name = 'unnamed'] = /[\w-]{1,64}/.exec(String(call.name ?? '').replace(/^functions\./, '')) ?? [];
    const { data: input } = Input.safeParse(decode(decode(call.arguments ?? {})));
    // Some servers close the JSON of a call that was cut short, which then looks whole.
    const isCut = index === all.length - 1 && (reply.end === 'length' || reply.end === 'max_output_tokens');
    if (!input || isCut) return { id, name, input: {}, fault: BROKEN };
    if (index >= MAX_CALLS)
      return { id, name, input, fault: 'Error: too many calls at once. This was not run.' };
    return { id, name, input };
  });
  return { text: meant.length > 0 ? '' : reply.text, calls };
}

/** Arguments come as JSON text, as an object, as nothing at all, or encoded twice. */
const decode = (value: unknown) => (typeof value === 'string' ? parseJson(value.trim() || '{}') : value);

/** Nine letters and digits, which is all that some servers take. */
function freshId(taken: Set<string>): string {
  for (let number = taken.size; ; number++) {
    const id = `c${String(number).padStart(8, '0')}`;
    if (!taken.has(id)) return id;
  }
}

/** Calls in `<tool_call>` tags, or a reply that is nothing but a call. One that prose merely quotes is not run. */
function writtenCalls(reply: string): RawCall[] {
  const text = withoutThinking(reply);
  const [, ...tagged] = text.split('<tool_call>').map((block) => block.replace(/<\/tool_call>.*/s, ''));
  const blocks = tagged.length > 0 ? tagged : [text.replace(/^```\w*|```$/g, '')];
  return blocks.flatMap(parseJson).flatMap((json) => {
    const { data } = WrittenCall.safeParse(json);
    return data ? [{ name: data.name, arguments: data.arguments ?? data.parameters }] : [];
  });
}

/** Some servers leave a model's reasoning in its text. */
export function withoutThinking(text: string): string {
  return text.replace(/^\s*<think>.*?(<\/think>|$)/s, '').trim();
}
