// A result goes into a model's context, so none may grow with the loop. Whatever is left out is said to be.
import { z } from 'zod';

const LONGEST_TEXT = 20_000;
const MOST_ENTRIES = 200;
const PAGE_CHARACTERS = 12_000;
const GLIMPSE_CHARACTERS = 2500;

export const From = z
  .int()
  .nonnegative()
  .default(0)
  .describe('Where to go on: the "next" of the last result.');

/** A replacer for JSON.stringify. */
export function clipped(_key: string, value: unknown): unknown {
  if (typeof value === 'string' && value.length > LONGEST_TEXT)
    return `${value.slice(0, LONGEST_TEXT)}\n[${value.length - LONGEST_TEXT} more characters are left out.]`;
  if (Array.isArray(value) && value.length > MOST_ENTRIES)
    return [...value.slice(0, MOST_ENTRIES), `[${value.length - MOST_ENTRIES} more are left out.]`];
  return value;
}

/** As many whole entries as fit, and at least one. */
function fitting<Entry>(entries: Entry[], characters: number): Entry[] {
  let used = 0;
  const end = entries.findIndex((entry) => {
    used += JSON.stringify(entry, clipped).length;
    return used > characters;
  });
  return entries.slice(0, Math.min(MOST_ENTRIES, end < 0 ? entries.length : Math.max(1, end)));
}

export function page<Entry>(entries: Entry[], from: number) {
  const shown = fitting(entries.slice(from), PAGE_CHARACTERS);
  const end = from + shown.length;
  return { total: entries.length, shown, next: end < entries.length ? end : null };
}

/** The first few, of a list that is not a result's main one. */
export const glimpse = <Entry>(entries: Entry[]) => ({
  total: entries.length,
  shown: fitting(entries, GLIMPSE_CHARACTERS),
});
