import { describe, expect, test } from 'vitest';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { Rehearsal } from './rehearsal.ts';

const MODEL = { agent: { model: 'small' }, review: false };

describe('scheduling', () => {
  test('the longest remaining chain goes first', () => {
    const items = {
      lone: { size: 'large' },
      head: { size: 'small' },
      tail: { size: 'large', after: ['head'] },
    };
    expect(Rehearsal.running(items, { parallel: 1 }).running).toEqual(['work head']);
  });

  test('a slot is free as soon as its pass ends, and a dependent waits for the landing', () => {
    const play = Rehearsal.running({ A: {}, B: { after: ['A'] }, C: { size: 'small' } }, { parallel: 1 });
    expect(play.finish('work A').running).toEqual(['verify A', 'work C']);
    expect(play.finish('work C').finish('verify A').running).not.toContain('work B');
    expect(play.finish('land').running).toContain('work B');
  });

  test('items that read the same files are kept apart where there is a choice', () => {
    const items = { A: { reads: ['x.js'] }, B: { reads: ['x.js'] }, C: { reads: ['y.js'] } };
    expect(Rehearsal.running(items, { parallel: 2 }).running).toEqual(['work A', 'work C']);
  });

  test('the budget of passes ends in a clean wait, and the loop goes on once it is raised', () => {
    const play = Rehearsal.running({ A: {}, B: {} }, { budget: { passes: 1 } }).finishAll();
    expect(play.status.waiting.reason).toBe('budget');
    play.say({ is: 'resume', budget: { passes: 2 } });
    expect(play.finishAll().status.phase).toBe('delivered');
  });
});

describe('the ladder', () => {
  test('A parks after its attempts, B waits for it, and C lands', () => {
    const play = Rehearsal.running({ A: {}, B: { after: ['A'] }, C: {} });
    for (const detail of ['one', 'two', 'three']) play.fails('A', detail);
    expect(play.finishAll().states).toEqual({ A: 'parked', B: 'open', C: 'done' });
    expect(play.item('A').attempts).toBe(3);
    expect(play.open[0].text).toMatch(/three[\s\S]*The agent last said: Did it/);

    play.answer('Q1', 'Try the other parser');
    expect(play.finishAll().status.phase).toBe('delivered');
  });

  test('the same failure moves up: a stronger model, then a split, whose parts never split', () => {
    const play = Rehearsal.running({ A: {} }, { ...MODEL, agent: { model: 's', strongerModel: 'l' } });
    play.fails('A', 'same').finish('reflect A');
    play.fails('A', 'same').finish('reflect A');
    expect(play.item('A').trail.escalated).toBe(true);
    play.fails('A', 'same').finish('split A', { is: 'split', parts: play.outlines({ 'A.1': {} }) });

    for (let attempt = 1; attempt < 3; attempt++) play.fails('A.1', 'same').finish('reflect A.1');
    expect(play.fails('A.1', 'same').states).toEqual({ A: 'open', 'A.1': 'parked' });
    play.answer('Q1', 'retry');
    play.lands('A.1');
    expect(play.running).toEqual(['work A']);
  });

  test('no progress parks an item long before its attempts are spent', () => {
    const play = Rehearsal.running({ A: {} }, { attempts: 50 });
    for (let attempt = 0; attempt < 3; attempt++) play.fails('A', 'same');
    expect(play.states).toEqual({ A: 'parked' });
  });

  test('an item that cannot pass as its kind says how to change that, and then goes on', () => {
    const play = Rehearsal.running({ A: { kind: 'test' }, B: {} });
    for (let attempt = 0; attempt < 3; attempt++)
      play.fails('A', 'src/a.js is not a test file').fails('B', 'red');
    expect(play.open[0].text).toMatch(/may only add tests.*"handoff item edit test A --kind change"/);
    expect(play.open[1].text).not.toContain('--kind');
    play.say({ is: 'change', change: { ...NO_CHANGE, edit: play.outlines({ A: { kind: 'change' } }) } });
    expect(play.finishAll().states.A).toBe('done');
  });

  test('ten "more" park an item, at no attempt', () => {
    const play = Rehearsal.running({ A: {} });
    for (let pass = 0; pass < 10; pass++) play.finish('work A', { is: 'more', changed: true });
    expect(play.status.items).toMatchObject([{ state: 'parked', attempts: 0 }]);
  });

  test('"more" with no change is warned, then charged', () => {
    const play = Rehearsal.running({ A: {} });
    const idles = () => play.finish('work A', { is: 'more', changed: false, failure: play.failure('idle') });
    expect(idles().item('A').attempts).toBe(0);
    expect(idles().item('A').attempts).toBe(1);
  });

  test('an agent that fails at once on every item burns no backlog', () => {
    const play = Rehearsal.running({ A: {}, B: {}, C: {}, D: {} }, { parallel: 1 });
    for (const id of ['A', 'B', 'C']) play.fails(id, 'exit 1', { misfire: 'Please log in' });
    expect(play.status.waiting).toMatchObject({
      reason: 'owner',
      detail: expect.stringContaining('Please log in'),
    });
    expect(play.status.items.map(({ attempts }) => attempts)).toEqual([0, 0, 0, 0]);
  });

  test('an agent that fails at once on one item parks only that', () => {
    const play = Rehearsal.running({ A: {}, B: {} }, { parallel: 1 });
    play.fails('A', 'exit 1', { misfire: '' }).finish('work B');
    play.fails('A', 'exit 1', { misfire: '' }).fails('A', 'exit 1', { misfire: '' });
    expect(play.finishAll().states).toEqual({ A: 'parked', B: 'done' });
  });
});

