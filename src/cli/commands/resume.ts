import { findLoop } from '../../client/loops.ts';
import { resumeLoop } from '../../client/owner.ts';
import { Mistake } from '../../loop/mistake.ts';
import { Budget } from '../../loop/settings.ts';
import { tell } from '../tell.ts';
import { showProgress } from '../terminal/output.ts';

const EXPECTED = {
  usd: 'an amount above zero, such as 50',
  tokens: 'a whole number above zero',
  passes: 'a whole number above zero',
  time: 'a duration such as 90m, 12h or 3d',
};
type Flags = Partial<Record<keyof typeof EXPECTED, string>>;

function budgetIn(flags: Flags) {
  const entries = (['usd', 'tokens', 'passes', 'time'] as const).flatMap((key) => {
    const text = flags[key];
    if (text === undefined) return [];
    const { data } = Budget.shape[key].safeParse(key === 'time' ? text : Number(text.replace(/^\$/, '')));
    if (data === undefined)
      throw new Mistake(`--${key} takes ${EXPECTED[key]}, not ${JSON.stringify(text)}.`);
    return [[key, data] as const];
  });
  return Object.fromEntries(entries);
}

export default async function resume(name: string, flags: Flags) {
  const budget = budgetIn(flags);
  tell(
    'Resumed.',
    await resumeLoop(await findLoop(process.cwd(), name), { budget, onProgress: showProgress }),
  );
}
