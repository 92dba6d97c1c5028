// A model behind an endpoint. A call that fails is not retried here, because the workflow handles retries.

import { parseJson } from '../../format.ts';
import { hashOf } from '../../home/hash.ts';
import type { Usage } from '../../loop/state/usage.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import type { NativeParts, ToolCall } from '../journal/entries.ts';
import type { AgentSetup } from '../pass/agent.ts';
import { formatDuration } from '../pass/clock.ts';
import { normalizeCalls } from './calls.ts';
import { type Bounds, eventsIn, openModelClient, type Received } from './client.ts';
import { adapt, adaptationsFor, defaultEffort, withoutRefused } from './compatibility.ts';
import { chat } from './dialects/chat.ts';
import {
  estimateTokens,
  type ModelMessage,
  NO_TOKENS,
  type Prompt,
  type RawReply,
  type Tokens,
} from './dialects/dialect.ts';
import { messages } from './dialects/messages.ts';
import { responses } from './dialects/responses.ts';
import { endpointOf, onResponses } from './endpoint.ts';
import { classifyError, errorIn, type ModelError } from './errors.ts';
import { priceOf, usageOf } from './prices.ts';
import { makerOf } from './vendors.ts';

const DIALECTS = { chat, responses, messages };
/** A request that failed only after this long had reached the model, and is taken to be billed. */
const BILLED_AFTER_MS = 30_000;
const STREAMED_TEXT =
  /"(?:content|text|thinking|reasoning\w*|arguments|partial_json|delta)": ?"((?:[^"\\]|\\.)*)/g;
const REFUSED_REASONING = /signature.{0,20}thinking|thinking.{0,80}cannot be modified|encrypted.content/i;

/** A reply that a content filter cut short still has usage, because it is billed. */
type ModelReply = {
  is: 'reply';
  text: string;
  calls: ToolCall[];
  native: NativeParts;
  usage: Usage;
  isFiltered: boolean;
};

/** `usage` is an estimate of what the failed call cost. */
type Outcome = ModelReply | (ModelError & { usage?: Usage });

export type Model = ReturnType<typeof openModel>;

export function openModel(setup: AgentSetup) {
  const { settings, environment } = setup;
  const given = endpointOf(setup);
  const client = openModelClient(given);
  const redact = redactor(environment);
  const priced = { ...given, prices: settings.prices };
  const adaptations = adaptationsFor(given);
  /** This many messages go without their reasoning. Claude's holds only while all before it is unchanged. */
  let withoutReasoning = 0;

  async function call(prompt: Prompt, bounds: Bounds): Promise<Outcome> {
    const endpoint = adaptations.onResponses || given.api === 'responses' ? onResponses(given) : given;
    const dialect = DIALECTS[endpoint.api];
    const source = `${endpoint.model} at ${endpoint.baseUrl}${dialect.path}`;
    const messages = prompt.messages.map((message, at) =>
      withItemsOf(at >= withoutReasoning && source, message),
    );
    const options = {
      effort: settings.effort ?? (adaptations.refusesEffort ? undefined : defaultEffort(given)),
      cacheKey: hashOf(prompt.instructions + prompt.messages[0]?.text, 32),
      maker: makerOf(endpoint.model)?.id,
    };
    const request = withoutRefused(
      adaptations,
      dialect.request(endpoint.model, { ...prompt, messages }, options),
    );

    const startedAt = performance.now();
    const received = await client.send(dialect.path, bounds, request, endpoint);
    const events = await eventsIn(received);
    const body =
      events.length === 0 ? parseJson(received.text) : (events.find(errorIn) ?? (await dialect.join(events)));
    const reply = received.status === 200 && !errorIn(body) && dialect.read(body);
    if (reply) {
      const usage = usageOf(priced, countTokens(reply, request));
      const native = { source, items: reply.items };
      return {
        is: 'reply',
        ...normalizeCalls(reply, prompt),
        native,
        usage,
        isFiltered: reply.end === 'content_filter',
      };
    }

    const error: ModelError =
      !body && received.status < 300 && (received.broke || events.length > 0)
        ? { is: 'outage', detail: `${source} ${whyUnfinished(received, bounds)}.`, waitMs: null }
        : classifyError(source, received.status, body ?? received.text, received.headers);
    if (error.is === 'owner') {
      const refusesReasoning = REFUSED_REASONING.test(received.text) && withoutReasoning < messages.length;
      if (refusesReasoning) withoutReasoning = messages.length;
      const sent = { request, api: endpoint.api, hasDefaultEffort: options.effort !== settings.effort };
      if (refusesReasoning || adapt(adaptations, sent, received)) return call(prompt, bounds);
    }
    const output = streamedTokens(events);
    const waited = received.broke === 'silence' || performance.now() - startedAt > BILLED_AFTER_MS;
    const isBilled = output > 0 || (waited && error.is === 'outage');
    const usage = usageOf(priced, { ...NO_TOKENS, input: estimateTokens(request), output });
    return { ...error, detail: redact(error.detail), ...(isBilled && { usage }) };
  }

  return {
    name: given.model,
    price: priceOf(priced),
    complete: call,
    [Symbol.asyncDispose]: client[Symbol.asyncDispose],
  };
}

function whyUnfinished({ status, broke }: Received, { silenceMs }: Bounds): string {
  if (broke === 'silence') return `did not answer in time (timeouts.idle is ${formatDuration(silenceMs)})`;
  if (status === 0 && broke) return `could not be reached: ${rootCause(broke)}`;
  return `broke off its reply${broke ? `: ${rootCause(broke)}` : ''}`;
}

const rootCause = (error: Error): string =>
  error.cause instanceof Error ? rootCause(error.cause) : error.message || String(Reflect.get(error, 'code'));

/** Reasoning and signatures go back only to the model that made them. */
const withItemsOf = (source: string | false, message: ModelMessage): ModelMessage =>
  message.is === 'reply' && message.native.source !== source
    ? { ...message, native: { ...message.native, items: [] } }
    : message;

function countTokens({ tokens, text, calls }: RawReply, request: object): Tokens {
  const stated = tokens.input || estimateTokens(request);
  // More cached tokens than input tokens: this server counts them apart.
  const cachedInAll = tokens.cached + tokens.cacheWritten;
  const input = cachedInAll > stated ? stated + cachedInAll : stated;
  const output = tokens.input ? tokens.output : tokens.output || estimateTokens([text, calls]);
  return { ...tokens, input, output };
}

function streamedTokens(events: unknown[]): number {
  const text = [...JSON.stringify(events).matchAll(STREAMED_TEXT)].map(([, piece]) => piece).join('');
  return text ? estimateTokens(text) : 0;
}
