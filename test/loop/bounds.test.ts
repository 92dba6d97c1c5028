import { expect, test } from 'vitest';
import { afterTrouble } from '../../src/loop/jobs/faults.ts';
import { allJobsOf } from '../../src/loop/state/jobs.ts';
import { budgetOf, timeoutsOf } from '../../src/loop/state/limits.ts';
import { Rehearsal } from './rehearsal.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

test('with no settings, every limit is finite', () => {
  const { loop } = Rehearsal.running({ A: {}, B: {} });
  expect(budgetOf(loop)).toEqual({ usd: 25, tokens: 2_000_000_000, passes: 30, time: 7 * DAY });
  expect(budgetOf({ ...loop, usage: { ...loop.usage, usd: null } }).tokens).toBe(50_000_000);
  expect(timeoutsOf(loop)).toEqual({ pass: 60 * MINUTE, idle: 10 * MINUTE, gate: 30 * MINUTE });
});

test('no pass starts once the budget of time is spent, and waiting for the owner spends none', () => {
  const play = Rehearsal.running({ A: {}, B: { after: ['A'] } }, { budget: { time: '1h' } });
  play.asks('A').wait(DAY).answer('Q1', 'So.');
  expect(play.running).toEqual(['work A']);

  play.wait(60 * MINUTE).lands('A');
  expect(play.running).toEqual([]);
  expect(play.status.waiting).toMatchObject({ reason: 'budget', detail: expect.stringContaining('time') });
});

test('an item that was split keeps its kind, and parks if it is stuck again', () => {
  const play = Rehearsal.running({ A: { kind: 'change' } }, { agent: {}, review: false });
  play.fails('A', 'same').finish('reflect A').fails('A', 'same');
  play.finish('split A', { is: 'split', parts: play.outlines({ 'A.1': {} }) }).lands('A.1');
  expect(play.item('A').kind).toBe('change');

  expect(play.fails('A', 'same').finish('reflect A').fails('A', 'same').running).toEqual(['reflect A']);
  expect(play.finish('reflect A').fails('A', 'same').states).toEqual({ A: 'parked', 'A.1': 'done' });
});

test('a pass that crashes is run again, at no attempt', () => {
  const play = Rehearsal.running({ A: {} }, { attempts: 1 });
  play.update(afterTrouble(play.loop, play.jobs[0], 'No space left on device', play.now));
  expect(play.running).toEqual([]);
  expect(play.wait(MINUTE).lands('A').item('A')).toMatchObject({ attempts: 0, stage: { is: 'done' } });
});

test('a loop that waits for its owner, or is delivered, runs nothing however long it is left', () => {
  const play = new Rehearsal({ settings: { agent: {} } }).proposes().finish('trial').asks('A');
  expect(allJobsOf(play.wait(DAY).loop)).toEqual([]);

  play.answer('Q1', 'So.');
  const { passes } = play.finishAll().status.usage;
  play.say({ is: 'look' });
  expect(allJobsOf(play.wait(DAY).loop)).toEqual([]);
  expect(play.status).toMatchObject({ phase: 'delivered', usage: { passes } });
});
