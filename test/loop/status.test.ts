// What a status says of work that is under way.
import { expect, test } from 'vitest';
import { addUsage, billedUsd, NO_USAGE } from '../../src/loop/state/usage.ts';
import { estimateOf } from '../../src/loop/status/estimate.ts';
import { forecast } from '../../src/views/budget.ts';
import { effortText, obstaclesTo } from '../../src/views/item.ts';
import { outcomeText, stateText } from '../../src/views/labels.ts';
import { costText, stallText } from '../../src/views/status.ts';
import { NOTHING_SPENT, Simulation } from './simulation.ts';

const served = (sim) => ({ ...sim.status, serviceRunning: true });
const labels = (sim) => sim.status.items.map(stateText);

function waitsOf(sim, id) {
  const item = sim.status.items.find((one) => one.id === id);
  return obstaclesTo(served(sim), item, 0).map(({ text }) => text);
}

/** Ends a work pass well, with a record in the log. */
function works(sim, id, usage = NO_USAGE) {
  const outcome = sim.goodOutcome({ is: 'work' });
  return sim.end(`work ${id}`, { is: 'ended', outcome, spent: { ...NOTHING_SPENT, usage } });
}

test('an item is paused while nothing runs for it', () => {
  const sim = Simulation.running({ A: {}, B: {}, C: {} }, { parallel: 2 }).finish('work A');
  sim.setBack('work B', { is: 'owner', detail: 'Log in again.' });
  expect(labels(sim)).toEqual(['running gates', 'paused', 'working']);
  expect(waitsOf(sim, 'B')).toEqual(['Log in again.']);

  sim.say({ is: 'resume', budget: {} });
  expect(labels(sim)).toEqual(['running gates', 'working', 'working']);
  sim.say({ is: 'pause' });
  expect(labels(sim)).toEqual(['paused', 'paused', 'paused']);
  expect(sim.status).toMatchObject({
    working: false,
    passes: [],
    pausedPasses: [{ item: 'B' }, { item: 'C' }],
  });
});

test('an item says what it waits behind, and a question what it holds up', () => {
  const sim = Simulation.running(
    { A: {}, B: { after: ['A'] }, C: { after: ['B'] }, D: {}, E: {} },
    { parallel: 1 },
  );
  expect(waitsOf(sim, 'D')).toEqual(['A free slot: the loop works on 1 at a time']);
  sim.asks('A').finish('work D').finish('work E').finish('build E').finish('verify E');
  expect(sim.open).toMatchObject([{ item: 'A', itemTitle: 'Item A', itemsHeldUp: 3 }]);
  expect(['A', 'C', 'D', 'E'].map((id) => waitsOf(sim, id))).toEqual([
    ['Your answer to Q1'],
    ['Item B (open)', 'Item A (further back; waits for your answer to Q1)'],
    [],
    ['D, ahead of it in the merge queue'],
  ]);
});

test('a login or a budget stalls a loop; a question, a pause or a timed limit does not', () => {
  const stallAfter = (act) => {
    const sim = Simulation.running({ A: {}, B: { after: ['A'] } }, { budget: { passes: 1 } });
    act(sim);
    return stallText(served(sim), 0);
  };
  expect(stallAfter((sim) => sim.setBack('work A', { is: 'owner', detail: 'Log in.' }))).toContain('Log in.');
  expect(stallAfter((sim) => sim.lands('A'))).toContain('The budget of 1 passes is spent.');
  expect(stallAfter((sim) => sim.asks('A'))).toBeNull();
  expect(stallAfter((sim) => sim.say({ is: 'pause' }))).toBeNull();
  expect(stallAfter((sim) => sim.setBack('work A', { is: 'limit', waitMs: 1000 }))).toBeNull();
});

test("a pass's record says why its work was sent back", () => {
  const sim = Simulation.running({ A: {} });
  const failure = { ...sim.failure('No proof.'), cause: 'refused' };
  works(sim, 'A').finish('verify A', { is: 'red', failure, withOthers: false });
  works(sim, 'A').finishAll();
  expect(sim.stored.passLog.map(outcomeText)).toEqual(['refused', 'done']);
});

test('what a hosted model cost is shown and counted beside a model with no price', () => {
  const [local, hosted] = [null, 3].map((usd) => ({ ...NO_USAGE, inputTokens: 1000, usd }));
  expect([local, hosted, local, hosted].reduce(addUsage)).toMatchObject({ usd: null, knownUsd: 6 });
  expect(billedUsd(addUsage(local, { ...hosted, estimatedUsd: 3 }))).toBe(0);

  const sim = Simulation.running(
    { A: {}, B: {}, C: {} },
    { agent: {}, review: false, parallel: 1, budget: { usd: 3 } },
  );
  expect(costText(works(sim, 'A', local).status)).toContain('1k tokens · price unknown');
  expect(costText(works(sim, 'B', hosted).status)).toContain(
    '2k tokens · at least $3.00 · some work has no price',
  );
  expect(sim.finishAll().status.waiting.detail).toBe('The budget of $3 is spent.');
});

const PRICE = { input: 100, cachedInput: 0, output: 0 };

test.for([
  ['a priced model', {}, PRICE, { usd: 2 }, '1 pass · $2.00', ['$12.00', '$2.00']],
  [
    'a priced model and a local one',
    {},
    PRICE,
    { usd: null, knownUsd: 2 },
    '1 pass · at least $2.00',
    ['$12.00', 'at least $2.00'],
  ],
  [
    'a local model and a priced one',
    {},
    null,
    { usd: null, knownUsd: 2 },
    '1 pass · at least $2.00',
    ['cost unknown', 'at least $2.00'],
  ],
  ['a local model', {}, null, { usd: null }, '1 pass', ['cost unknown', 'cost unknown']],
  ['an agent that states its cost', {}, null, { usd: 2 }, '1 pass · $2.00', ['cost unknown', '$2.00']],
  [
    'a command agent and a priced model',
    { kind: 'command', command: 'true' },
    null,
    { usd: 2 },
    '1 pass · at least $2.00',
    ['cost unknown', 'at least $2.00'],
  ],
])("an item's cost and the forecast, with %s", ([, agent, price, cost, effort, forecasts]) => {
  const sim = Simulation.running(
    { A: { size: 'medium' }, B: { size: 'medium' } },
    { agent, review: false, parallel: 1 },
  );
  const toGo = () => forecast(estimateOf(sim.stored, price)).at(-1);
  const before = toGo();
  works(sim, 'A', { ...NO_USAGE, ...cost })
    .finish('verify A')
    .finish('land');
  expect(effortText(sim.status.items[0])).toBe(effort);
  expect([before, toGo()]).toEqual(forecasts);
});

test('a long reason is cut at a word, and shows that it was cut', () => {
  const sim = Simulation.running({ A: {} }).fails('A', 'reasons '.repeat(100));
  expect(sim.status.items[0].failure.detail).toMatch(/^(reasons )+reasons…$/);
});
