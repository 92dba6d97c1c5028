// Texts are JSON blobs in the engine's repository. They never change, so they are cached for as long as there is room.

import { LRUCache } from 'lru-cache';
import { batches } from '../../lists.ts';
import type { ItemSummary } from '../../loop/schema/loop.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Read, Ref } from '../../loop/schema/texts.ts';
import { summarize } from '../../loop/state/items.ts';
import { objectId, readObjects, writeObject } from '../git/objects.ts';
import type { Repository } from '../repository.ts';

/** Keyed by repository too, since being here also says that the blob is stored there. */
const stored = new LRUCache<string, string>({
  maxSize: 32 * 2 ** 20,
  sizeCalculation: (json, key) => json.length + key.length,
});

const keyOf = (repo: Repository, ref: string) => `${repo.instance}:${ref}`;

const WRITES_AT_ONCE = 64;

export async function putText<T>(repo: Repository, value: T): Promise<Ref<T>> {
  const json = `${JSON.stringify(value, null, 2)}\n`;
  const body = Buffer.from(json);
  const ref = objectId(repo, 'blob', body);
  if (!stored.has(keyOf(repo, ref))) await writeObject(repo, 'blob', body);
  stored.set(keyOf(repo, ref), json);
  return ref;
}

export async function putTexts<T>(repo: Repository, values: T[]): Promise<Ref<T>[]> {
  const refs: Ref<T>[] = [];
  for (const batch of batches(values, WRITES_AT_ONCE))
    refs.push(...(await Promise.all(batch.map((value) => putText(repo, value)))));
  return refs;
}

export async function getText<T>(repo: Repository, ref: Ref<T>): Promise<T> {
  return (await readerOf(repo, [ref]))(ref);
}

/** Loads `refs` at once, for pure code to read. Each read gives a copy of its own. */
export async function readerOf(repo: Repository, refs: (string | null | undefined)[]): Promise<Read> {
  const texts = new Map(refs.flatMap((ref) => (ref ? [[ref, stored.get(keyOf(repo, ref))]] : [])));
  const missing = [...texts.keys()].filter((ref) => texts.get(ref) === undefined);
  for (const [ref, { body }] of await readObjects(repo, missing)) {
    const json = body.toString();
    texts.set(ref, json);
    stored.set(keyOf(repo, ref), json);
  }
  return (ref) => {
    const json = texts.get(ref);
    if (json === undefined) throw new Error(`The text ${ref} is not among those that were loaded.`);
    return JSON.parse(json);
  };
}

export async function storeItems(repo: Repository, specs: ItemSpec[]): Promise<ItemSummary[]> {
  const refs = await putTexts(repo, specs);
  return specs.map((spec, index) => summarize(spec, refs[index] ?? ''));
}
