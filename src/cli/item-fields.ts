// The options that `item add` and `item edit` share.
import type { ItemFields } from '../client/items.ts';
import { Mistake } from '../loop/mistake.ts';
import { Kind, Size } from '../loop/plan.ts';

export type ItemFlags = Partial<Record<'details' | 'kind' | 'size' | 'after' | 'reads' | 'check', string>> & {
  first?: true;
};

const listIn = (text?: string) =>
  text
    ?.split(',')
    .map((entry) => entry.trim())
    .filter(Boolean);

function oneOf<Name extends string>(flag: string, names: Name[], text?: string): Name | undefined {
  const name = names.find((known) => known === text?.toLowerCase());
  if (name || text === undefined) return name;
  throw new Mistake(`--${flag} takes one of ${names.join(', ')}, not ${JSON.stringify(text)}.`);
}

export const fieldsIn = ({ details, kind, size, after, reads, check }: ItemFlags): ItemFields => ({
  details,
  kind: oneOf('kind', Kind.options, kind),
  size: oneOf('size', Size.options, size),
  after: listIn(after),
  reads: listIn(reads),
  check,
});
