import { expect, test } from 'vitest';
import { allJobsOf } from '../../src/loop/state/jobs.ts';
import { budgetOf, timeoutsOf } from '../../src/loop/state/limits.ts';
import { Simulation } from './simulation.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

test('with no settings, every limit is finite', () => {
  const { loop } = Simulation.running({ A: {}, B: {} });
  expect(budgetOf(loop)).toEqual({ usd: 25, tokens: 2_000_000_000, passes: 30, time: 7 * DAY });
  expect(budgetOf({ ...loop, usage: { ...loop.usage, usd: null } }).tokens).toBe(50_000_000);
  expect(timeoutsOf(loop)).toEqual({ pass: 60 * MINUTE, idle: 10 * MINUTE, gate: 30 * MINUTE });
});

test('no pass starts once the budget of time is spent, and waiting for the owner spends none', () => {
  const sim = Simulation.running({ A: {}, B: { after: ['A'] } }, { budget: { time: '1h' } });
  sim.asks('A').wait(DAY).answer('Q1', 'So.');
  expect(sim.running).toEqual(['work A']);

  sim.wait(60 * MINUTE).lands('A');
  expect(sim.running).toEqual([]);
  expect(sim.status.waiting).toMatchObject({ reason: 'budget', detail: expect.stringContaining('time') });
});

test('an item that was split keeps its kind, and parks if it is stuck again', () => {
  const sim = Simulation.running({ A: { kind: 'change' } }, { agent: {}, review: false });
  sim.fails('A', 'same').finish('reflect A').fails('A', 'same');
  sim.finish('split A', { is: 'split', parts: sim.summaries({ 'A.1': {} }) }).lands('A.1');
  expect(sim.item('A').kind).toBe('change');

  expect(sim.fails('A', 'same').finish('reflect A').fails('A', 'same').running).toEqual(['reflect A']);
  expect(sim.finish('reflect A').fails('A', 'same').states).toEqual({ A: 'parked', 'A.1': 'done' });
});

test('a pass that crashes is run again, at no attempt', () => {
  const sim = Simulation.running({ A: {} }, { attempts: 1 });
  sim.end('work A', { is: 'error', error: 'No space left on device' });
  expect(sim.running).toEqual([]);
  expect(sim.wait(MINUTE).lands('A').item('A')).toMatchObject({ attempts: 0, stage: { is: 'done' } });
});

test('a loop that waits for its owner, or is delivered, runs nothing however long it is left', () => {
  const sim = new Simulation({ settings: { agent: {} } }).proposes().finish('trial').asks('A');
  expect(allJobsOf(sim.wait(DAY).loop)).toEqual([]);

  sim.answer('Q1', 'So.');
  const { passes } = sim.finishAll().status.usage;
  sim.say({ is: 'look' });
  expect(allJobsOf(sim.wait(DAY).loop)).toEqual([]);
  expect(sim.status).toMatchObject({ phase: 'delivered', usage: { passes } });
});

test('a lapsed login and a failed gate step are two waits, and each ends on its own', () => {
  const sim = Simulation.running({ A: {}, B: {} }).finish('work A');
  sim.setBack('work B', { is: 'owner', detail: 'Log in again.' });
  sim.end('verify A', { is: 'error', error: 'No space left on device' });
  expect(sim.status.waiting).toMatchObject({ reason: 'owner', until: null });
  expect(sim.status.waiting.detail).toMatch(/Log in again\.\n.*No space left on device/);

  expect(sim.wait(MINUTE).finishAll().states).toEqual({ A: 'done', B: 'working' });
  expect(sim.status.waiting.detail).toBe('Log in again.');
  sim.say({ is: 'resume' });
  expect(sim.running).toEqual(['work B']);
});

test('a pass that one wait spared is still held by a later wait of its own', () => {
  const sim = Simulation.running({ A: {}, B: {} });
  sim.setBack('work A', { is: 'limit', waitMs: DAY }).setBack('work B', { is: 'outage', waitMs: 5000 });
  expect(sim.wait(MINUTE).running).toEqual([]);
  expect(sim.wait(DAY).running).toEqual(['work A', 'work B']);
});