describe('review and proof', () => {
  test('no verdict is not approval', () => {
    const play = Rehearsal.running({ A: {} }, { review: true }).finish('work A');
    for (let tries = 0; tries < 3; tries++)
      play.finish('review A', { is: 'silent', failure: play.failure('mute') });
    expect(play.status.items).toMatchObject([{ state: 'parked', attempts: 0 }]);
  });

  test("an unproven change is refused once, and then lands on the reviewer's word", () => {
    const play = Rehearsal.running({ A: { kind: 'change' } }, { review: true });
    const round = () =>
      play
        .finish('work A')
        .finish('review A')
        .finish('verify A', { unproven: play.failure('No test') });
    expect(round().running).toEqual(['work A']);
    expect(round().running).toEqual(['land']);
  });

  test("with no reviewer, it waits for the owner's", () => {
    const play = Rehearsal.running({ A: { kind: 'change' } });
    const verify = () => play.finish('verify A', { unproven: play.failure('No test') });
    for (let round = 0; round < 2; round++) verify(play.finish('work A'));
    expect(play.open).toMatchObject([{ topic: 'unproven' }]);
    play.answer('Q1', { choice: 'approve' });
    expect(verify().running).toEqual(['land']);
  });

  test('a study lands no commit', () => {
    const play = Rehearsal.running({ A: { kind: 'study' } }).finishAll();
    expect(play.status).toMatchObject({
      tip: play.loop.base.commit,
      items: [{ state: 'done', commit: null }],
    });
  });
});

describe('leave', () => {
  function twoWantLeave() {
    const play = Rehearsal.running({ A: {}, B: {} });
    for (const id of ['A', 'B']) play.finish(`work ${id}`, { wanting: play.wanting('protected', 'LICENSE') });
    return play;
  }

  test('approval lands the kept work with no new pass, and covers that change only', () => {
    const play = twoWantLeave();
    play.answer('Q1', { choice: 'approve' });
    expect(play.running).toEqual(['verify A']);
    expect(play.states.B).toBe('parked');
  });

  test('--always frees the others that wait on the same thing', () => {
    const play = twoWantLeave();
    play.answer('Q1', { choice: 'approve', always: true });
    expect(play.open).toEqual([]);
    expect(play.finishAll().status.usage.passes).toBe(2);
  });

  test.each(['no', 'Use another file', 'yes, but only under docs/', 'not sure'])(
    '"%s" is no approval',
    (words) => {
      const play = twoWantLeave();
      play.answer('Q1', words);
      expect(play.running).toEqual(['work A']);
      expect(play.item('A').trail.rejected).toBeDefined();
    },
  );
});

