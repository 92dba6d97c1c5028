// Reads a yes or a no out of the owner's words. Whatever is in doubt is not a yes.

const ASSENT = [
  'y|yes|yep|yeah|yup|ok|okay|sure|fine|of course|lgtm|no (problem|objections?|worries)',
  '(do|ship|land|allow|approve) it|approved?|accept(ed)?|agreed?|allow(ed)?|granted',
  'go( ahead| on| for it)?|start|proceed|continue',
  "(looks|sounds|that['’]s|that is|it['’]s) (good|fine|ok|okay)( to me| by me)?",
].join('|');
const COURTESY = 'please|thanks|thank you|now|(just |only )?this (once|time)';
const PLEASANTRIES = new RegExp(`\\b(${ASSENT}|${COURTESY})\\b|[\\s,;.!]`, 'gi');
const OPENS_WITH_ASSENT = new RegExp(`^(please )?(${ASSENT})\\b`, 'i');
/** These stay a yes when a reason follows. Others do not: "go back", "start over", "fine, undo it". */
const FIRM_YES = /^(yes|yep|yeah|yup|approved?|go ahead|lgtm|looks good)\b/i;
const NO = /^(n|no|nope|nah|reject(ed)?|deny|denied|never|don['’]t|do not)\b/i;
const RESERVATION =
  /\b(but|only|just|except|unless|if|no|not|never|without|provided|as long|instead|however|(al)?though|apart from|other than)\b|n['’]t\b|\?/i;
const BOUNDARY = /\b(?:only|just)\s+(?:(?:under|in|inside|within|for|to)\s+)?(.+)$/is;
const PATH = /^[^\s/]*[/*.]\S*$/;

export type Stance =
  | { is: 'yes' }
  | { is: 'no'; bare: boolean }
  /** "yes, but only under test/legacy" */
  | { is: 'within'; paths: string[] }
  /** It opens as a yes, and goes on in a way that may take it back. */
  | { is: 'torn' }
  | { is: 'unclear' };

export function stanceOf(words: string): Stance {
  const said = words.trim().replace(/[.!]+$/, '');
  const assents = OPENS_WITH_ASSENT.test(said);
  if (assents && said.replace(PLEASANTRIES, '') === '') return { is: 'yes' };
  if (FIRM_YES.test(said) && !RESERVATION.test(said)) return { is: 'yes' };
  if (!assents && NO.test(said))
    return { is: 'no', bare: /^[\s,]*(thanks|thank you)?$/i.test(said.replace(NO, '')) };

  const named = (BOUNDARY.exec(said)?.[1] ?? '').split(/\s*,\s*(?:and\s+)?|\s+(?:and|or)\s+/);
  const paths = named.map((path) => path.replace(/^["'`]|["'`]$/g, ''));
  const afterPreposition = /\b(under|in|inside|within)\s/i.test(said);
  const isPath = (path: string) => PATH.test(path) || (afterPreposition && /^[\w-]+$/.test(path));
  const negated = /\b(not|except|never)\b/i.test(said);
  if (!negated && paths.every(isPath)) return { is: 'within', paths };
  return { is: assents ? 'torn' : 'unclear' };
}

/** As in "yes, and drop the XML work", which is no yes to the plan as it stands. */
export const asksForChange = (words: string): boolean =>
  /\b(also|add|drop|skip|remove|leave out|split|swap|replace)\b/i.test(words);

const OBJECT = /\s+(it|this|that|(this|that|the) (one|item|gate))(\s+(too|first))?$/;

/** The option that the words name and add nothing to: "SQLite", "Drop it.", or its number in the list shown. */
export function optionIn(words: string, options: string[]): string | undefined {
  const plain = (text: string) => text.trim().toLowerCase().replace(/\s+/g, ' ').replace(/[.!]$/, '');
  const named = (text: string) => options.find((option) => plain(option) === text);
  const said = plain(words);
  // Among options that hold figures, a number may be a figure of the owner's own.
  const isPlace = /^\d$/.test(said) && !options.some((option) => /\d/.test(option));
  return isPlace ? options[Number(said) - 1] : (named(said) ?? named(said.replace(OBJECT, '')));
}
