import { expect, test } from 'vitest';
import { withNothingUnderWay } from '../../src/loop/doc-set/reconcile.ts';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { advance } from '../../src/loop/jobs/advance.ts';
import { afterFailedRecord } from '../../src/loop/jobs/results.ts';
import { afterNotifying } from '../../src/loop/owner/notices.ts';
import { afterDelivery } from '../../src/loop/phases/delivery.ts';
import { allJobsOf } from '../../src/loop/state/jobs.ts';
import { awaitBranchCheck } from '../../src/loop/state/waits.ts';
import { Simulation } from './simulation.ts';

const HOUR = 3_600_000;
const notifying = (items, settings = {}) =>
  Simulation.running(items, { notify: { desktop: true }, ...settings });

/** Lets `ms` pass, and gives the causes of the notification that then goes out, if one does. */
function toldAfter(sim, ms) {
  const { sending } = sim.wait(ms).loop.notices;
  if (sending) sim.update(afterNotifying(sim.loop, { error: null }));
  return sending && [...(sending.isReminder ? ['reminder'] : []), ...sending.causes];
}

test('questions that park together are told together, and those left open are recalled once', () => {
  const sim = notifying({ A: {}, B: {}, C: {} });
  expect(toldAfter(sim.asks('A'), 2000)).toBeNull();
  sim.asks('B').asks('C').answer('Q3', 'So.');
  expect(toldAfter(sim, 3000)).toEqual(['Q1', 'Q2']);
  sim.answer('Q1', 'So.');
  expect([3 * HOUR, HOUR, 100 * HOUR].map((ms) => toldAfter(sim, ms))).toEqual([
    null,
    ['reminder', 'Q2'],
    null,
  ]);
  expect(sim.status.notifications.due).toBeNull();
});

test('a spent budget and a lapsed login are told once each, and an outage is not', () => {
  const sim = notifying({ A: {}, B: {} }, { budget: { passes: 1 } }).finishAll();
  expect(toldAfter(sim, 5000)).toEqual(['stalled']);
  sim.say({ is: 'look' });
  expect(toldAfter(sim, HOUR)).toBeNull();

  sim.say({ is: 'resume', budget: { passes: 9 } });
  expect(toldAfter(sim.setBack('work B', { is: 'outage', waitMs: 9000 }), 5000)).toBeNull();
  expect(toldAfter(sim.wait(5000).setBack('work B', { is: 'owner' }), 5000)).toEqual(['stalled']);
});

test('a loop that keeps failing to record waits for the owner, who is told', () => {
  const sim = notifying({ A: {} }).lands('A');
  sim.loop = afterDelivery(sim.loop, { is: 'green' }, { commit: sim.loop.tip });
  const fails = () => {
    sim.loop = advance(afterFailedRecord(awaitBranchCheck(sim.loop), 'No disk.'), sim.now);
    return sim.status.waiting;
  };
  expect([fails(), fails()]).toEqual([null, null]);
  expect(fails()).toMatchObject({
    reason: 'owner',
    until: null,
    detail: expect.stringContaining('No disk.'),
  });
  expect(sim.loop.notices.pending).toMatchObject([{ cause: 'stalled' }]);
  expect(sim.record().status.phase).toBe('delivered');
});

test('a notification or a request that goes wrong holds nothing up', () => {
  const sim = notifying({ A: {}, B: {} });
  sim.asks('A').wait(5000).say({ is: 'ask', request: 'why', words: 'Why?' });
  sim.end('notify', { is: 'error', error: 'No disk.' }).setBack('ask', { is: 'budget', detail: 'No money.' });
  expect(allJobsOf(sim.loop).map(({ is }) => is)).toEqual(['work']);
  expect(sim.status).toMatchObject({
    modelHold: null,
    notifications: { trouble: 'No disk.' },
    errands: [{ end: 'failed', text: 'No money.' }],
  });
});

function extended(sim, items, more = {}) {
  const incoming = [{ commit: sim.id(), from: 'base' }];
  expect(sim.say({ is: 'extend', words: 'More', takeDefaults: false, incoming, mergedTip: null })).toBeNull();
  const charter = sim.store({ goal: 'A goal, and more', report: 'New', groundRules: [], facts: [] });
  sim.proposes({ charter, items, ...more }).finish('trial');
  return sim.open.find(({ topic }) => topic === 'start').id;
}

test('an extension that is turned down leaves a loop that can be accepted', () => {
  const sim = Simulation.running({ A: {} }).finishAll();
  sim.answer(extended(sim, { B: {} }), { choice: 'reject' });
  expect(sim.status).toMatchObject({ phase: 'delivered', goal: 'A goal', merges: [] });
  expect([sim.states, sim.running]).toEqual([{ A: 'done' }, []]);
});

