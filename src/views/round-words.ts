// The words of the sign-off round, which the terminal and the page share.
import type { Estimate } from '../loop/estimate.ts';
import type { ItemSpec } from '../loop/plan.ts';
import type { Outlook, Status } from '../loop/status.ts';
import type { GateBaseline, Trial } from '../loop/texts.ts';
import { leaveText } from '../loop/wording.ts';
import { amount, counted, dollars, dotted, duration, passCount } from './figures.ts';

const MOST_FLAKY = 5;

export function runText({
  ms,
  tests,
  flaky = [],
}: { ms: number } & Partial<Pick<GateBaseline, 'tests' | 'flaky'>>): string {
  const counts = tests && [
    `${counted(tests.passed, 'test')} passed`,
    tests.red.length > 0 && `${tests.red.length} failed`,
    tests.skipped > 0 && `${tests.skipped} skipped`,
  ];
  const more = flaky.length > MOST_FLAKY ? [`and ${flaky.length - MOST_FLAKY} more`] : [];
  const flakes = flaky.length > 0 && `flaky: ${[...flaky.slice(0, MOST_FLAKY), ...more].join(', ')}`;
  return dotted(duration(ms), ...(counts ?? []), flakes);
}

export function modelText({ model, price, billing }: Trial): string {
  const priced = price ? `$${price.input} in, $${price.output} out, per million tokens` : 'price unknown';
  return dotted(model, billing?.words ?? false, !billing?.subscription && priced);
}

export function allowances({ allow = {} }: Pick<ItemSpec, 'allow'>): string[] {
  return Object.entries(allow).flatMap(([rule, given]) =>
    given ? [given === true ? rule : `${rule} in ${given.join(', ')}`] : [],
  );
}

export const forecast = ({ passes, hours, usd }: Estimate): string[] => [
  passCount(passes),
  duration(Math.max(1, Math.round(hours * 60)) * 60_000),
  usd === null ? 'cost unknown' : dollars(usd),
];

export function limitRows(
  { limits, usage, signoffs, conversational }: Status,
  { estimate, billing }: Outlook,
): [name: string, text: string][] {
  const { budget, timeouts, parallel, attempts, review } = limits;
  const money = usage.usd !== null && !billing?.subscription && dollars(budget.usd);
  return [
    [
      'budget',
      dotted(
        money,
        passCount(budget.passes),
        conversational && `${amount(budget.tokens)} tokens`,
        duration(budget.time),
      ),
    ],
    [
      'items',
      dotted(
        `${parallel} at a time`,
        `${counted(attempts, 'attempt')} each`,
        review ? 'reviewed' : 'no review',
      ),
    ],
    ['timeouts', dotted(...Object.entries(timeouts).map(([name, ms]) => `${name} ${duration(ms)}`))],
    ...signoffs.map((leave): [string, string] => ['sign-off', `may ${leaveText(leave)}`]),
    ['estimate', `roughly ${dotted(...forecast(estimate))}`],
  ];
}
