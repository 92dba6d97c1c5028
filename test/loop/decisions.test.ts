import { expect, test } from 'vitest';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { Simulation } from './simulation.ts';

const change = (sim, fields) => sim.say({ is: 'change', change: { ...NO_CHANGE, ...fields } });
const extend = (sim) =>
  sim.say({ is: 'extend', words: 'More', takeDefaults: true, incoming: [], mergedTip: null });

test("the audit and an extension are told the answers to items' questions, and other items are not", () => {
  const sim = new Simulation().proposes({ items: { A: {}, B: { after: ['A'] } } }).finish('trial');
  sim.asks('A').answer('Q1', 'Use SQLite.');
  const told = (job) => sim.inputOf(job).verdicts.map(({ about, words }) => about + words.map(sim.read));
  sim.lands('A');
  expect(told('work B')).toEqual([]);
  sim.lands('B');
  expect(told('audit')).toEqual(['Item A: Use SQLite.']);
  extend(sim.finishAll());
  expect(told('discovery')).toEqual(['Item A: Use SQLite.']);
});

test('a re-plan is told the sign-offs so far', () => {
  const sim = new Simulation({ takeDefaults: false });
  const signoffs = [{ permission: { rule: 'tests', paths: ['test/old/**'] }, why: sim.store('Why') }];
  const decisions = [{ text: sim.store('Which?'), options: ['a', 'b'], recommended: 'a', items: [] }];
  sim.proposes({ signoffs, decisions }).finish('trial');
  sim.answer('S2', { choice: 'approve' });
  sim.answer('S1', { choice: 'b' });
  expect(sim.inputOf('discovery').verdicts).toContainEqual(
    expect.objectContaining({ about: expect.stringContaining('test/old/**'), choice: 'approve' }),
  );
});

test('an item that comes after a dropped one is asked about once, however it got there', () => {
  const sim = Simulation.running({ A: {}, B: {} }).drop('A');
  change(sim, { add: sim.summaries({ C: { after: ['A'] } }), edit: sim.summaries({ B: { after: ['A'] } }) });
  expect(sim.states).toEqual({ A: 'dropped', B: 'parked', C: 'parked' });

  sim.answer(sim.open.find(({ item }) => item === 'C').id, 'keep');
  change(sim, { edit: sim.summaries({ B: { after: ['A'], title: 'b' }, C: { after: ['A'], title: 'c' } }) });
  expect(sim.states).toMatchObject({ B: 'parked', C: 'working' });

  extend(sim);
  expect(sim.proposes({ items: { D: { after: ['A'] } } }).finish('trial').states.D).toBe('parked');
});

test('an edit that was made from an older text is refused', () => {
  const sim = Simulation.running({ A: {} });
  const editedFrom = { A: sim.item('A').spec };
  expect(change(sim, { edit: sim.summaries({ A: { title: 'One' } }), editedFrom })).toBeNull();
  expect(change(sim, { edit: sim.summaries({ A: { details: 'Two' } }), editedFrom })).toContain('meanwhile');
  expect(sim.item('A').title).toBe('One');
});

test('"land it unproven" is offered where only the proof is missing, and outlasts a conflict', () => {
  const sim = Simulation.running({ A: { kind: 'change' }, B: {} }, { attempts: 1 }).fails('B', 'red');
  const unproven = { ...sim.failure('No proof'), unproven: true };
  sim.finish('work A').finish('verify A', { is: 'red', failure: unproven, withOthers: false });
  expect(sim.open.map(({ options }) => options.at(-1))).toEqual(['drop', 'land it unproven']);

  sim.answer('Q2', 'Land it unproven');
  sim.finish('verify A', { is: 'red', failure: sim.failure('Conflict'), withOthers: true });
  expect(sim.finish('work A').finish('verify A', { unproven }).finish('land').states.A).toBe('done');
});
