// Sends requests to an endpoint through its vendor's SDK, and gives back whatever arrived, whole or not.
import OpenAI, { APIError } from 'openai';
import { Stream } from 'openai/core/streaming';
import { EnvHttpProxyAgent, fetch } from 'undici';
import type { z } from 'zod';
import { parseJson } from '../../format.ts';
import { END_OF_STREAM } from './dialects/dialect.ts';
import type { ModelEndpoint } from './endpoint.ts';

/** A stream spends some hundred bytes on each token. */
const MAX_REPLY_MB = 64;
const ENTRA_TOKEN = /^eyJ[\w-]+\.[\w-]+\./;
const SDK_OPTIONS = { apiKey: 'sent by headersFor', logLevel: 'off' } as const;

export type Bounds = { signal: AbortSignal; silenceMs: number };

/** `status` is 0 if no response began. `broke` says why the response did not end as it should. */
export type Received = { status: number; headers: Headers; text: string; broke?: 'silence' | Error };

export function openModelClient(given: ModelEndpoint) {
  // By default these timeouts end a request after 300 s of silence.
  const dispatcher = new EnvHttpProxyAgent({ ...given.route, headersTimeout: 0, bodyTimeout: 0 });

  async function exchange(url: unknown, init: RequestInit, { signal, silenceMs }: Bounds): Promise<Received> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), silenceMs);
    const received: Received = { status: 0, headers: new Headers(), text: '' };
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    try {
      const response = await fetch(String(url), {
        method: init.method,
        body: typeof init.body === 'string' ? init.body : null,
        headers: headersFor(given, new Headers(init.headers)),
        signal: AbortSignal.any([signal, silence.signal]),
        dispatcher,
      });
      Object.assign(received, { status: response.status, headers: new Headers([...response.headers]) });
      for await (const chunk of response.body ?? []) {
        timer.refresh();
        bytes += chunk.length;
        if (bytes > MAX_REPLY_MB * 2 ** 20) throw new Error(`the reply is larger than ${MAX_REPLY_MB} MB`);
        chunks.push(chunk);
      }
    } catch (error) {
      received.broke = silence.signal.aborted || !(error instanceof Error) ? 'silence' : error;
    }
    clearTimeout(timer);
    return { ...received, text: new TextDecoder().decode(Buffer.concat(chunks)) };
  }

  async function send(path: string, bounds: Bounds, json?: object, endpoint = given): Promise<Received> {
    const { baseUrl, query } = endpoint;
    // Truncation can leave half a surrogate pair, which makes servers refuse the whole request.
    const body = JSON.stringify(json, (_, part) => (typeof part === 'string' ? part.toWellFormed() : part));
    // The SDK only builds the request. Its own sending would drop what a broken stream had brought, which is billed.
    const options = { ...SDK_OPTIONS, defaultQuery: query };
    const call = {
      method: json ? 'post' : 'get',
      body,
      headers: { 'content-type': 'application/json' },
    } as const;
    const { url, req } =
      endpoint.api === 'messages'
        ? await new (await import('@anthropic-ai/sdk')).Anthropic({
            ...options,
            baseURL: baseUrl.replace(/\/v1$/, ''),
          }).buildRequest({ ...call, path: URL.canParse(path) ? path : `/v1${path}` })
        : await new OpenAI({ ...options, baseURL: baseUrl }).buildRequest({ ...call, path });
    const received = await exchange(url, req, bounds);
    bounds.signal.throwIfAborted();
    return received;
  }

  return {
    send,
    /** A request to an optional endpoint. Undefined if it fails, or if the reply has another shape. */
    async ask<T>(shape: z.ZodType<T>, path: string, bounds: Bounds, json?: object): Promise<T | undefined> {
      const { status, text } = await send(path, bounds, json);
      return status === 200 ? shape.safeParse(parseJson(text)).data : undefined;
    },
    [Symbol.asyncDispose]: () => dispatcher.destroy(),
  };
}

/** None if the server did not stream. An error, or an event that was cut short, ends the list. */
export async function eventsIn({ text }: Received): Promise<unknown[]> {
  const events: unknown[] = [];
  const stream = Stream.fromSSEResponse(
    new Response(`${text}\n\n`),
    new AbortController(),
    new OpenAI(SDK_OPTIONS),
  );
  try {
    for await (const event of stream) events.push(event);
    if (/^data: ?\[DONE\]/m.test(text)) events.push(END_OF_STREAM);
  } catch (error) {
    if (error instanceof APIError) events.push({ error: error.error });
  }
  return events;
}

/** Of the SDK's own headers only the API's version is sent: it takes some of the others from this process's environment. */
function headersFor({ api, key, isAzure }: ModelEndpoint, ofSdk: Headers): Record<string, string> {
  const version = ofSdk.get('anthropic-version');
  return {
    accept: 'application/json',
    'content-type': 'application/json',
    'user-agent': 'handoff',
    ...(version && { 'anthropic-version': version }),
    ...(key && { authorization: `Bearer ${key}` }),
    // Anthropic takes either header, and a gateway may know only one.
    ...(key && api === 'messages' && { 'x-api-key': key }),
    ...(key && isAzure && !ENTRA_TOKEN.test(key) && { 'api-key': key }),
  };
}
