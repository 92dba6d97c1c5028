import { expect, test } from 'vitest';
import { parseBudget } from '../../src/client/input/budget.ts';
import { higherBudget } from '../../src/views/budget.ts';

const parse = (typed) => parseBudget(typed, (key) => key);
const HOUR = 3_600_000;

test('a limit may be typed as it is shown', () => {
  expect(parse({ usd: '$12.50', tokens: '1.1M', time: '2h' })).toEqual({
    usd: 12.5,
    tokens: 1_100_000,
    time: 2 * HOUR,
  });
  expect([parse({ tokens: '500k' }), parse({ tokens: '2B' })]).toEqual([{ tokens: 5e5 }, { tokens: 2e9 }]);
  for (const typed of [{ tokens: 'M' }, { tokens: '1,000' }, { passes: '2k' }, { usd: '5m' }])
    expect(() => parse(typed)).toThrow(`${Object.keys(typed)} takes`);
});

test.each([
  [7 * 24 * HOUR, '14d'],
  [1.5 * HOUR, '3h'],
  [0.75 * HOUR, '90m'],
])('a spent time of %d ms is doubled to %s', (time, suggested) => {
  const usage = { passes: 1, usd: 0, inputTokens: 5e7, outputTokens: 0 };
  const budget = { usd: 25, tokens: 5e7, passes: 30, time };
  const higher = Object.fromEntries(higherBudget({ usage, workedMs: time, limits: { budget } }));
  expect(higher).toEqual({ tokens: '100M', time: suggested });
  expect(parse(higher)).toEqual({ tokens: 1e8, time: 2 * time });
});
