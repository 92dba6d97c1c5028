import { expect, test } from 'vitest';
import { docFiles, loopFromDocs, reconcile } from '../../src/loop/doc-set/files.ts';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { advance } from '../../src/loop/jobs/advance.ts';
import { afterFailedRecord, afterSetback, afterTrouble } from '../../src/loop/jobs/faults.ts';
import { passOrder } from '../../src/loop/jobs/inputs.ts';
import { afterDelivery } from '../../src/loop/phases/delivery.ts';
import { allJobsOf } from '../../src/loop/state/jobs.ts';
import { afterNotifying } from '../../src/loop/status/notices.ts';
import { Rehearsal } from './rehearsal.ts';

const HOUR = 3_600_000;
const notifying = (items, settings = {}) =>
  Rehearsal.running(items, { notify: { desktop: true }, ...settings });

/** Lets `ms` pass, and gives the causes of the notification that then goes out, if one does. */
function toldAfter(play, ms) {
  const { sending } = play.wait(ms).loop.notices;
  if (sending) play.update(afterNotifying(play.loop, { trouble: null }));
  return sending && [...(sending.isReminder ? ['reminder'] : []), ...sending.causes];
}

test('questions that park together are told together, and those left open are recalled once', () => {
  const play = notifying({ A: {}, B: {}, C: {} });
  expect(toldAfter(play.asks('A'), 2000)).toBeNull();
  play.asks('B').asks('C').answer('Q3', 'So.');
  expect(toldAfter(play, 3000)).toEqual(['Q1', 'Q2']);
  play.answer('Q1', 'So.');
  expect([3 * HOUR, HOUR, 100 * HOUR].map((ms) => toldAfter(play, ms))).toEqual([
    null,
    ['reminder', 'Q2'],
    null,
  ]);
  expect(play.status.notifications.due).toBeNull();
});

test('a spent budget and a lapsed login are told once each, and an outage is not', () => {
  const play = notifying({ A: {}, B: {} }, { budget: { passes: 1 } }).finishAll();
  expect(toldAfter(play, 5000)).toEqual(['stalled']);
  play.say({ is: 'look' });
  expect(toldAfter(play, HOUR)).toBeNull();

  play.say({ is: 'resume', budget: { passes: 9 } });
  expect(toldAfter(play.setBack('work B', { is: 'outage', waitMs: 9000 }), 5000)).toBeNull();
  expect(toldAfter(play.wait(5000).setBack('work B', { is: 'owner' }), 5000)).toEqual(['stalled']);
});

test('a loop that keeps failing to record waits for the owner, who is told', () => {
  const play = notifying({ A: {} }).lands('A');
  play.loop = afterDelivery(play.loop, { is: 'green' }, { commit: play.loop.tip });
  const fails = () => {
    play.loop = advance(afterFailedRecord({ ...play.loop, lookAtBranch: 1 }, 'No disk.'), play.now);
    return play.status.waiting;
  };
  expect([fails(), fails()]).toEqual([null, null]);
  expect(fails()).toMatchObject({
    reason: 'owner',
    until: null,
    detail: expect.stringContaining('No disk.'),
  });
  expect(play.loop.notices.pending).toMatchObject([{ cause: 'stalled' }]);
  expect(play.record().status.phase).toBe('delivered');
});

test('a notification or an errand that goes wrong holds nothing up', () => {
  const play = notifying({ A: {}, B: {} });
  play.asks('A').wait(5000).say({ is: 'ask', errand: 'why', words: 'Why?' });
  const job = (kind) => allJobsOf(play.loop).find(({ is }) => is === kind);
  play.update(afterTrouble(play.loop, job('notify'), 'No disk.', play.now));
  play.update(afterSetback(play.loop, job('ask'), { is: 'budget', detail: 'No money.' }, play.now));
  expect(allJobsOf(play.loop).map(({ is }) => is)).toEqual(['work']);
  expect(play.status).toMatchObject({
    modelHold: null,
    notifications: { trouble: 'No disk.' },
    errands: [{ end: 'failed', text: 'No money.' }],
  });
});

function extended(play, items, more = {}) {
  const incoming = [{ commit: play.id(), from: 'base' }];
  expect(play.say({ is: 'extend', words: 'More', takeDefaults: false, incoming, today: null })).toBeNull();
  const charter = play.store({ goal: 'A goal, and more', report: 'New', groundRules: [], facts: [] });
  play.proposes({ charter, items, ...more }).finish('trial');
  return play.open.find(({ topic }) => topic === 'start').id;
}

test('an extension that is turned down leaves a loop that can be accepted', () => {
  const play = Rehearsal.running({ A: {} }).finishAll();
  play.answer(extended(play, { B: {} }), { choice: 'reject' });
  expect(play.status).toMatchObject({ phase: 'delivered', goal: 'A goal', merges: [] });
  expect([play.states, play.running]).toEqual([{ A: 'done' }, []]);
});

