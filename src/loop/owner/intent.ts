// Works out what the owner's words say, before they are sent. Whatever is in doubt is not a yes.
import { UserError } from '../../errors.ts';
import type { Question } from '../schema/loop.ts';
import type { Intent } from '../schema/message.ts';
import { APPROVE, REJECT } from '../state/questions.ts';

const LONGEST_WORDS = 20_000;
/** Paths are the only part of an answer that the workflow holds. */
const LONGEST_BOUNDARY = 2000;

export function assertFewWords(words: string): void {
  if (words.length <= LONGEST_WORDS) return;
  throw new UserError(
    `That is ${words.length} characters, and the limit is ${LONGEST_WORDS}. Please shorten it.`,
  );
}

export const intentOf = (words: string, options: string[]): Intent => ({
  option: optionIn(words, options) ?? null,
  consent: consentIn(words),
});

type Asked = Pick<Question, 'id' | 'options' | 'recommended'> & { topic: string };

/** The option that an answer picks. `picked` may name it in any letter case, or by its number. */
export function choiceOf({ id, topic, options, recommended }: Asked, words: string, picked: string | null) {
  if (picked !== null) {
    const option = optionIn(picked, options) ?? options[Number(picked) - 1];
    if (option !== undefined) return option;
    if (picked === APPROVE || picked === REJECT) return (picked === APPROVE && recommended) || picked;
    const offered = options.length > 0 ? `Its options are: ${options.join(', ')}.` : 'Answer it in words.';
    throw new UserError(`Question ${id} has no option "${picked}". ${offered}`);
  }
  if (topic === 'start' && asksForChange(words)) return null;
  const consent = options.includes(APPROVE) ? consentIn(words).is : null;
  return optionIn(words, options) ?? (consent === 'yes' ? APPROVE : consent === 'no' ? REJECT : null);
}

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

function consentIn(words: string): Intent['consent'] {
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
  if (!negated && paths.every(isPath) && paths.join().length <= LONGEST_BOUNDARY)
    return { is: 'within', paths };
  return { is: assents ? 'qualified' : 'unclear' };
}

/** As in "yes, and drop the XML work", which does not approve the plan as it stands. */
const asksForChange = (words: string): boolean =>
  /\b(also|add|drop|skip|remove|leave out|split|swap|replace)\b/i.test(words);

const OBJECT = /\s+(it|this|that|(this|that|the) (one|item|gate))(\s+(too|first))?$/;

/** The option that the words name and add nothing to: "SQLite", "Drop it.", or its number in the list shown. */
function optionIn(words: string, options: string[]): string | undefined {
  const plain = (text: string) => text.trim().toLowerCase().replace(/\s+/g, ' ').replace(/[.!]$/, '');
  const named = (text: string) => options.find((option) => plain(option) === text);
  const said = plain(words);
  // If the options contain digits, a number may be the answer itself and not a position in the list.
  const isPosition = /^\d$/.test(said) && !options.some((option) => /\d/.test(option));
  return isPosition ? options[Number(said) - 1] : (named(said) ?? named(said.replace(OBJECT, '')));
}
