// Views build lines out of spans, and only render.ts turns spans into terminal codes. Text from a model, a test or
// the owner is therefore always escaped, and no view has to remember to do it.
import { createRequire } from 'node:module';
import type truncatedWidth from 'fast-string-truncated-width';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Span = string | { text: string; style: Style };
export type Paint = (text: string) => Span;

const styled =
  (style: Style): Paint =>
  (text) => ({ text, style });
export const bold = styled('bold');
export const dim = styled('dim');
export const red = styled('red');
export const green = styled('green');
export const yellow = styled('yellow');
export const cyan = styled('cyan');

// biome-ignore lint/suspicious/noControlCharactersInRegex: it has to match escape codes
export const COLOUR_CODES = /\x1b\[[\d;]*m/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Shows control and bidi characters as JSON escapes. Dropping them would hide them from an owner who signs off. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (found) =>
    found === '\n' ? '\\n' : `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Like `printable`, but keeps newlines and tabs, and drops colour codes. */
export const readable = (text: string): string =>
  text
    .replace(COLOUR_CODES, '')
    .replaceAll('\r\n', '\n')
    .replace(/[^\t\n]+/g, printable);

/** Like `printable`, for the characters that JSON.stringify leaves unescaped. The parsed value is unchanged. */
export const printableJson = (json: string): string => json.replace(/[\x7f-\u2069]+/g, printable);

/** The start of a text, on one line. */
export function gist(text: string, most = 160): string {
  const flat = text.replace(COLOUR_CODES, '').trim().replace(/\s+/g, ' ');
  return flat.length > most ? `${flat.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : flat;
}

export const textOf = (span: Span): string => printable(typeof span === 'string' ? span : span.text);

const NARROW = /^[ -~¡-¬¯-˿…‘’“”–—█░⠀-⣿]*$/;

/** Measures emoji and wide scripts. Loaded on demand, because loading it takes longer than all of `status`. */
const widthLibrary = (): typeof truncatedWidth =>
  createRequire(import.meta.url)('fast-string-truncated-width').default;

/** The width in terminal columns. */
export function widthOf(spans: Span[]): number {
  const text = spans.map(textOf).join('');
  return NARROW.test(text) ? text.length : widthLibrary()(text).width;
}

/** The start of `text` that fits. */
export const fitting = (text: string, limit: number): string =>
  text.slice(0, NARROW.test(text) ? limit : widthLibrary()(text, { limit }).index);
