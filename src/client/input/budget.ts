import { UserError } from '../../errors.ts';
import type { Budget } from '../../loop/schema/loop.ts';
import { BudgetSettings } from '../../loop/schema/settings.ts';

const EXPECTED = {
  usd: 'an amount above zero, such as 50',
  tokens: 'a whole number above zero, such as 500000 or 80M',
  passes: 'a whole number above zero',
  time: 'a duration such as 90m, 12h or 3d',
};

export type TypedBudget = Partial<Record<keyof Budget, string>>;

/** Each limit may be typed as it is shown, such as $50 or 1.5M. */
const PARSERS: Record<keyof Budget, (text: string) => unknown> = {
  usd: (text) => Number(text.replace(/^\$/, '')),
  tokens: (text) => Number(text.replace(/k$/i, 'e3').replace(/m$/i, 'e6').replace(/b$/i, 'e9')),
  passes: Number,
  time: (text) => text,
};

/** `nameOf` gives the flag or the field in which the owner typed a limit. */
export function parseBudget(typed: TypedBudget, nameOf: (key: keyof Budget) => string): Partial<Budget> {
  const entries = BudgetSettings.keyof().options.flatMap((key) => {
    const text = typed[key]?.trim();
    if (text === undefined) return [];
    const { data } = BudgetSettings.shape[key].safeParse(PARSERS[key](text));
    if (data === undefined)
      throw new UserError(`${nameOf(key)} takes ${EXPECTED[key]}, not ${JSON.stringify(text)}.`);
    return [[key, data] as const];
  });
  return Object.fromEntries(entries);
}
