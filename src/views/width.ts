// How many columns text takes. The library that knows emoji and wide scripts takes longer to load than `status`
// takes to run, so it is loaded only for text that needs it.
import { createRequire } from 'node:module';
import type truncatedWidth from 'fast-string-truncated-width';

const NARROW = /^[ -~¡-¬¯-˿…‘’“”–—█░⠀-⣿]*$/;

const library = (): typeof truncatedWidth =>
  createRequire(import.meta.url)('fast-string-truncated-width').default;

export const widthOfText = (text: string): number =>
  NARROW.test(text) ? text.length : library()(text).width;

/** The start of `text` that fits. */
export const fitting = (text: string, limit: number): string =>
  text.slice(0, NARROW.test(text) ? limit : library()(text, { limit }).index);
