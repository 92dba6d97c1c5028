// Operations on lists. An entry may come more than once, as test names, lines and words do.

type KeyOf<T> = (item: T) => string;

/** What is left of `items` once each of `others` has cancelled one item with the same key. */
export function without<T>(items: T[], others: T[], keyOf: KeyOf<T> = String): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    const count = counts.get(key) ?? 0;
    if (count > 0) counts.set(key, count - 1);
    return count === 0;
  });
}

/** Those of `names` that `others` also holds. */
export function among(names: string[], others: string[], keyOf?: KeyOf<string>): string[] {
  return without(names, without(names, others, keyOf));
}

export function difference<T>(before: T[], after: T[], keyOf?: KeyOf<T>): { added: T[]; removed: T[] } {
  return { added: without(after, before, keyOf), removed: without(before, after, keyOf) };
}

export function grouped<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** Highest score first. Each score is worked out once. */
export function rankedBy<T>(items: T[], scoreOf: (item: T) => number): T[] {
  const scored = items.map((item) => ({ item, score: scoreOf(item) }));
  return scored.sort((a, b) => b.score - a.score).map(({ item }) => item);
}

export const batches = <T>(items: T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

/** The entries of a list that is written with white space between them. */
export const wordList = (text: string): string[] => text.split(/\s+/);

/** The owner may type an item's or a question's id in any letter case. */
export const findById = <T extends { id: string }>(entries: T[], id: string): T | undefined =>
  entries.find((entry) => entry.id.toLowerCase() === id.toLowerCase());
