import { expect, test } from 'vitest';
import { grow, ROOT, select } from '../../src/loop/items/search-tree.ts';
import { Loop } from '../../src/loop/schema/loop.ts';
import { Simulation } from './simulation.ts';

const treeOf = (...leaves) =>
  leaves.reduce((nodes, [parent, score]) => grow(nodes, { ...ROOT, parent, score }), [ROOT]);

test('a score is backed up to the root, and to no other branch', () => {
  const nodes = treeOf([0, 0.5], [0, 0.25], [1, 1]);
  expect(nodes.map(({ visits, total }) => [visits, total])).toEqual([
    [3, 1.75],
    [2, 1.5],
    [1, 0.25],
    [1, 1],
  ]);
});

test('UCT takes the better of two nodes, and the other once that has had its visits', () => {
  expect(select(treeOf([0, 0.3]), 2)).toBe(0);
  expect(select(treeOf([0, 0.3], [0, 0.6]), 2)).toBe(2);
  // 0.6 + √(ln 4 / 3) = 1.28, against 0.3 + √(ln 4) = 1.48.
  expect(select(treeOf([0, 0.3], [0, 0.6], [2, 0.6], [2, 0.6]), 2)).toBe(1);
  // 0.87 + 0.68, against 1.48.
  expect(select(treeOf([0, 0.3], [0, 0.8], [2, 0.85], [2, 0.95]), 2)).toBe(4);
});

const searching = (settings = {}) =>
  Simulation.running(
    { A: {} },
    { agent: { model: 'm' }, review: false, attempts: 1, search: { width: 2, attempts: 4 }, ...settings },
  );

/** An attempt whose gates are red. Gives its work. */
function attempt(sim, name, passing) {
  const { work } = sim.finish('work A').item('A').latest;
  if (sim.running.includes('review A')) sim.finish('review A');
  sim.finish('verify A', { is: 'red', failure: { ...sim.failure(name), passing }, withOthers: false });
  if (sim.running.includes('reflect A'))
    sim.finish('reflect A', { is: 'reflected', reflection: sim.store(`on ${name}`) });
  // The whole search is in the state, which is all that a crash keeps.
  sim.loop = Loop.parse(JSON.parse(JSON.stringify(sim.loop)));
  return work;
}

const lessons = (sim) => sim.item('A').history.failures.map(({ reflection }) => sim.read(reflection));

test('a stuck item starts afresh, expands its best snapshot, and lands a winner that was verified', () => {
  const sim = searching();
  attempt(sim, 'stuck', 0.2);
  expect([sim.item('A').latest.work, lessons(sim)]).toEqual([undefined, ['on stuck']]);
  const better = attempt(sim, 'better', 0.8);
  expect([sim.item('A').latest.work, lessons(sim)]).toEqual([better, ['on better']]);
  attempt(sim, 'worse', 0.1);
  expect([sim.item('A').latest.work, lessons(sim)]).toEqual([better, ['on worse', 'on better']]);

  expect(sim.finish('work A').running).toEqual(['verify A']);
  expect(sim.finishAll().states).toEqual({ A: 'done' });
  expect(sim.gated.has(sim.loop.tip)).toBe(true);
});

test('a search that finds nothing parks the item with its best work, and a retry may search again', () => {
  const sim = searching();
  const works = [0.2, 0.4, 0.9, 0.1, 0.3].map((passing, index) => attempt(sim, `try ${index}`, passing));
  expect([sim.states, sim.item('A').latest.work]).toEqual([{ A: 'parked' }, works[2]]);
  expect(sim.open[0].text).toContain('search of 4');
  sim.answer('Q1', { choice: 'retry' });
  attempt(sim, 'again', 0);
  expect(sim.running).toEqual(['work A']);
});

test('what the reviewer refuses is still gated for its score, and never lands', () => {
  const sim = searching({ review: true });
  attempt(sim, 'stuck', 0.25);
  sim.finish('work A').finish('review A', { is: 'changes', failure: sim.failure('Untidy.') });
  expect(sim.finish('verify A').running).toEqual(['reflect A']);
  expect(sim.item('A').history.search.nodes.map(({ score }) => score)).toEqual([0, 0.5, 2 / 3]);
  expect(sim.finish('reflect A').finish('work A').running).toEqual(['review A']);
});

test('a search stays inside the budget of passes, and is off by default', () => {
  const sim = searching({ budget: { passes: 2 } });
  attempt(sim, 'one', 0);
  attempt(sim, 'two', 0);
  expect([sim.running, sim.status.waiting.reason]).toEqual([[], 'budget']);

  const plain = searching({ search: undefined });
  attempt(plain, 'one', 0);
  expect(plain.states).toEqual({ A: 'parked' });
});
