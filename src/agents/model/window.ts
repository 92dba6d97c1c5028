// Finds a model's context window.
import { calcPrice, findProvider } from '@pydantic/genai-prices';
import { z } from 'zod';
import type { AgentSetup } from '../pass/agent.ts';
import { openModelClient } from './client.ts';
import { endpointOf, type ModelEndpoint } from './endpoint.ts';
import { makerOf, VENDORS } from './vendors.ts';

export const DEFAULT_WINDOW = 32_768;
/** For a vendor's model that is newer than the price list. */
const VENDOR_WINDOW = 200_000;
const ASK_MS = 5000;
const LOAD_MS = 300_000;

// Each kind of server reports a model's context window differently.
const Size = z.int().positive().optional().catch(undefined);
const Listed = z.object({
  id: z.string(),
  max_input_tokens: Size,
  max_model_len: Size,
  context_length: Size,
  context_window: Size,
});
const Models = z.object({ data: z.array(Listed) });
const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: Size }) });
const OllamaRunning = z.object({ models: z.array(z.object({ name: z.string(), context_length: Size })) });

/** The context window. Undefined if neither the settings, the server nor the price list tell it. */
export async function windowOf(setup: AgentSetup, signal: AbortSignal): Promise<number | undefined> {
  const endpoint = endpointOf(setup);
  const { baseUrl, model, isHosted, isAzure } = endpoint;
  const listed = (at?: { providerApiUrl: string }) =>
    isHosted ? calcPrice({}, model, at)?.model.context_window : undefined;
  const known = setup.settings.contextWindow ?? listed({ providerApiUrl: baseUrl });
  const isVendors = isHosted && (isAzure || makerOf(model) || findProvider({ providerApiUrl: baseUrl }));
  // Ask an unlisted server before trusting the vendor's figure: it may run the model with a much smaller window.
  return known ?? (await askServer(endpoint, signal)) ?? listed() ?? (isVendors ? VENDOR_WINDOW : undefined);
}

async function askServer(endpoint: ModelEndpoint, signal: AbortSignal): Promise<number | undefined> {
  const { baseUrl, model } = endpoint;
  const root = baseUrl.replace(/\/v1$/, '');
  await using client = openModelClient(endpoint);
  const get = <T>(url: string, shape: z.ZodType<T>) => client.ask(shape, url, { signal, silenceMs: ASK_MS });

  // vLLM, Anthropic and most hosted gateways.
  const entry = (await get('/models', Models))?.data.find(({ id }) => id === model);
  const listed =
    entry?.max_model_len ?? entry?.context_length ?? entry?.context_window ?? entry?.max_input_tokens;
  if (VENDORS.some(({ origin }) => baseUrl.startsWith(`${origin}/`))) return listed;
  const stated = listed ?? (await get(`${root}/props`, LlamaProps))?.default_generation_settings.n_ctx;

  // Ollama truncates long prompts silently, and reports its real window only once the model is loaded.
  const running = () => get(`${root}/api/ps`, OllamaRunning);
  if (stated || !(await running())) return stated;
  await client.ask(z.unknown(), `${root}/api/generate`, { signal, silenceMs: LOAD_MS }, { model });
  return (await running())?.models.find(({ name }) => [model, `${model}:latest`].includes(name))
    ?.context_length;
}
