import OpenAI, { APIError } from 'openai';
import { EnvHttpProxyAgent, fetch } from 'undici';
import type { z } from 'zod';
import type { Endpoint } from './endpoint.ts';

const MAX_REPLY_BYTES = 16 * 2 ** 20;

/** The SDK keeps only an error body's `error` field, and many servers put the reason elsewhere. */
class Client extends OpenAI {
  protected override makeStatusError(status: number, body: object, text = '', headers: Headers) {
    return new APIError(status, body ?? { message: text }, text, headers);
  }
}

export type Bounds = { signal: AbortSignal; silenceMs: number };

export function openClient({ baseUrl, key, route }: Endpoint) {
  // By default these timeouts end a request after 300 s of silence, whatever the SDK's timeout is.
  const dispatcher = new EnvHttpProxyAgent({ ...route, headersTimeout: 0, bodyTimeout: 0 });
  // The SDK's own headers are not sent: it takes some of them from this process's environment.
  const headers = {
    accept: 'application/json',
    'content-type': 'application/json',
    'user-agent': 'handoff',
    ...(key && { authorization: `Bearer ${key}` }),
  };

  const client = new Client({
    baseURL: baseUrl,
    apiKey: 'sent in the headers above',
    logLevel: 'off',
    // The workflow handles retries.
    maxRetries: 0,
    // The body is read here so that the SDK's timeout, which ends when this returns, covers it.
    async fetch(url, { method, body, signal } = {}) {
      const sent = typeof body === 'string' ? body : null;
      const response = await fetch(String(url), { method, body: sent, signal, headers, dispatcher });
      const chunks: Uint8Array[] = [];
      let bytes = 0;
      for await (const chunk of response.body ?? []) {
        bytes += chunk.length;
        if (bytes > MAX_REPLY_BYTES) throw new Error('the reply is larger than 16 MB');
        chunks.push(chunk);
      }
      const init = { status: response.status, headers: [...response.headers] };
      return new Response(bytes > 0 ? Buffer.concat(chunks) : null, init);
    },
  });

  function send(path: string, { signal, silenceMs }: Bounds, json?: object) {
    // Truncation can leave half a surrogate pair, which makes servers refuse the whole request.
    const body = JSON.stringify(json, (_, part) => (typeof part === 'string' ? part.toWellFormed() : part));
    // A signal of its own, because the SDK never removes its listener.
    const options = { body, headers, timeout: silenceMs, signal: AbortSignal.any([signal]) };
    return json ? client.post(path, options) : client.get(path, options);
  }

  return {
    send,
    /** A request to an optional endpoint. Undefined if it fails, or if the reply has another shape. */
    async ask<T>(shape: z.ZodType<T>, path: string, bounds: Bounds, json?: object): Promise<T | undefined> {
      return shape.safeParse(await send(path, bounds, json).catch(() => bounds.signal.throwIfAborted())).data;
    },
    [Symbol.asyncDispose]: () => dispatcher.destroy(),
  };
}
