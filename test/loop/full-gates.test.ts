import { expect, test } from 'vitest';
import { checksOf } from '../../src/loop/state/checks.ts';
import { Simulation } from './simulation.ts';

const SETTINGS = { gates: { lint: 'lint' }, fullGates: { e2e: 'e2e' }, parallel: 1 };
const CHAIN = { A: {}, B: { after: ['A'] }, C: { after: ['B'] }, D: { after: ['C'] } };

const fullRuns = (sim) => sim.jobs.filter(({ is }) => is === 'fullGates');
const commitOf = (sim, id) => sim.item(id).stage.commit;
const red = (sim, signature = 'checkout', onBase = false) =>
  sim.finish('fullGates', {
    failure: { gate: 'e2e', tests: sim.store([signature]), detail: sim.store(signature), signature, onBase },
  });

test('one run at a time goes to the newest tip, and the last is the only one on a fresh checkout', () => {
  const sim = Simulation.running(CHAIN, SETTINGS);
  expect(fullRuns(sim)).toEqual([]);
  sim.lands('A').lands('B').lands('C');
  expect(fullRuns(sim)).toMatchObject([{ commit: commitOf(sim, 'A'), fresh: false }]);
  sim.finish('fullGates');
  expect(fullRuns(sim)).toMatchObject([{ commit: commitOf(sim, 'C') }]);
  expect(sim.stored).toEqual(JSON.parse(JSON.stringify(sim.loop)));

  sim.lands('D').finish('delivery');
  expect(fullRuns(sim)).toMatchObject([{ commit: sim.loop.tip, fresh: true }]);
  expect(sim.status).toMatchObject({ phase: 'running', fullGates: { running: sim.loop.tip } });
  expect(sim.finish('fullGates').status.phase).toBe('delivered');
});

test('a pause stops the run, and the next one is on the tip', () => {
  const sim = Simulation.running(CHAIN, SETTINGS).lands('A').lands('B');
  sim.say({ is: 'pause' });
  expect(sim.running).toEqual([]);
  sim.say({ is: 'resume' });
  expect(fullRuns(sim)).toMatchObject([{ commit: sim.loop.tip }]);
});

test('a red is bisected, and its repair names the commit and the item while other items go on', () => {
  const sim = red(Simulation.running(CHAIN, SETTINGS).lands('A'));
  const culprit = { commit: commitOf(sim, 'A'), item: 'A' };
  expect(sim.running).toEqual(['work B', 'bisect']);
  sim.finish('bisect', { culprit }).finish('work B').finish('verify B').finish('land');
  expect(sim.status.items.at(-1)).toMatchObject({
    id: 'repair-1',
    culprit,
    title: expect.stringContaining('item A'),
  });
  expect(sim.running).toEqual(['work repair-1']);
  expect(sim.finishAll().status.phase).toBe('delivered');
});

test('a failure that outlasts its repair waits for the owner, who alone can deliver it red', () => {
  const sim = red(Simulation.running({ A: {} }, SETTINGS).lands('A')).finish('bisect');
  red(sim.lands('repair-1')).finish('bisect');
  expect(sim.states['repair-2']).toBe('parked');
  sim.drop('repair-2').finishAll();
  expect(sim.open).toMatchObject([{ topic: 'redTip' }]);

  sim.answer(sim.open[0].id, { choice: 'retry' });
  red(sim).finish('bisect').drop('repair-3').finishAll();
  sim.answer(sim.open[0].id, { choice: 'deliver' });
  expect(sim.status).toMatchObject({ phase: 'delivered', fullGates: { last: { red: 'e2e' } } });
});

test('repairs of ever new failures are bounded too', () => {
  const sim = Simulation.running({ A: {} }, SETTINGS).lands('A');
  for (const number of [1, 2, 3]) red(sim, `test ${number}`).finish('bisect').lands(`repair-${number}`);
  expect(red(sim, 'test 4').finish('bisect').states['repair-4']).toBe('parked');
});

test('a gate that is red as a whole on the base is left to the plan, and repaired only after it', () => {
  const sim = red(Simulation.running({ A: {}, B: { after: ['A'] } }, SETTINGS).lands('A'), 'whole', true);
  expect(sim.running).toEqual(['work B']);
  expect(red(sim.lands('B'), 'whole', true).running).toEqual(['work repair-1']);
});

test('tests that are red on the base are put to the owner, and a no has them repaired', () => {
  const sim = new Simulation({ items: { A: {} }, settings: SETTINGS, takeDefaults: false }).finish('trial');
  sim.answer('S1', { choice: 'approve' });
  const redOnBase = [{ gate: 'e2e', tests: sim.store(['old']) }];
  sim.lands('A').finish('fullGates', { redOnBase }).finishAll();
  expect(sim.status.phase).toBe('waiting');
  sim.answer('Q1', { choice: 'reject' });
  expect(sim.inputOf('fullGates')).toMatchObject({ knownReds: {}, mustPassWhole: ['e2e'], lastGreen: null });
});

test('accept takes over the run on its commit, or goes first, even in a paused loop', () => {
  const sim = Simulation.running(CHAIN, SETTINGS).lands('A');
  const [running] = fullRuns(sim);
  sim.say({ is: 'tryMerge', request: 'same', commit: sim.loop.tip, full: true });
  expect(fullRuns(sim)).toEqual([running]);
  sim.finish('fullGates').lands('B').say({ is: 'pause' });
  const merge = sim.id();
  sim.say({ is: 'tryMerge', request: 'merge', commit: merge, full: true });
  expect(fullRuns(sim)).toMatchObject([{ commit: merge, fresh: true }]);
  red(sim).say({ is: 'resume' });
  expect(sim.status.errands.map(({ end }) => end)).toEqual(['green', 'red']);
  expect(sim.running).toEqual(['work C', 'fullGates']);
});

test.each([
  [true, []],
  [false, ['fullGates']],
])('after a rewrite of history with the same files (%s), the runs are %j', (sameFiles, expected) => {
  const sim = Simulation.running(CHAIN, SETTINGS).lands('A').finish('fullGates');
  const tip = sim.id();
  sim.say({ is: 'rewrite', rewrite: { is: 'branch', head: tip, without: [] } });
  sim.finish('replay', { tip, sameFiles, items: [], pending: [] });
  expect(fullRuns(sim).map(({ is }) => is)).toEqual(expected);
});

test.each([
  ['approve', { gates: {}, fullGates: { test: 'npm test' }, affected: ['test'] }],
  ['--yes', { gates: { test: 'npm test' } }],
])('a slow gate after %s', (how, checks) => {
  const sim = new Simulation({ takeDefaults: how === '--yes' }).proposes();
  sim.finish('trial', { slow: [{ gate: 'test', ms: 600_000, narrows: true }] });
  for (const { id } of sim.open) sim.answer(id, { choice: 'approve' });
  expect(sim.status.armed).toBe(true);
  expect(checksOf(sim.loop)).toEqual({ setup: null, ...checks });
});

test('a discovered gate gives way to the full gate with its command', () => {
  const sim = new Simulation({ settings: { fullGates: { all: 'npm test' } } }).proposes();
  expect(checksOf(sim.loop)).toEqual({
    setup: null,
    gates: {},
    fullGates: { all: 'npm test' },
    affected: ['all'],
  });
});
