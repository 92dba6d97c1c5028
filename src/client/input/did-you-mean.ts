import { closest, distance } from 'fastest-levenshtein';

const MAX_WORD_LENGTH = 64;

/** ` Did you mean "x"?` if one of `known` is close to `word`, and otherwise the empty string. */
export function didYouMean(word: string, known: string[]): string {
  if (known.length === 0 || word.length > MAX_WORD_LENGTH) return '';
  const nearest = closest(word.toLowerCase(), known);
  const isClose = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, nearest.length / 2);
  return isClose ? ` Did you mean "${nearest}"?` : '';
}
