// A model behind any OpenAI-compatible endpoint. Calls are not retried here, because the workflow handles retries.

import { calcPrice } from '@pydantic/genai-prices';
import { APIConnectionTimeoutError, APIError } from 'openai';
import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { isLoopback } from '../../http-proxy.ts';
import type { Usage } from '../../loop/state/usage.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import type { Call, Native } from '../journal/segments.ts';
import type { AgentSetup } from '../pass/agent.ts';
import { formatDuration } from '../pass/clock.ts';
import { normalizeCalls } from './calls.ts';
import { chat } from './chat.ts';
import { type Bounds, openClient } from './client.ts';
import { estimateTokens, type Message, type Prompt, type RawReply, type Tokens } from './dialect.ts';
import { type Endpoint, endpointOf } from './endpoint.ts';
import { classifyError, errorIn, type ModelError } from './errors.ts';
import { priceOf, usageOf } from './prices.ts';
import { responses } from './responses.ts';

/** A reply that a content filter cut short still has usage, because it is billed. */
type ModelReply = {
  is: 'reply';
  text: string;
  calls: Call[];
  native: Native;
  usage: Usage;
  isFiltered: boolean;
};

export type Model = ReturnType<typeof openModel>;

export function openModel(setup: AgentSetup) {
  const { settings, environment } = setup;
  const endpoint = endpointOf(setup);
  const { baseUrl, api } = endpoint;
  const client = openClient(endpoint);
  const dialect = { chat, responses }[api];
  const redact = redactor(environment);
  const priced = (model: string) => ({ baseUrl, model, prices: settings.prices });
  let models = [endpoint.model, ...(settings.fallbackModels ?? [])];

  async function call(model: string, prompt: Prompt, bounds: Bounds): Promise<ModelReply | ModelError> {
    const source = `${model} at ${baseUrl}${dialect.path}`;
    const messages = prompt.messages.map((message) => withoutForeignItems(source, message));
    const request = dialect.request(model, { ...prompt, messages });
    let response: Response;
    try {
      response = await client.send(dialect.path, bounds, request).asResponse();
    } catch (error) {
      bounds.signal.throwIfAborted();
      if (!(error instanceof APIError)) throw error;
      if (error.status) return classifyError(source, error.status, error.error, error.headers);
      const why =
        error instanceof APIConnectionTimeoutError
          ? `did not answer in time (timeouts.idle is ${formatDuration(bounds.silenceMs)})`
          : `could not be reached: ${rootCause(error)}`;
      return { is: 'outage', detail: `${source} ${why}.`, waitMs: null };
    }
    const text = await response.text();
    const body = parseJson(text) ?? parseJson(/^data: ?(.*"error".*)$/m.exec(text)?.[1] ?? '') ?? text;
    const reply = errorIn(body) ? null : dialect.read(body);
    if (!reply) return classifyError(source, response.status, body, response.headers);
    const usage = usageOf(priced(model), countTokens(reply, request));
    const native = { source, items: reply.items };
    const isFiltered = reply.end === 'content_filter';
    return { is: 'reply', ...normalizeCalls(reply, prompt), native, usage, isFiltered };
  }

  return {
    name: endpoint.model,
    price: priceOf(priced(endpoint.model)),
    async complete(prompt: Prompt, bounds: Bounds): Promise<ModelReply | ModelError> {
      const [first = endpoint.model, ...fallbacks] = models;
      let outcome = await call(first, prompt, bounds);
      for (const model of fallbacks) {
        if (!('waitMs' in outcome)) break;
        const next = await call(model, prompt, bounds);
        // The pass stays with the model that answered, whose cache now holds the conversation.
        if (next.is === 'reply') models = [model, ...models.filter((other) => other !== model)];
        if (next.is === 'reply' || waitOf(next) < waitOf(outcome)) outcome = next;
      }
      return outcome.is === 'reply' ? outcome : { ...outcome, detail: redact(outcome.detail) };
    },
    [Symbol.asyncDispose]: client[Symbol.asyncDispose],
  };
}

const waitOf = (error: ModelError) =>
  'waitMs' in error ? (error.waitMs ?? 60_000) : Number.POSITIVE_INFINITY;

/** Reasoning and signatures go back only to the model that made them. */
const withoutForeignItems = (source: string, message: Message): Message =>
  message.is === 'reply' && message.native.source !== source
    ? { ...message, native: { source, items: [] } }
    : message;

function countTokens({ tokens, text, calls }: RawReply, request: object): Tokens {
  const stated = tokens.input || estimateTokens(request);
  // More cached tokens than input tokens: this server counts them apart.
  const cachedInAll = tokens.cached + tokens.cacheWritten;
  const input = cachedInAll > stated ? stated + cachedInAll : stated;
  const output = tokens.input ? tokens.output : tokens.output || estimateTokens([text, calls]);
  return { ...tokens, input, output };
}

const rootCause = (error: Error): string =>
  error.cause instanceof Error ? rootCause(error.cause) : error.message || String(Reflect.get(error, 'code'));

export const DEFAULT_WINDOW = 32_768;
const ASK_MS = 5000;
const LOAD_MS = 300_000;

// Each kind of server reports a model's context window differently.
const Size = z.int().positive().optional().catch(undefined);
const Listed = z.object({ id: z.string(), max_model_len: Size, context_length: Size, context_window: Size });
const Models = z.object({ data: z.array(Listed) });
const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: Size }) });
const OllamaRunning = z.object({ models: z.array(z.object({ name: z.string(), context_length: Size })) });

/** The context window. Undefined if neither the settings, the server nor the price list tell it. */
export async function windowOf(setup: AgentSetup, signal: AbortSignal): Promise<number | undefined> {
  const endpoint = endpointOf(setup);
  const { baseUrl, model } = endpoint;
  const listed = (at?: { providerApiUrl: string }) =>
    isLoopback(baseUrl) ? undefined : calcPrice({}, model, at)?.model.context_window;
  const known = setup.settings.contextWindow ?? listed({ providerApiUrl: baseUrl });
  // Ask an unlisted server before trusting the vendor's figure: it may run the model with a much smaller window.
  return known ?? (await askServer(endpoint, signal)) ?? listed();
}

async function askServer(endpoint: Endpoint, signal: AbortSignal): Promise<number | undefined> {
  const { baseUrl, model } = endpoint;
  const root = baseUrl.replace(/\/v1$/, '');
  await using client = openClient(endpoint);
  const get = <T>(url: string, shape: z.ZodType<T>) => client.ask(shape, url, { signal, silenceMs: ASK_MS });

  // vLLM, and most hosted gateways.
  const entry = (await get('/models', Models))?.data.find(({ id }) => id === model);
  const listed = entry?.max_model_len ?? entry?.context_length ?? entry?.context_window;
  const stated = listed ?? (await get(`${root}/props`, LlamaProps))?.default_generation_settings.n_ctx;

  // Ollama truncates long prompts silently, and reports its real window only once the model is loaded.
  const running = () => get(`${root}/api/ps`, OllamaRunning);
  if (stated || !(await running())) return stated;
  await client.ask(z.unknown(), `${root}/api/generate`, { signal, silenceMs: LOAD_MS }, { model });
  return (await running())?.models.find(({ name }) => [model, `${model}:latest`].includes(name))
    ?.context_length;
}