test("an extension's verdicts count only once it is armed", () => {
  const sim = Simulation.running({ A: {} });
  sim.finish('work A', { missing: sim.missing('tests', 'old.test.js') });
  const permission = { rule: 'tests', paths: ['**'] };
  const proposal = { signoffs: [{ permission, why: sim.store('They pin the old way.') }] };
  const signsOff = (choice) => {
    const start = extended(sim, { B: {} }, proposal);
    sim.answer(sim.open.find(({ topic }) => topic === 'signoff').id, 'Yes');
    sim.answer(start, { choice });
  };

  signsOff('reject');
  expect([sim.status.signoffs, sim.states]).toEqual([[], { A: 'parked' }]);
  expect(sim.status.questions.filter(({ topic }) => topic === 'signoff')).toEqual([]);
  signsOff('approve');
  expect([sim.status.signoffs, sim.states.A]).toEqual([[permission], 'working']);
});

test("an extension's items wait for the base's commits, even while their conflicts are resolved", () => {
  const sim = Simulation.running({ A: {} }).finishAll();
  sim.say({ is: 'stop' });
  sim.answer(extended(sim, { B: {} }), { choice: 'approve' });
  sim.finish('build merge-1', { is: 'conflict', failure: sim.failure('a.txt') });
  expect(sim.running).toEqual(['work merge-1']);
  expect(sim.finishAll().status.phase).toBe('delivered');
});

test('a waiting loop keeps its question through an extension', () => {
  const sim = Simulation.running({ A: {} }).asks('A');
  sim.answer(extended(sim, { B: {} }), { choice: 'approve' });
  expect(sim.finishAll().states).toEqual({ A: 'parked', 'merge-1': 'done', B: 'done' });
  expect(sim.open).toMatchObject([{ id: 'Q1' }]);
});

test('a sync that was dropped can be asked for again', () => {
  const sim = Simulation.running({ A: {} }).finishAll();
  const sync = { is: 'sync', commit: sim.id() };
  sim.say(sync);
  sim.drop('merge-1');
  sim.say(sync);
  expect(sim.finishAll().states).toEqual({ A: 'done', 'merge-1': 'dropped', 'merge-2': 'done' });
  expect(sim.status.usage.passes).toBe(1);
});

test('an item that a proposal would drop waits for the verdict, while the rest runs', () => {
  const sim = Simulation.running(
    { A: {}, B: { after: ['A'] }, C: { after: ['A'] } },
    { agent: {}, review: false },
  );
  sim.say({ is: 'steer', words: 'No B' });
  sim.finish('steer', { is: 'proposed', change: { ...NO_CHANGE, drop: ['B'] }, summary: null });
  expect(sim.finishAll().states).toEqual({ A: 'done', B: 'open', C: 'done' });
  sim.answer('Q1', { choice: 'reject' });
  expect(sim.running).toEqual(['work B']);

  sim.say({ is: 'steer', words: 'No B after all' });
  sim.finish('steer', { is: 'proposed', change: { ...NO_CHANGE, drop: ['B'] }, summary: null }).finishAll();
  expect(sim.answer('Q2', { choice: 'approve' })).toContain('reject it, and steer again. Item B is done.');
});

test('a sync that is restored from the doc set still costs no pass', () => {
  const sim = Simulation.running({ A: {} }).finishAll();
  sim.say({ is: 'sync', commit: sim.id() });
  sim.update(withNothingUnderWay(sim.stored));
  expect(sim.running).toEqual(['build merge-1']);
});

test('an item that was dropped stays dropped when the agent turns out to be broken', () => {
  const sim = Simulation.running({ A: {}, B: {} });
  const failed = { is: 'failed', failure: sim.failure('Exit 1'), launchError: sim.store('Not logged in') };
  sim.finish('work A', failed).drop('A');
  expect(sim.finish('work B', failed).states).toEqual({ A: 'dropped', B: 'open' });
});

test("a model's proposal changes an item's kind only once the owner approves it", () => {
  const sim = Simulation.running({ A: { kind: 'change' } }, { agent: {} });
  const change = { ...NO_CHANGE, edit: sim.summaries({ A: { kind: 'chore' } }) };
  const kinds = ['reject', 'approve'].flatMap((choice) => {
    sim.say({ is: 'steer', words: 'Hurry up' });
    const proposed = sim.finish('steer', { is: 'proposed', change, summary: null }).item('A').kind;
    sim.answer(sim.open[0].id, { choice });
    return [proposed, sim.item('A').kind];
  });
  expect(kinds).toEqual(['change', 'change', 'change', 'chore']);
});