test('a rule that throws stops the loop for its owner, who can still resume or stop it', () => {
  const sim = Simulation.running({ A: {}, B: {} });
  sim.end('work A', { is: 'ended', outcome: null });
  expect(sim.wait(DAY).running).toEqual([]);
  expect(sim.status.waiting).toMatchObject({ reason: 'owner', detail: expect.stringContaining('TypeError') });
  sim.say({ is: 'resume' });
  expect(sim.finishAll().status.phase).toBe('delivered');

  // Here the state itself is at fault, so every advance throws.
  const broken = Simulation.running({ A: {} }).finish('work A');
  broken.update({ ...broken.loop, tip: broken.id(), items: [] });
  broken.say({ is: 'resume' });
  expect(broken.status.waiting.detail).toContain('A bug in Handoff');
  expect([broken.say({ is: 'stop' }), broken.status.phase]).toEqual([null, 'stopped']);
});

test.for(['work', 'verify'])('a %s step that keeps throwing parks its item, and starves no other', (step) => {
  const sim = Simulation.running({ A: {}, B: {} }, { parallel: 1 });
  if (step === 'verify') sim.finish('work A').finish('work B');
  const thrown = { is: 'error', error: 'name too long', isLocal: true };
  sim.end(`${step} A`, thrown).wait(MINUTE).end(`${step} A`, thrown);
  expect(sim.finishAll().states).toEqual({ A: 'parked', B: 'done' });
  expect(sim.open[0].text).toContain('name too long');
  sim.answer('Q1', 'retry');
  expect(sim.finishAll().status.phase).toBe('delivered');
});

test('a fault of the machine parks nothing, and each run of the agent that it wastes counts as a pass', () => {
  const sim = Simulation.running({ A: {} }, { attempts: 1, budget: { passes: 2 } });
  const full = { is: 'error', error: 'No space left on device' };
  for (let tries = 0; tries < 20; tries++) sim.end('work A', full).wait(MINUTE);
  for (let runs = 0; runs < 2; runs++) sim.end('work A', { ...full, ranAgent: true }).wait(MINUTE);
  expect([sim.running, sim.status.waiting.reason]).toEqual([[], 'budget']);

  sim.say({ is: 'resume', budget: { passes: 3 } });
  expect(sim.inputOf('work A').item.latest.interruptedPass).toBeDefined();
  expect(sim.lands('A').item('A')).toMatchObject({ attempts: 0, stage: { is: 'done' } });
});

test('a discovery that keeps throwing after its agent ran waits for the owner', () => {
  const sim = new Simulation({ settings: { attempts: 2 } });
  const thrown = { is: 'error', error: 'name too long', isLocal: true, ranAgent: true };
  expect(sim.end('discovery', thrown).wait(DAY).end('discovery', thrown).wait(DAY).running).toEqual([]);
  sim.say({ is: 'resume' });
  expect(sim.running).toEqual(['discovery']);
});

test('a step that keeps killing its worker is a wait, and in the end one for the owner', () => {
  const sim = Simulation.running({ A: {}, B: {} }, { attempts: 1 });
  const crash = { is: 'error', error: 'Its worker keeps dying.', crashed: true };
  const crashes = () => sim.running.reduce((_, job) => sim.end(job, crash), sim).status.waiting;
  const timed = { until: expect.any(String), detail: expect.stringContaining('keeps dying') };
  for (const progress of [() => sim.lands('B'), () => {}]) {
    for (let waits = 0; waits < 4; waits++) {
      expect(crashes()).toMatchObject(timed);
      sim.wait(MINUTE);
    }
    progress();
  }
  expect(crashes()).toMatchObject({ reason: 'owner', until: null });
  expect(sim.wait(DAY).running).toEqual([]);
  sim.say({ is: 'resume' });
  expect(crashes()).toMatchObject(timed);
  expect(sim.wait(MINUTE).lands('A').item('A')).toMatchObject({ attempts: 0, stage: { is: 'done' } });
});
