import { expect, test } from 'vitest';
import { Simulation } from './simulation.ts';

const MODEL = { agent: { kind: 'builtin', model: 'm' } };
const DROP_TEST = "drop the reviewer's test";

/** Ends A's pass with work that needs a precheck. */
function works(sim, more = {}) {
  const base = sim.loop.tip;
  const work = { base, commit: sim.commitOn(base), tree: sim.id(), needsPrecheck: true };
  return sim.finish('work A', { work, ...more });
}

const survives = (sim) =>
  sim.finish('precheck A', { is: 'green', mutants: sim.store('some'), sendsBack: true });
const passes = (sim) => sim.finish('precheck A', { is: 'green' });
const isRed = (sim) => ({ is: 'red', failure: sim.failure('lint'), withOthers: false });

function sentBack(settings = {}) {
  const sim = works(Simulation.running({ A: {} }, settings));
  const first = sim.item('A').latest.work;
  return { sim: survives(sim), first };
}

test('a red precheck costs an attempt, and no review', () => {
  const sim = works(Simulation.running({ A: {} }, { review: true }));
  expect(sim.finish('precheck A', isRed(sim)).running).toEqual(['work A']);
  expect(sim.item('A').attempts).toBe(1);
  expect(passes(works(sim)).running).toEqual(['review A']);
});

test('a precheck holds up neither the merge queue nor, with no review to follow, a slot', () => {
  const sim = works(Simulation.running({ A: {}, B: {} }, { parallel: 1 }));
  expect(sim.lands('B').states).toEqual({ A: 'working', B: 'done' });
  expect(works(Simulation.running({ A: {}, B: {} }, { parallel: 1, review: true })).running).toEqual([
    'precheck A',
  ]);
});

test('survivors go back once, and then land marked, with no attempt and no question', () => {
  const { sim } = sentBack();
  survives(works(sim)).finish('verify A', { unpinned: true }).finishAll();
  expect(sim.status.items[0]).toMatchObject({ state: 'done', unproven: true, attempts: 0, passes: 2 });
  expect(sim.open).toEqual([]);
});

test.each([
  ['repeats itself', (sim) => works(sim, { against: 'repeated' })],
  ['crashes at once', (sim) => sim.fails('A', 'exit 1', { launchError: sim.store('applied already') })],
  ['breaks a quick gate', (sim) => works(sim).finish('precheck A', isRed(sim))],
  ['breaks a slow gate', (sim) => passes(works(sim)).finish('verify A', isRed(sim))],
  ['needs permission', (sim) => works(sim, { missing: sim.missing('tests', 'a.test.js') })],
  ['idles', (sim) => sim.finish('work A', { is: 'more', changed: false })],
])('if the pass for mutants %s, the earlier work lands', (_, misbehave) => {
  const { sim, first } = sentBack({ attempts: 1 });
  misbehave(sim).finishAll();
  expect(sim.status.items[0]).toMatchObject({ state: 'done', commit: first.commit, attempts: 0 });
});

test('a pass for mutants that changes nothing is not checked again, and a red gate is then its own fault', () => {
  const sim = works(sentBack().sim, { against: 'same' });
  expect(sim.finish('verify A', isRed(sim)).item('A').attempts).toBe(1);
});

test('mutants take no pass that the plan needs', () => {
  const sim = works(Simulation.running({ A: {}, B: { after: ['A'] } }, { budget: { passes: 2 } }));
  expect(survives(sim).finishAll().states).toEqual({ A: 'done', B: 'done' });
});

test.each([
  ['same', 'verify A'],
  [undefined, 'precheck A'],
])('after a conflict, a change that is %s goes to %s', (against, next) => {
  const sim = passes(works(Simulation.running({ A: {} }, { review: true }))).finish('review A');
  sim.finish('verify A', { ...isRed(sim), withOthers: true });
  expect(works(sim, { against }).running).toEqual([next]);
});

test('a reviewer whose test is no objection is told once, and cannot then vouch for unproven work', () => {
  const sim = passes(works(Simulation.running({ A: {} }, { review: true })));
  const unfounded = { is: 'unfounded', why: sim.store('It passes.') };
  expect(sim.finish('review A', unfounded).running).toEqual(['review A']);
  expect(sim.finish('review A', unfounded).running).toEqual(['verify A']);
  expect(sim.item('A')).toMatchObject({ attempts: 0, latest: { overruled: true } });
});

test("only the owner's pick lifts a reviewer's test", () => {
  const sim = passes(works(Simulation.running({ A: {} }, MODEL)));
  const test = sim.store({ path: 'a.test.js' });
  sim
    .finish('review A', { is: 'changes', failure: sim.failure('no'), test })
    .finish('reflect A')
    .asks('A');
  expect(sim.open[0].options).toEqual([DROP_TEST]);
  sim.answer('Q1', 'Perhaps it should be dropped');
  expect(sim.item('A').history.reviewerTests).toEqual([{ test }]);
  sim.asks('A').answer('Q2', { choice: DROP_TEST });
  expect(sim.item('A').history.reviewerTests).toEqual([{ test, dropped: true }]);
});
