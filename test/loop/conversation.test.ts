// When an item's next pass continues a conversation, and when a running pass is left to hear of an edit.
import { expect, test } from 'vitest';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { Simulation } from './simulation.ts';

const withModel = (more = {}) => Simulation.running({ A: {} }, { agent: { kind: 'builtin', ...more } });
const objects = (sim, detail) =>
  sim
    .finish('work A')
    .finish('review A', { is: 'changes', failure: { ...sim.failure(detail), cause: 'review' } });
const edits = (sim, fields) =>
  sim.say({ is: 'change', change: { ...NO_CHANGE, edit: sim.summaries({ A: fields }) } });
const passOf = (sim) => sim.item('A').stage.pass;

test('an objection continues the conversation with no reflection, until a stronger model takes over', () => {
  const sim = withModel({ strongerModel: 'stronger' });
  const first = passOf(sim);
  expect(objects(sim, 'same').running).toEqual(['work A']);
  expect(sim.item('A').latest).toMatchObject({ conversation: first, failed: true });
  expect(objects(sim, 'same').item('A').latest.conversation).toBeUndefined();
});

test('a red gate leads to a reflection and a fresh context', () => {
  const sim = withModel().finish('work A').finish('review A');
  sim.finish('verify A', { is: 'red', failure: sim.failure('red'), withOthers: false });
  expect([sim.running, sim.item('A').latest.conversation]).toEqual([['reflect A'], undefined]);
});

test("an edit of an item's text leaves its pass running, and one of its kind does not", () => {
  const sim = withModel();
  const first = passOf(sim);
  edits(sim, { details: 'The other way' });
  expect(passOf(sim)).toBe(first);
  edits(sim, { kind: 'refactor' });
  expect(passOf(sim)).not.toBe(first);
});

test('work that ended before it heard of an edit is not submitted', () => {
  const sim = withModel();
  const [first, { spec }] = [passOf(sim), sim.item('A')];
  edits(sim, { details: 'The other way' });
  expect(sim.finish('work A', { spec }).running).toEqual(['work A']);
  expect(sim.item('A')).toMatchObject({ attempts: 0, latest: { conversation: first } });
  expect(sim.finish('work A', { spec: sim.item('A').spec }).running).toEqual(['review A']);
});

test('a fact is withdrawn only by an item that lands', () => {
  const sim = Simulation.running({ A: {}, B: {}, C: { after: ['A'] } }, { parallel: 2 });
  sim.finish('work B', { is: 'ask', text: sim.store('Which?'), options: [], wrongFacts: ['f2'] });
  sim.finish('work A', { wrongFacts: ['f1'] });
  while (!sim.running.includes('work C')) sim.finish(sim.running[0]);
  expect(sim.inputOf('work C').wrongFacts).toEqual(['f1']);
});
