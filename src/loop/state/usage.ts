import type { Loop } from '../schema/loop.ts';

export type Usage = Loop['usage'];

export type Cost = Pick<Usage, 'usd' | 'knownUsd'>;

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, usd: 0 };

/** The cost of the calls whose price is known. Null if there are only others. */
export const pricedUsd = ({ usd, knownUsd }: Cost): number | null => usd ?? knownUsd ?? null;

/** Unless `isWhole`, there were also calls with no price. */
export const costOf = (known: number, isWhole: boolean): Cost =>
  isWhole ? { usd: known } : { usd: null, ...(known > 0 && { knownUsd: known }) };

export const totalCost = (...costs: Cost[]): Cost =>
  costOf(
    costs.reduce((sum, cost) => sum + (pricedUsd(cost) ?? 0), 0),
    costs.every(({ usd }) => usd !== null),
  );

/** A command agent does not say what it spends, so beside one only the reviewer's cost is known. */
export const shownCost = ({ config }: Loop, cost: Cost): Cost =>
  totalCost(cost, { usd: config.conversational ? 0 : null });

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    ...totalCost(a, b),
    ...((a.estimatedUsd ?? b.estimatedUsd) !== undefined && {
      estimatedUsd: (a.estimatedUsd ?? 0) + (b.estimatedUsd ?? 0),
    }),
    ...((a.isAssumed || b.isAssumed) && { isAssumed: true }),
  };
}

/** What counts against `budget.tokens`. */
export const tokensIn = (usage: Usage): number => usage.inputTokens + usage.outputTokens;

/** What counts against `budget.usd`. */
export function billedUsd(usage: Usage): number {
  const priced = pricedUsd(usage);
  return priced === null ? 0 : priced - (usage.estimatedUsd ?? 0);
}

/** Why a model cannot be used now. None of these is an item's fault, so none costs an attempt. */
export type Setback =
  /** A rate or usage limit. `waitMs` is the stated reset, if any. */
  | { is: 'limit'; detail: string; waitMs: number | null }
  | { is: 'outage'; detail: string; waitMs: number | null }
  /** A lapsed login, empty credit, an unknown model, a program that does not start. */
  | { is: 'owner'; detail: string }
  | { is: 'budget'; detail: string };
