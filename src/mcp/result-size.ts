import { z } from 'zod';
import { printableJson } from '../views/text.ts';

const MAX_RESULT_LENGTH = 50_000;
const MAX_TEXT_LENGTH = 20_000;
const MAX_ENTRIES = 200;
const PAGE_CHARACTERS = 12_000;
const PREVIEW_CHARACTERS = 2500;

const Offset = z.int().min(0).default(0);
export const From = Offset.describe('Where to continue: the "next" value of the previous result.');

export function clipped(text: string, most = MAX_TEXT_LENGTH): string {
  if (text.length <= most) return text;
  const start = text.slice(0, most).replace(/[\ud800-\udbff]$/, '');
  return `${start}\n[${text.length - start.length} more characters are left out.]`;
}

/** The result as JSON. If it is too long, this retries with a smaller `share` of the limits on texts and lists. */
export function resultText(result: unknown, share = 1): string {
  const entries = Math.ceil(MAX_ENTRIES * share);
  const json = JSON.stringify(result, (key, value) => {
    if (typeof value === 'string') return clipped(value, Math.ceil(MAX_TEXT_LENGTH * share));
    // A page stays whole, or its `next` would skip entries.
    if (!Array.isArray(value) || value.length <= entries || key === 'shown') return value;
    return [...value.slice(0, entries), `[${value.length - entries} more are left out.]`];
  });
  const text = printableJson(json);
  return text.length > MAX_RESULT_LENGTH && entries > 1 ? resultText(result, share / 2) : text;
}

/** As many whole entries as fit, and at least one. */
function fitting<Entry>(entries: Entry[], characters: number): Entry[] {
  let used = 0;
  const end = entries.findIndex((entry) => {
    used += resultText(entry).length;
    return used > characters;
  });
  return entries.slice(0, Math.min(MAX_ENTRIES, end < 0 ? entries.length : Math.max(1, end)));
}

export function page<Entry>(entries: Entry[], from: number, characters = PAGE_CHARACTERS) {
  const shown = fitting(entries.slice(from), characters);
  const end = from + shown.length;
  return { total: entries.length, shown, next: end < entries.length ? end : null };
}

/** The first few entries of a list that has no paging. */
export const preview = <Entry>(entries: Entry[]) => ({
  total: entries.length,
  shown: fitting(entries, PREVIEW_CHARACTERS),
});
