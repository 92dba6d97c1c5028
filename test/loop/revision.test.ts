import { expect, test } from 'vitest';
import { echoOf, questionsToAsk } from '../../src/views/labels.ts';
import { revisingText } from '../../src/views/revision.ts';
import { Simulation } from './simulation.ts';

const decision = (sim, text) => ({ text: sim.store(text), options: ['a', 'b'], recommended: 'a', items: [] });
const signoff = (sim, path) => ({ permission: { rule: 'tests', paths: [path] }, why: sim.store('It must.') });
const round = (proposal = () => ({})) => {
  const sim = new Simulation({ takeDefaults: false });
  return sim.proposes(proposal(sim)).finish('trial');
};
const openIds = (sim) => questionsToAsk(sim.status).map(({ id, topic }) => `${id} ${topic}`);

test('every question that is asked again keeps its id, and the start comes last', () => {
  const sim = new Simulation({ takeDefaults: false });
  const items = { A: { gates: { test: 'true' } } };
  const red = (output) => [{ gate: 'test', output: sim.store(output), tests: null, builtBy: null }];
  sim.proposes({ items, signoffs: [signoff(sim, 'a'), signoff(sim, 'b')] });
  sim.finish('trial', { red: red('Boom'), slow: [{ gate: 'test', ms: 30_000, narrows: true }] });
  sim.answer('S6', 'Leave b alone');

  sim.proposes({ items: { ...items, B: {} }, signoffs: [signoff(sim, 'a'), signoff(sim, 'c')] });
  sim.finish('trial', { red: red('Bang') });
  expect(openIds(sim)).toEqual(['S1 signoff', 'S3 migration', 'S4 redGate', 'S7 signoff', 'S6 start']);
  expect(sim.open.find(({ id }) => id === 'S4').text).toContain('Bang');
  expect(sim.open.find(({ id }) => id === 'S6').recommended).toBe('approve');
});

test('a revision marks what it added, dropped and edited, down to the sentence', () => {
  const A = { details: 'Write the guide. Link it.\n1. Keep v1.2 working.', check: 'true' };
  const sim = round(() => ({ items: { A, B: {}, C: {} } }));
  expect(sim.status.round.changes).toBeNull();
  sim.answer('S1', 'Drop B');
  const charter = sim.store({ goal: 'A goal', report: '', groundRules: ['Be brief.'], facts: [] });
  const details = 'Write the guide. Delete the old docs folder. Link it.\n1. Keep v1.2 working.';
  const checks = { setup: null, gates: { test: 'true' } };
  sim
    .proposes({
      items: { A: { details, allow: { tests: true } }, C: {}, D: { details: 'Be new.' } },
      charter,
      checks,
    })
    .finish('trial');

  expect(sim.stored.phase.round.revision).toEqual(sim.loop.phase.round.revision);
  expect(sim.status.round.changes).toEqual({
    requests: [{ question: 'S1', asked: null, answer: 'Drop B' }],
    items: [
      {
        ...{ id: 'A', title: 'Item A', is: 'edited' },
        edits: [
          { field: 'details', removed: [], added: ['Delete the old docs folder.'] },
          { field: 'allow', removed: [], added: ['tests: true'] },
          { field: 'check', removed: ['true'], added: [] },
        ],
      },
      {
        id: 'D',
        title: 'Item D',
        is: 'added',
        edits: [{ field: 'details', removed: [], added: ['Be new.'] }],
      },
      { id: 'B', title: 'Item B', is: 'dropped', edits: [] },
    ],
    edits: [
      { field: 'ground rules', removed: [], added: ['Be brief.'] },
      { field: 'commands', removed: ['gate test: npm test'], added: ['gate test: true'] },
    ],
  });
  expect(sim.open[0].advice[0]).toContain('added D; edited A; dropped B; changed the ground rules');
});

test('the status says that a revision waits for an answer, and then that it is under way', () => {
  const sim = round((sim) => ({ decisions: [decision(sim, 'First?'), decision(sim, 'Second?')] }));
  expect(sim.status.revising).toBeNull();
  sim.answer('S1', { choice: 'b' });
  expect(revisingText(sim.status.revising)).toMatch(
    /once you have answered S2.*S1, "First\?", you said: "b"/s,
  );
  sim.answer('S2', { choice: 'a' });
  expect(revisingText(sim.status.revising)).toContain('is being revised');
  expect(sim.proposes().status.revising).not.toBeNull();
  expect(sim.finish('trial').status.revising).toBeNull();
});

test('words that come during a revision get another, and the changes of both are marked', () => {
  const sim = round();
  sim.answer('S1', 'Add B');
  expect(sim.say({ is: 'steer', words: 'Add C' })).toBeNull();
  sim.proposes({ items: { A: {}, B: {} } }).finish('trial');
  sim.proposes({ items: { A: {}, B: {}, C: {} } }).finish('trial');
  expect(sim.status.round.changes).toMatchObject({
    requests: [{ answer: 'Add B' }, { answer: 'Add C' }],
    items: [{ id: 'B' }, { id: 'C' }],
  });
});

test.each([
  ['an item', { items: { A: { details: 'Delete the docs.' } } }],
  ['a ground rule', { changesRules: true }],
])('an approval does not carry over to a revision that changes %s', (_, change) => {
  const sim = round();
  sim.answer('S1', 'Think again');
  expect(sim.answer('S1', { choice: 'approve' })).toBeNull();
  expect(echoOf(sim.status, 'S1').effect).toContain('If the revision changes it, S1 is asked again');
  sim.proposes(change).finish('trial');
  expect([openIds(sim), sim.running]).toEqual([['S1 start'], []]);
});

test('an approval of a plan that has since been revised is refused', () => {
  const sim = round();
  const approve = (plan) => sim.say({ is: 'verdict', question: 'S1', words: '', choice: 'approve', plan });
  const seen = sim.open[0].plan;
  sim.answer('S1', 'Add B');
  sim.proposes({ items: { A: {}, B: {} } }).finish('trial');
  expect(approve(seen)).toContain('has been revised since you saw it');
  expect(approve(sim.open[0].plan)).toBeNull();
  expect(sim.status.armed).toBe(true);
});

test('the start question says what a no does, and how to change the plan instead', () => {
  const advice = (sim) => sim.open[0].advice.join();
  expect(advice(round())).toMatch(/Rejecting ends the loop.*send the plan back/);
  const fromFile = new Simulation({ items: { A: {} }, takeDefaults: false }).finish('trial');
  expect(advice(fromFile)).toMatch(/Rejecting ends the loop. No model revises/);
  const extended = Simulation.running({ A: {} }).finishAll();
  extended.say({ is: 'extend', words: 'More', takeDefaults: false, incoming: [], mergedTip: null });
  expect(advice(extended.proposes({ items: { B: {} } }).finish('trial'))).toContain(
    'leaves the loop as it was',
  );
});