test("an extension's verdicts count only once it is armed", () => {
  const play = Rehearsal.running({ A: {} });
  play.finish('work A', { wanting: play.wanting('tests', 'old.test.js') });
  const leave = { rule: 'tests', paths: ['**'] };
  const proposal = { signoffs: [{ leave, why: play.store('They pin the old way.') }] };
  const signsOff = (choice) => {
    const start = extended(play, { B: {} }, proposal);
    play.answer(play.open.find(({ topic }) => topic === 'signoff').id, 'Yes, the old way is wrong');
    play.answer(start, { choice });
  };

  signsOff('reject');
  expect([play.status.signoffs, play.states]).toEqual([[], { A: 'parked' }]);
  expect(passOrder(play.loop, 9, 'A', 0).rulings).toEqual([]);
  signsOff('approve');
  expect([play.status.signoffs, play.states.A]).toEqual([[leave], 'working']);
});

test("an extension's items wait for the base's commits, even while those are mended", () => {
  const play = Rehearsal.running({ A: {} }).finishAll();
  play.say({ is: 'stop' });
  play.answer(extended(play, { B: {} }), { choice: 'approve' });
  play.finish('build merge-1', { is: 'conflict', failure: play.failure('a.txt') });
  expect(play.running).toEqual(['work merge-1']);
  expect(play.finishAll().status.phase).toBe('delivered');
});

test('a waiting loop keeps its question through an extension', () => {
  const play = Rehearsal.running({ A: {} }).asks('A');
  play.answer(extended(play, { B: {} }), { choice: 'approve' });
  expect(play.finishAll().states).toEqual({ A: 'parked', 'merge-1': 'done', B: 'done' });
  expect(play.open).toMatchObject([{ id: 'Q1' }]);
});

test('a sync that was dropped can be asked for again', () => {
  const play = Rehearsal.running({ A: {} }).finishAll();
  const sync = { is: 'sync', commit: play.id() };
  play.say(sync);
  play.drop('merge-1');
  play.say(sync);
  expect(play.finishAll().states).toEqual({ A: 'done', 'merge-1': 'dropped', 'merge-2': 'done' });
  expect(play.status.usage.passes).toBe(1);
});

test('an item that a proposal would drop waits for the verdict, while the rest runs', () => {
  const play = Rehearsal.running(
    { A: {}, B: { after: ['A'] }, C: { after: ['A'] } },
    { agent: {}, review: false },
  );
  play.say({ is: 'steer', words: 'No B' });
  play.finish('steer', { is: 'proposed', change: { ...NO_CHANGE, drop: ['B'] }, summary: null });
  expect(play.finishAll().states).toEqual({ A: 'done', B: 'open', C: 'done' });
  play.answer('Q1', { choice: 'reject' });
  expect(play.running).toEqual(['work B']);

  play.say({ is: 'steer', words: 'No B after all' });
  play.finish('steer', { is: 'proposed', change: { ...NO_CHANGE, drop: ['B'] }, summary: null }).finishAll();
  expect(play.answer('Q2', { choice: 'approve' })).toContain('reject it, and steer again. Item B is done.');
});

test('a sync that is restored from the doc set still costs no pass', () => {
  const play = Rehearsal.running({ A: {} }).finishAll();
  play.say({ is: 'sync', commit: play.id() });
  play.update(reconcile(loopFromDocs(docFiles(play.loop, play.read)), { missing: new Set(), landed: [] }));
  expect(play.running).toEqual(['build merge-1']);
});

test('an item that was dropped stays dropped when the agent turns out to be broken', () => {
  const play = Rehearsal.running({ A: {}, B: {} });
  const misfire = { is: 'failed', failure: play.failure('Exit 1'), misfire: 'Not logged in' };
  play.finish('work A', misfire).drop('A');
  expect(play.finish('work B', misfire).states).toEqual({ A: 'dropped', B: 'open' });
});

test("a model's proposal changes an item's kind only once the owner approves it", () => {
  const play = Rehearsal.running({ A: { kind: 'change' } }, { agent: {} });
  const change = { ...NO_CHANGE, edit: play.outlines({ A: { kind: 'chore' } }) };
  const kinds = ['reject', 'approve'].flatMap((choice) => {
    play.say({ is: 'steer', words: 'Hurry up' });
    const proposed = play.finish('steer', { is: 'proposed', change, summary: null }).item('A').kind;
    play.answer(play.open[0].id, { choice });
    return [proposed, play.item('A').kind];
  });
  expect(kinds).toEqual(['change', 'change', 'change', 'chore']);
});
