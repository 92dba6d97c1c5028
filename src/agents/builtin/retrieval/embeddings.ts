// Ranks texts by meaning, where the endpoint serves embeddings. A text's vector is paid for once in a loop.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentSetup, Equipped } from '../../agent.ts';
import { openClient } from '../model/client.ts';
import { Count } from '../model/dialect.ts';
import { endpointOf } from '../model/endpoint.ts';
import { estimateTokens } from '../model/model.ts';
import { costOf } from '../model/prices.ts';

const BATCH = 64;
const PREFERRED = 'text-embedding-3-small';

const Models = z.object({ data: z.array(z.object({ id: z.string() })) });
const Vectors = z.object({
  data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ prompt_tokens: Count }).optional(),
});

export type Embeddings = {
  /** Nearest first. Null where there are no embeddings, the endpoint fails, or the budget is spent. */
  rank<T extends { text: string }>(query: string, among: T[], signal: AbortSignal): Promise<T[] | null>;
};

type Accounts = Pick<Equipped<unknown>, 'engine' | 'meter' | 'journal' | 'timeouts'>;

export function embeddingsAt(setup: AgentSetup, { engine, meter, journal, timeouts }: Accounts): Embeddings {
  const { embeddingModel, prices } = setup.settings;
  const endpoint = endpointOf(setup);

  async function vectorsOf(texts: string[], signal: AbortSignal): Promise<Map<string, Float32Array> | null> {
    await using connection = openClient(endpoint, setup.environment);
    const ask = async <T>(shape: z.ZodType<T>, path: string, body?: object) => {
      const bounds = { timeout: timeouts.idle, signal: AbortSignal.any([signal]) };
      const { client } = connection;
      const reply = await (body ? client.post(path, { body, ...bounds }) : client.get(path, bounds)).catch(
        () => signal.throwIfAborted(),
      );
      return shape.safeParse(reply).data;
    };
    const listed = embeddingModel ? [] : ((await ask(Models, '/models'))?.data.map(({ id }) => id) ?? []);
    const model =
      embeddingModel ?? listed.find((id) => id === PREFERRED) ?? listed.find((id) => /embed/i.test(id));
    if (!model) return null;

    const store = await openStore(engine.indexFolder, `${endpoint.baseUrl} ${model}`);
    const vectors = await store.read(texts);
    const unknown = [...new Set(texts)].filter((text) => !vectors.has(text));
    for (let at = 0; at < unknown.length; at += BATCH) {
      const input = unknown.slice(at, at + BATCH);
      const reply = !meter.exhausted() && (await ask(Vectors, '/embeddings', { model, input }));
      if (!reply) return null;
      const inputTokens = reply.usage?.prompt_tokens || estimateTokens(input);
      const tokens = { input: inputTokens, cached: 0, cacheWritten: 0, output: 0 };
      const usd = costOf({ baseUrl: endpoint.baseUrl, model, prices }, tokens);
      const usage = { inputTokens, cachedTokens: 0, outputTokens: 0, usd };
      await meter.charge(usage);
      await journal.append({ is: 'embedded', usage });
      for (const [position, text] of input.entries()) {
        const numbers = reply.data.find(({ index }) => index === position)?.embedding;
        if (!numbers) return null;
        vectors.set(text, await store.write(text, numbers));
      }
    }
    return vectors;
  }

  return {
    async rank(query, among, signal) {
      if (embeddingModel === 'none' || among.length === 0) return null;
      const vectors = await vectorsOf([query, ...among.map(({ text }) => text)], signal);
      const sought = vectors?.get(query);
      if (!vectors || !sought) return null;
      const nearness = (text: string) =>
        vectors.get(text)?.reduce((sum, part, index) => sum + part * (sought[index] ?? 0), 0) ?? 0;
      return among
        .map((one) => ({ one, score: nearness(one.text) }))
        .sort((a, b) => b.score - a.score)
        .map(({ one }) => one);
    },
  };
}

/** Vectors of length one, each in a file that is named by a hash of the model and the text. */
async function openStore(folder: string, model: string) {
  await mkdir(folder, { recursive: true });
  const fileOf = (text: string) =>
    join(folder, createHash('sha256').update(`${model}\0${text}`).digest('hex'));
  return {
    async read(texts: string[]) {
      const vectors = new Map<string, Float32Array>();
      for (const text of texts) {
        const bytes = await readFile(fileOf(text)).catch(() => null);
        // A power cut can leave a file empty.
        if (bytes?.length) vectors.set(text, new Float32Array(new Uint8Array(bytes).buffer));
      }
      return vectors;
    },
    async write(text: string, numbers: number[]) {
      const length = Math.sqrt(numbers.reduce((sum, part) => sum + part * part, 0)) || 1;
      const vector = Float32Array.from(numbers, (part) => part / length);
      const draft = join(folder, `${randomUUID()}.new`);
      await writeFile(draft, vector);
      await rename(draft, fileOf(text));
      return vector;
    },
  };
}
