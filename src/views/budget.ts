// A loop's budget: what is used of each limit, and what to raise it to.

import type { Budget } from '../loop/schema/loop.ts';
import { billedUsd, pricedUsd, tokensIn } from '../loop/state/usage.ts';
import type { Estimate } from '../loop/status/estimate.ts';
import type { Outlook, Status } from '../loop/status/status.ts';
import { amount, costInDollars, dollars, duration, passCount } from './format.ts';

export const LIMITS = ['usd', 'tokens', 'passes', 'time'] as const;
export const LIMIT_NAMES = { usd: 'Dollars', tokens: 'Tokens', passes: 'Passes', time: 'Time' };
export const LIMIT_TEXTS = { usd: dollars, tokens: amount, passes: String, time: duration };

export const budgetUsed = ({ usage, workedMs }: Status): Budget => ({
  usd: billedUsd(usage),
  tokens: tokensIn(usage),
  passes: usage.passes,
  time: workedMs,
});

/** In the largest unit that keeps it whole. */
function typedTime(ms: number): string {
  const minutes = Math.ceil(ms / 60_000);
  if (minutes % (24 * 60) === 0) return `${minutes / (24 * 60)}d`;
  return minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
}

const TYPED = {
  usd: String,
  tokens: (count: number) => (count % 1e6 === 0 ? `${count / 1e6}M` : String(count)),
  passes: String,
  time: typedTime,
};

/** Doubles each spent limit, as the owner would type it. If the loop stopped just short of them, the nearest one. */
export function higherBudget(status: Status): [keyof Budget, string][] {
  const [{ budget }, used] = [status.limits, budgetUsed(status)];
  const share = (key: keyof Budget) => used[key] / budget[key];
  const highest = Math.min(1, Math.max(...LIMITS.map(share)));
  return LIMITS.filter((key) => share(key) >= highest).map((key) => {
    const doubled = 2 * (share(key) < 2 ? budget[key] : Math.ceil(used[key]));
    return [key, TYPED[key](doubled)];
  });
}

/** Null unless a limit that the owner gave is below the one before. */
export function loweredText(before: Status, given: Partial<Budget>): string | null {
  const lowered = LIMITS.flatMap((key) => {
    const [old, text] = [before.limits.budget[key], LIMIT_TEXTS[key]];
    const limit = given[key] ?? old;
    return limit < old ? [`${LIMIT_NAMES[key].toLowerCase()} from ${text(old)} to ${text(limit)}`] : [];
  });
  return lowered.length > 0 ? `That lowers the budget: ${lowered.join(', ')}.` : null;
}

export const forecast = ({ passes, hours, ...cost }: Estimate): string[] => [
  passCount(passes),
  duration(Math.max(1, Math.round(hours * 60)) * 60_000),
  costInDollars(cost) ?? 'cost unknown',
];

/** False where no price is known, or a subscription pays. */
export const moneyLimit = ({ usage, limits }: Status, outlook: Outlook | null): string | false =>
  pricedUsd(usage) !== null && !outlook?.billing?.subscription && dollars(limits.budget.usd);
