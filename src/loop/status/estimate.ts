// A rough forecast of the work that is left. Once the loop has passes of its own, they replace the guesses.

import type { Loop } from '../schema/loop.ts';
import type { Trial } from '../schema/texts.ts';
import { chainLengths, WEIGHT } from '../state/graph.ts';
import { isClosed } from '../state/items.ts';
import { type Cost, costOf, pricedUsd, shownCost, totalCost } from '../state/usage.ts';

export type Estimate = { passes: number; hours: number } & Cost;

/** For each unit of an item's weight. A medium item weighs two. */
const GUESS = { passes: 0.75, ms: 5 * 60_000, input: 30_000, cachedInput: 170_000, output: 5000 };

export function estimateOf(loop: Loop, price: Trial['price']): Estimate {
  const weigh = (items: Loop['items']) => items.reduce((sum, item) => sum + WEIGHT[item.size], 0);
  const left = loop.items.filter((item) => !isClosed(item));
  const done = loop.items.filter(({ stage, passes }) => stage.is === 'done' && passes > 0);
  const perDoneUnit = (total: number) => total / weigh(done);

  const logged = loop.passLog.filter((record) => record.role === 'work');
  const passMs = logged.reduce((sum, record) => sum + record.ms, 0) / logged.length;
  const measured = done.length > 0 && logged.length > 0;
  const passes = measured ? perDoneUnit(done.reduce((sum, item) => sum + item.passes, 0)) : GUESS.passes;
  const ms = (measured ? passes * passMs : GUESS.ms) + passes * (loop.trial?.ms ?? 0);

  const guessedUsd =
    price &&
    (GUESS.input * price.input + GUESS.cachedInput * price.cachedInput + GUESS.output * price.output) / 1e6;
  const spent = totalCost(...done.map((item) => item.usage));
  const usd = measured ? perDoneUnit(pricedUsd(spent) ?? 0) : (guessedUsd ?? 0);
  const isPriced = price !== null || usd > 0;
  const isWhole = isPriced && shownCost(loop, measured ? spent : loop.usage).usd !== null;

  const longestPath = Math.max(weigh(left) / loop.config.parallel, ...chainLengths(left).values());
  return {
    passes: Math.max(left.length, Math.round(weigh(left) * passes)),
    hours: (longestPath * ms) / 3_600_000,
    ...costOf(usd * weigh(left), isWhole),
  };
}
