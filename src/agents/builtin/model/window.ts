// Asks a server for its context window. Each kind tells it in its own way.
import type OpenAI from 'openai';
import { z } from 'zod';

const ASK_MS = 5000;
const LOAD_MS = 300_000;

const Size = z.int().positive().optional().catch(undefined);
const Models = z.object({
  data: z.array(
    z.object({ id: z.string(), max_model_len: Size, context_length: Size, context_window: Size }),
  ),
});
const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: Size }) });
const OllamaRunning = z.object({ models: z.array(z.object({ name: z.string(), context_length: Size })) });

export async function askWindow(
  client: OpenAI,
  model: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  const root = client.baseURL.replace(/\/v1$/, '');
  // A signal for each request, because the SDK never removes its listener.
  const within = (timeout: number) => ({ timeout, signal: AbortSignal.any([signal]) });
  const get = async <T>(url: string, shape: z.ZodType<T>) =>
    shape.safeParse(await client.get(url, within(ASK_MS)).catch(() => null)).data;

  // vLLM, and most hosted gateways.
  async function listed() {
    const entry = (await get('/models', Models))?.data.find(({ id }) => id === model);
    return entry?.max_model_len ?? entry?.context_length ?? entry?.context_window;
  }

  async function llamaCpp() {
    return (await get(`${root}/props`, LlamaProps))?.default_generation_settings.n_ctx;
  }

  // Ollama cuts a long prompt without a word, and tells its real window only once the model is loaded.
  async function ollama() {
    const running = () => get(`${root}/api/ps`, OllamaRunning);
    if (!(await running())) return undefined;
    await client.post(`${root}/api/generate`, { body: { model }, ...within(LOAD_MS) }).catch(() => null);
    const names = [model, `${model}:latest`];
    return (await running())?.models.find(({ name }) => names.includes(name))?.context_length;
  }

  return (await listed()) ?? (await llamaCpp()) ?? (await ollama());
}
