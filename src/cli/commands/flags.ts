import { UserError } from '../../errors.ts';

export const parseList = (text?: string) =>
  text?.split(',').flatMap((entry) => (entry.trim() ? [entry.trim()] : []));

export function oneOf<Name extends string>(flag: string, names: Name[], text?: string): Name | undefined {
  const name = names.find((known) => known === text?.toLowerCase());
  if (name || text === undefined) return name;
  throw new UserError(`--${flag} takes one of ${names.join(', ')}, not ${JSON.stringify(text)}.`);
}
