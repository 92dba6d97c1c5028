import { expect, test } from 'vitest';
import { Simulation } from './simulation.ts';

/** A, B and C wait in line, each being gated on top of those ahead. */
function threeInLine() {
  const sim = Simulation.running({ A: {}, B: {}, C: {} });
  return sim.finish('work A').finish('work B').finish('work C').finish('build B').finish('build C');
}
const red = (sim, withOthers) => ({ is: 'red', failure: sim.failure('red'), withOthers });

test('waiting changes are gated side by side, and land in order', () => {
  const sim = threeInLine();
  expect(sim.running).toEqual(['verify A', 'verify B', 'verify C']);
  expect(sim.finish('verify C').finish('verify B').running).toEqual(['verify A']);
  expect(sim.finish('verify A').finish('land').states).toEqual({ A: 'done', B: 'done', C: 'done' });
});

test('when one fails, those behind it are rebuilt without it', () => {
  const sim = threeInLine().finish('verify B').finish('verify C');
  sim.finish('verify A', red(sim, false));
  expect(sim.running).toEqual(['verify B', 'build C', 'work A']);
});

test('a break in company is redone at no attempt, once what it broke with has landed', () => {
  const sim = threeInLine();
  sim.finish('verify B', red(sim, true));
  expect(sim.running).toEqual(['verify A', 'build C']);
  expect(sim.finish('verify A').finish('land').running).toContain('work B');
  expect(sim.item('B').attempts).toBe(0);
});

test('a clash with a change that never lands costs nothing at all', () => {
  const sim = threeInLine();
  sim.finish('verify B', red(sim, true)).finish('verify A', red(sim, false));
  expect(sim.finishAll().item('B').passes).toBe(1);
});

test('conflicts are bounded', () => {
  const sim = Simulation.running({ A: {} });
  let redos = 0;
  for (; sim.states.A !== 'parked' && redos < 50; redos++)
    sim.finish('work A').finish('verify A', red(sim, true));
  expect(redos).toBe(10);
});

test('a landing is seen through a stop', () => {
  const sim = Simulation.running({ A: {}, B: {} }).finish('work A').finish('verify A');
  sim.say({ is: 'stop' });
  expect(sim.running).toEqual(['land']);
  expect(sim.finish('land').status).toMatchObject({ phase: 'stopped', items: [{ state: 'done' }, {}] });
});

test("the owner's commits are gated and merged before the next pass, even after delivery", () => {
  const sim = Simulation.running({ A: {} }, { gates: { test: 'true' } }).finishAll();
  const theirs = sim.id();
  sim.record(theirs).record(theirs);
  expect(sim.running).toEqual(['build merge-1']);
  expect(sim.finishAll().status).toMatchObject({ phase: 'delivered', freshCheckoutGreen: true });
  expect(sim.states).toEqual({ A: 'done' });
});

test('a red fresh checkout becomes a repair item once, and then a question', () => {
  const sim = Simulation.running({ A: {} }).lands('A');
  const stale = { is: 'red', detail: sim.store('Cannot find generated.js') };
  sim.finish('delivery', stale).lands('repair-1');
  sim.finish('delivery', stale);
  expect(sim.status.phase).toBe('waiting');
  expect(sim.open[0].text).toContain('Cannot find generated.js');
});

test("the audit's gaps become items once, and are then listed", () => {
  const sim = new Simulation().proposes().finish('trial');
  const finds = (id) => sim.finish('audit', { items: sim.summaries({ [id]: {} }), gaps: sim.store([id]) });
  finds('gap-1', sim.lands('A'));
  finds('gap-2', sim.lands('gap-1'));
  expect(sim.finishAll().status).toMatchObject({ phase: 'delivered', gaps: ['gap-2'] });
  expect(sim.states).toEqual({ A: 'done', 'gap-1': 'done' });
});

test('a tip whose repair was dropped is delivered red only when the owner says so', () => {
  const sim = Simulation.running({ A: {} }).lands('A');
  const stale = { is: 'red', detail: sim.store('Cannot find generated.js') };
  sim.finish('delivery', stale).drop('repair-1');
  expect(sim.status).toMatchObject({ phase: 'waiting', freshCheckoutGreen: false });
  expect(sim.open[0].text).toMatch(/repair was dropped[\s\S]*generated\.js/);
  expect(sim.answer('Q1', { choice: 'approve' })).toContain('Its options are: retry, deliver.');

  sim.answer('Q1', 'retry');
  sim.finish('delivery', stale).drop('repair-2').answer('Q2', 'deliver');
  expect(sim.status).toMatchObject({ phase: 'delivered', freshCheckoutGreen: false });
});

test('the question about a red tip goes when the owner commits a repair of their own', () => {
  const sim = Simulation.running({ A: {} }, { gates: { test: 'true' } }).lands('A');
  sim.finish('delivery', { is: 'red', detail: sim.store('Red') }).drop('repair-1');
  expect(sim.record(sim.id()).finishAll().status).toMatchObject({
    phase: 'delivered',
    freshCheckoutGreen: true,
  });
});

test('a change that is green in the line is gated again when the owner resumes with other gates', () => {
  const sim = Simulation.running({ A: {}, B: {} }, { gates: { test: 'npm test' } });
  sim.finish('work A').finish('work B').finish('build B').finish('verify B');

  const config = { ...sim.loop.config, gates: { test: 'npm test', lint: 'npm run lint' } };
  sim.say({ is: 'resume', settings: { stored: sim.store(config), config } });
  expect(sim.finish('verify A').finish('land').states).toEqual({ A: 'done', B: 'working' });
  expect(sim.finish('build B').running).toEqual(['verify B']);
});
