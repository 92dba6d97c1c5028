// Ranks texts by meaning, where the endpoint serves embeddings. A text's vector is paid for once in a loop.
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { writeAtomically } from '../../../home/files.ts';
import { hashOf } from '../../../home/hash.ts';
import { batches, rankedBy } from '../../../lists.ts';
import { openModelClient } from '../../model/client.ts';
import { Count, estimateTokens, NO_TOKENS } from '../../model/dialects/dialect.ts';
import { endpointOf } from '../../model/endpoint.ts';
import { usageOf } from '../../model/prices.ts';
import type { ToolContext } from './tool.ts';

const BATCH = 64;
const PREFERRED = 'text-embedding-3-small';

const Models = z.object({ data: z.array(z.object({ id: z.string() })) });
const Vectors = z.object({
  data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ prompt_tokens: Count }).optional(),
});

/** Nearest first. Null where there are no embeddings, the endpoint fails, or the budget is spent. */
export async function byMeaning<T extends { text: string }>(query: string, among: T[], context: ToolContext) {
  if (context.setup.settings.embeddingModel === 'none' || among.length === 0) return null;
  const vectors = await vectorsOf([query, ...among.map(({ text }) => text)], context);
  const sought = vectors?.get(query);
  if (!vectors || !sought) return null;
  const nearness = (text: string) =>
    vectors.get(text)?.reduce((sum, part, index) => sum + part * (sought[index] ?? 0), 0) ?? 0;
  return rankedBy(among, ({ text }) => nearness(text));
}

async function vectorsOf(texts: string[], context: ToolContext): Promise<Map<string, Float32Array> | null> {
  const { setup, engine, meter, journal, timeouts, signal } = context;
  const { embeddingModel, prices } = setup.settings;
  const endpoint = endpointOf(setup);
  if (endpoint.api === 'messages') return null;
  await using client = openModelClient(endpoint);
  const bounds = { signal, silenceMs: timeouts.idle };
  const models = embeddingModel ? undefined : await client.ask(Models, '/models', bounds);
  const listed = models?.data.map(({ id }) => id) ?? [];
  const model =
    embeddingModel ?? listed.find((id) => id === PREFERRED) ?? listed.find((id) => /embed/i.test(id));
  if (!model) return null;

  await mkdir(engine.indexFolder, { recursive: true });
  const fileOf = (text: string) =>
    join(engine.indexFolder, hashOf(`${endpoint.baseUrl} ${model}\0${text}`, 64));
  const vectors = new Map<string, Float32Array>();
  for (const text of texts) {
    const bytes = await readFile(fileOf(text)).catch(() => null);
    // A power cut can leave a file empty.
    if (bytes?.length) vectors.set(text, new Float32Array(new Uint8Array(bytes).buffer));
  }
  const unknown = [...new Set(texts)].filter((text) => !vectors.has(text));
  for (const input of batches(unknown, BATCH)) {
    const reply = !meter.exhausted() && (await client.ask(Vectors, '/embeddings', bounds, { model, input }));
    if (!reply) return null;
    const tokens = { ...NO_TOKENS, input: reply.usage?.prompt_tokens || estimateTokens(input) };
    const usage = usageOf({ ...endpoint, model, prices }, tokens);
    await meter.charge(usage);
    await journal.append({ is: 'embedded', usage });
    for (const [position, text] of input.entries()) {
      const numbers = reply.data.find(({ index }) => index === position)?.embedding;
      if (!numbers) return null;
      vectors.set(text, await store(fileOf(text), numbers));
    }
  }
  return vectors;
}

/** Normalises the vector, so that cosine similarity is a dot product. */
async function store(file: string, numbers: number[]): Promise<Float32Array> {
  const length = Math.sqrt(numbers.reduce((sum, part) => sum + part * part, 0)) || 1;
  const vector = Float32Array.from(numbers, (part) => part / length);
  await writeAtomically(file, vector);
  return vector;
}
