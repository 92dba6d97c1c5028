import { expect, test } from 'vitest';
import { Simulation } from './simulation.ts';

const small = { size: 'small' };
const passes = (sim) => sim.running.filter((job) => job.startsWith('work'));

test('a slot is kept for the item that holds the loop up, while its dependency lands', () => {
  const items = { A: {}, Long: { after: ['A'], size: 'large' }, B: small, C: small };
  const sim = Simulation.running(items, { parallel: 2 }).finish('work A');
  expect(passes(sim)).toEqual(['work B']);
  expect(passes(sim.finish('verify A').finish('land'))).toEqual(['work Long', 'work B']);
});

test('a kept slot goes back to the dependency that fails its gates', () => {
  const items = { A: {}, Long: { after: ['A'], size: 'large' }, B: small, C: small };
  const sim = Simulation.running(items, { parallel: 2 }).finish('work A');
  sim.finish('verify A', { is: 'red', failure: sim.failure('red'), withOthers: false });
  expect(passes(sim)).toEqual(['work A', 'work B']);
});

test('no slot is kept where there is more work than the longest chain', () => {
  const items = { A: {}, Next: { after: ['A'] }, B: small, C: small, D: small, E: small };
  expect(passes(Simulation.running(items, { parallel: 2 }).finish('work A'))).toEqual(['work B', 'work C']);
});

test('the only slot is never kept', () => {
  const items = { A: {}, Long: { after: ['A'], size: 'large' }, B: small };
  expect(passes(Simulation.running(items, { parallel: 1 }).finish('work A'))).toEqual(['work B']);
});
