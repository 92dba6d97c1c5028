import type { Loop } from '../schema/loop.ts';

export type Usage = Loop['usage'];

export const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, usd: 0 };

/** The cost of the calls whose price is known. Null if there are only others. */
export const pricedUsd = ({ usd, knownUsd }: Usage): number | null => usd ?? knownUsd ?? null;

export function addUsage(a: Usage, b: Usage): Usage {
  const known = (pricedUsd(a) ?? 0) + (pricedUsd(b) ?? 0);
  const isWhole = a.usd !== null && b.usd !== null;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    usd: isWhole ? known : null,
    ...(!isWhole && known > 0 && { knownUsd: known }),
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