describe("the owner's words", () => {
  test('an answer is kept once', () => {
    const play = Rehearsal.running({ A: {} }).asks('A');
    expect(play.answer('Q1', 'SQLite')).toBeNull();
    expect(play.answer('Q1', 'SQLite')).toBeNull();
    expect(play.answer('Q1', 'MySQL')).toContain('already answered: "SQLite"');
    expect(play.status.usage.passes).toBe(2);
  });

  test('a message is applied once, and only to its own loop', () => {
    const play = Rehearsal.running({ A: {} });
    play.say({ is: 'pause', id: 'once' });
    play.say({ is: 'resume' });
    play.say({ is: 'pause', id: 'once' });
    play.say({ is: 'pause', loop: 'another' });
    expect(play.running).toEqual(['work A']);
  });

  test('pause and resume go on with the very same pass', () => {
    const play = Rehearsal.running({ A: {} });
    const before = play.jobs;
    play.say({ is: 'pause' });
    expect(play.status).toMatchObject({ phase: 'waiting', waiting: { reason: 'paused' }, passes: [] });
    play.say({ is: 'resume' });
    expect(play.jobs).toEqual(before);
  });

  test('dropping an item asks about those that depend on it', () => {
    const play = Rehearsal.running({ A: {}, B: { after: ['A'] }, C: { after: ['B'] } });
    play.drop('A');
    expect(play.answer('Q1', { choice: 'reject' })).toContain('--option keep or --option drop');
    play.answer('Q1', 'drop');
    play.answer('Q2', 'keep');
    expect(play.states).toEqual({ A: 'dropped', B: 'dropped', C: 'working' });
  });

  test('a change of plan that makes a cycle is refused whole', () => {
    const play = Rehearsal.running({ A: {}, B: { after: ['A'] } });
    const change = {
      ...NO_CHANGE,
      add: play.outlines({ C: {} }),
      edit: play.outlines({ A: { after: ['B'] } }),
    };
    expect(play.say({ is: 'change', change })).toContain('A → B → A');
    expect(play.states).toEqual({ A: 'working', B: 'open' });
  });
});

describe('setbacks', () => {
  test('a limit is one timer for the whole loop, and costs no attempt', () => {
    const play = Rehearsal.running({ A: {}, B: {}, C: {} }, { parallel: 2 });
    play.setBack('work A', { is: 'limit', waitMs: 60_000 });
    expect(play.finishAll().status.waiting).toMatchObject({
      reason: 'limit',
      until: '1970-01-01T00:01:00.000Z',
    });
    expect(play.states).toEqual({ A: 'working', B: 'done', C: 'open' });
    expect(play.wait(59_999).running).toEqual([]);
    expect(play.wait(1).running).toEqual(['work A', 'work C']);
    expect(play.item('A').attempts).toBe(0);
  });

  test('outages back off, and resume cuts the wait short', () => {
    const play = Rehearsal.running({ A: {} });
    const waits = [0, 1, 2].map(() => {
      const wait = play.setBack('work A', { is: 'outage', waitMs: null }).loop.hold.until - play.now;
      play.wait(wait);
      return wait;
    });
    expect(waits).toEqual([2000, 4000, 8000]);
    play.setBack('work A', { is: 'owner' }).wait(1e9);
    expect(play.status.waiting).toMatchObject({ reason: 'owner', until: null });
    play.say({ is: 'resume' });
    expect(play.running).toEqual(['work A']);
  });
});
