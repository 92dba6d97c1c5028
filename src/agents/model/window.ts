// Finds a model's context window. Each kind of server reports it differently.
import { calcPrice } from '@pydantic/genai-prices';
import { z } from 'zod';
import { isLoopback } from '../../http-proxy.ts';
import type { AgentSetup } from '../pass/agent.ts';
import { openClient } from './client.ts';
import { type Endpoint, endpointOf } from './endpoint.ts';

export const DEFAULT_WINDOW = 32_768;
const ASK_MS = 5000;
const LOAD_MS = 300_000;

const Size = z.int().positive().optional().catch(undefined);
const Listed = z.object({ id: z.string(), max_model_len: Size, context_length: Size, context_window: Size });
const Models = z.object({ data: z.array(Listed) });
const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: Size }) });
const OllamaRunning = z.object({ models: z.array(z.object({ name: z.string(), context_length: Size })) });

/** Undefined if neither the settings, the server nor the price list tell it. */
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
