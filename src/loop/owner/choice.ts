// The option that an answer picks. The sender works this out, since the workflow never sees the words.
// Words pick an option only by being its name, or a bare yes or no. Nothing is read into any others.
import { UserError } from '../../errors.ts';
import type { Question } from '../schema/loop.ts';
import { APPROVE, REJECT } from '../state/questions.ts';

/** Words that mean something else in another language are left out, such as "tak", "ne" and "ano". */
const YES = 'y yes evet oui ja sí si sì sim да так はい 是 是的 네 예 نعم'.split(' ');
const NO = 'n no hayır hayir non nein nee nej não nie нет ні いいえ 否 不 아니요 아니오 لا'.split(' ');

type Asked = Pick<Question, 'id' | 'options' | 'recommended'> & { needsOption: boolean };

const plain = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/ ?[.!。]$/, '');

function optionNamed(text: string, options: string[]): string | undefined {
  const said = plain(text);
  const named = options.find((option) => option === text) ?? options.find((option) => plain(option) === said);
  const meant = YES.includes(said) ? APPROVE : NO.includes(said) ? REJECT : null;
  return named ?? options.find((option) => option === meant);
}

/** `picked` may name an option in any letter case, or by its number. */
function optionPicked({ id, options, recommended }: Asked, picked: string): string {
  const option = optionNamed(picked, options) ?? options[Number(picked) - 1];
  if (option !== undefined) return option;
  if (picked === APPROVE || picked === REJECT) return (picked === APPROVE && recommended) || picked;
  const offered = options.length > 0 ? `Its options are: ${options.join(', ')}.` : 'Answer it in words.';
  throw new UserError(`Question ${id} has no option "${picked}". ${offered}`);
}

/** `saysMore` is true if there are words, and they do more than name the choice. */
export function choiceOf(asked: Asked, words: string, picked: string | null) {
  const { id, options, needsOption } = asked;
  const named = words === '' ? undefined : optionNamed(words, options);
  if (picked !== null) {
    const choice = optionPicked(asked, picked);
    if (named !== undefined && named !== choice && options.includes(choice))
      throw new UserError(
        `You picked "${choice}", but your words say "${named}". ${id} is unchanged: give one of the two.`,
      );
    return { choice, saysMore: words !== '' && named !== choice, namesPath: /[/*]/.test(words) };
  }
  // If the options contain digits, a number may be the answer itself and not a position in the list.
  const isPosition = !needsOption && /^\d$/.test(plain(words)) && !options.some((one) => /\d/.test(one));
  const choice = named ?? (isPosition ? options[Number(plain(words)) - 1] : undefined) ?? null;
  return { choice, saysMore: words !== '' && choice === null };
}
