// Reads a yes or a no out of the owner's words. Whatever is in doubt is not a yes.

const YES = /^(y|yes|yep|yeah|ok|okay|sure|approved?|go|go ahead|start|fine|lgtm|looks good|proceed)\b/i;
const NO = /^(n|no|nope|reject(ed)?|deny|never|don['’]t|do not)\b/i;
const RESERVATION =
  /\b(but|only|just|except|unless|if|no|not|never|without|provided|as long|instead)\b|n['’]t\b|\?/i;
const BOUNDARY = /\b(?:only|just)\s+(?:(?:under|in|inside|within|for|to)\s+)?(.+)$/is;
const PATH = /^[^\s/]*[/*.]\S*$/;

export type Stance =
  | { is: 'yes' }
  | { is: 'no'; bare: boolean }
  /** "yes, but only under test/legacy" */
  | { is: 'within'; paths: string[] }
  | { is: 'unclear' };

export function stanceOf(words: string): Stance {
  const said = words.trim().replace(/[.!]+$/, '');
  if (NO.test(said)) return { is: 'no', bare: said.replace(NO, '') === '' };
  if (YES.test(said) && !RESERVATION.test(said)) return { is: 'yes' };

  const named = (BOUNDARY.exec(said)?.[1] ?? '').split(/\s*,\s*(?:and\s+)?|\s+(?:and|or)\s+/);
  const paths = named.map((path) => path.replace(/^["'`]|["'`]$/g, ''));
  const afterPreposition = /\b(under|in|inside|within)\s/i.test(said);
  const isPath = (path: string) => PATH.test(path) || (afterPreposition && /^[\w-]+$/.test(path));
  const negated = /\b(not|except|never)\b/i.test(said);
  return !negated && paths.every(isPath) ? { is: 'within', paths } : { is: 'unclear' };
}
