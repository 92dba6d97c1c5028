import { describe, expect, test } from 'vitest';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { Simulation } from './simulation.ts';

const MODEL = { agent: { model: 'small' }, review: false };

describe('scheduling', () => {
  test('the longest remaining chain goes first', () => {
    const items = {
      lone: { size: 'large' },
      head: { size: 'small' },
      tail: { size: 'large', after: ['head'] },
    };
    expect(Simulation.running(items, { parallel: 1 }).running).toEqual(['work head']);
  });

  test('a slot is free as soon as its pass ends, and a dependent waits for the landing', () => {
    const sim = Simulation.running({ A: {}, B: { after: ['A'] }, C: { size: 'small' } }, { parallel: 1 });
    expect(sim.finish('work A').running).toEqual(['verify A', 'work C']);
    expect(sim.finish('work C').finish('verify A').running).not.toContain('work B');
    expect(sim.finish('land').running).toContain('work B');
  });

  test('items that read the same files are kept apart where there is a choice', () => {
    const items = { A: { reads: ['x.js'] }, B: { reads: ['x.js'] }, C: { reads: ['y.js'] } };
    expect(Simulation.running(items, { parallel: 2 }).running).toEqual(['work A', 'work C']);
  });

  test('the budget of passes ends in a clean wait, and the loop goes on once it is raised', () => {
    const sim = Simulation.running({ A: {}, B: {} }, { budget: { passes: 1 } }).finishAll();
    expect(sim.status.waiting.reason).toBe('budget');
    sim.say({ is: 'resume', budget: { passes: 2 } });
    expect(sim.finishAll().status.phase).toBe('delivered');
  });
});

describe('the ladder', () => {
  test('A parks after its attempts, B waits for it, and C lands', () => {
    const sim = Simulation.running({ A: {}, B: { after: ['A'] }, C: {} });
    for (const detail of ['one', 'two', 'three']) sim.fails('A', detail);
    expect(sim.finishAll().states).toEqual({ A: 'parked', B: 'open', C: 'done' });
    expect(sim.item('A').attempts).toBe(3);
    expect(sim.open[0].text).toMatch(/three[\s\S]*The agent last said: Did it/);

    sim.answer('Q1', 'Try the other parser');
    expect(sim.finishAll().status.phase).toBe('delivered');
  });

  test('the same failure moves up: a stronger model, then a split, whose parts never split', () => {
    const sim = Simulation.running({ A: {} }, { ...MODEL, agent: { model: 's', strongerModel: 'l' } });
    sim.fails('A', 'same').finish('reflect A');
    sim.fails('A', 'same').finish('reflect A');
    expect(sim.item('A').history.escalated).toBe(true);
    sim.fails('A', 'same').finish('split A', { is: 'split', parts: sim.summaries({ 'A.1': {} }) });

    for (let attempt = 1; attempt < 3; attempt++) sim.fails('A.1', 'same').finish('reflect A.1');
    expect(sim.fails('A.1', 'same').states).toEqual({ A: 'open', 'A.1': 'parked' });
    sim.answer('Q1', 'retry');
    sim.lands('A.1');
    expect(sim.running).toEqual(['work A']);
  });

  test('no progress parks an item long before its attempts are spent', () => {
    const sim = Simulation.running({ A: {} }, { attempts: 50 });
    for (let attempt = 0; attempt < 3; attempt++) sim.fails('A', 'same');
    expect(sim.states).toEqual({ A: 'parked' });
  });

  test('an item that cannot pass as its kind says how to change that, and then goes on', () => {
    const sim = Simulation.running({ A: { kind: 'test' }, B: {} });
    for (let attempt = 0; attempt < 3; attempt++)
      sim.fails('A', 'src/a.js is not a test file').fails('B', 'red');
    expect(sim.open[0].text).toMatch(/may only add tests.*another kind, such as change/);
    expect(sim.open.map(({ command }) => command)).toEqual([
      'handoff item edit test A --kind change',
      undefined,
    ]);
    sim.say({ is: 'change', change: { ...NO_CHANGE, edit: sim.summaries({ A: { kind: 'change' } }) } });
    expect(sim.finishAll().states.A).toBe('done');
  });

  test('ten "more" park an item, at no attempt', () => {
    const sim = Simulation.running({ A: {} });
    for (let pass = 0; pass < 10; pass++) sim.finish('work A', { is: 'more', changed: true });
    expect(sim.status.items).toMatchObject([{ state: 'parked', attempts: 0 }]);
  });

  test('"more" with no change is warned, then charged', () => {
    const sim = Simulation.running({ A: {} });
    const idles = () => sim.finish('work A', { is: 'more', changed: false, failure: sim.failure('idle') });
    expect(idles().item('A').attempts).toBe(0);
    expect(idles().item('A').attempts).toBe(1);
  });

  test('an agent that fails at once on every item burns no backlog', () => {
    const sim = Simulation.running({ A: {}, B: {}, C: {}, D: {} }, { parallel: 1 });
    for (const id of ['A', 'B', 'C']) sim.fails(id, 'exit 1', { launchError: sim.store('Please log in') });
    expect(sim.status.waiting).toMatchObject({
      reason: 'owner',
      detail: expect.stringContaining('Please log in'),
    });
    expect(sim.status.items.map(({ attempts }) => attempts)).toEqual([0, 0, 0, 0]);
  });

  test('an agent that fails at once on one item parks only that', () => {
    const sim = Simulation.running({ A: {}, B: {} }, { parallel: 1 });
    sim.fails('A', 'exit 1', { launchError: sim.store('') }).finish('work B');
    sim
      .fails('A', 'exit 1', { launchError: sim.store('') })
      .fails('A', 'exit 1', { launchError: sim.store('') });
    expect(sim.finishAll().states).toEqual({ A: 'parked', B: 'done' });
  });
});

describe('review and proof', () => {
  test('no verdict is not approval', () => {
    const sim = Simulation.running({ A: {} }, { review: true }).finish('work A');
    for (let tries = 0; tries < 3; tries++)
      sim.finish('review A', { is: 'silent', failure: sim.failure('mute') });
    expect(sim.status.items).toMatchObject([{ state: 'parked', attempts: 0 }]);
  });

  test("an unproven change is refused once, and then lands on the reviewer's word", () => {
    const sim = Simulation.running({ A: { kind: 'change' } }, { review: true });
    const round = () =>
      sim
        .finish('work A')
        .finish('review A')
        .finish('verify A', { unproven: sim.failure('No test') });
    expect(round().running).toEqual(['work A']);
    expect(round().running).toEqual(['land']);
  });

  test("with no reviewer, it waits for the owner's", () => {
    const sim = Simulation.running({ A: { kind: 'change' } });
    const verify = () => sim.finish('verify A', { unproven: sim.failure('No test') });
    for (let round = 0; round < 2; round++) verify(sim.finish('work A'));
    expect(sim.open).toMatchObject([{ topic: 'unproven' }]);
    sim.answer('Q1', { choice: 'approve' });
    expect(verify().running).toEqual(['land']);
  });

  test('code that no gate runs lands at no attempt, unless --yes started a loop whose gates are blind', () => {
    const verified = (blind: boolean, takeDefaults: boolean) => {
      const sim = new Simulation({ items: { A: {} }, takeDefaults }).finish('trial', { blind });
      if (!takeDefaults) sim.answer('S1', { choice: 'approve' });
      return sim.finish('work A').finish('verify A', { unseen: true });
    };
    expect(verified(false, true).running).toEqual(['land']);
    expect(verified(true, false).running).toEqual(['land']);
    const held = verified(true, true);
    expect(held.open).toMatchObject([{ topic: 'unproven' }]);
    expect(held.status.items).toMatchObject([{ state: 'parked', attempts: 0 }]);
    held.answer('Q1', { choice: 'approve' });
    expect(held.finish('verify A', { unseen: true }).running).toEqual(['land']);
    expect(held.finishAll().status.items).toMatchObject([{ state: 'done', unproven: true }]);
  });

  test('with no gate, the status does not say that the gates pass', () => {
    const { status } = Simulation.running({ A: {} }, { gates: {} }).finishAll();
    expect(status).toMatchObject({ phase: 'delivered', checks: { gates: {} }, freshCheckoutGreen: null });
  });

  test('a study lands no commit', () => {
    const sim = Simulation.running({ A: { kind: 'study' } }).finishAll();
    expect(sim.status).toMatchObject({
      tip: sim.loop.base.commit,
      items: [{ state: 'done', commit: null }],
    });
  });
});

describe('permission', () => {
  function twoWantLeave() {
    const sim = Simulation.running({ A: {}, B: {} });
    for (const id of ['A', 'B']) sim.finish(`work ${id}`, { missing: sim.missing('protected', 'LICENSE') });
    return sim;
  }

  test('approval lands the kept work with no new pass, and covers that change only', () => {
    const sim = twoWantLeave();
    sim.answer('Q1', { choice: 'approve' });
    expect(sim.running).toEqual(['verify A']);
    expect(sim.states.B).toBe('parked');
  });

  test('--always frees the others that wait on the same thing', () => {
    const sim = twoWantLeave();
    sim.answer('Q1', { choice: 'approve', always: true });
    expect(sim.open).toEqual([]);
    expect(sim.finishAll().status.usage.passes).toBe(2);
  });

  test('a rejection sends the work back, to be undone', () => {
    const sim = twoWantLeave();
    sim.answer('Q1', 'no');
    expect(sim.running).toEqual(['work A']);
    expect(sim.item('A').latest.rejected).toBeDefined();
  });
});

describe("the owner's words", () => {
  test('an answer is kept once', () => {
    const sim = Simulation.running({ A: {} }).asks('A');
    expect(sim.answer('Q1', 'SQLite')).toBeNull();
    expect(sim.answer('Q1', 'SQLite')).toBeNull();
    expect(sim.answer('Q1', 'MySQL')).toContain('already answered');
    expect(sim.status.usage.passes).toBe(2);
  });

  test('a message is applied once, and only to its own loop', () => {
    const sim = Simulation.running({ A: {} });
    sim.say({ is: 'pause', id: 'once' });
    sim.say({ is: 'resume' });
    sim.say({ is: 'pause', id: 'once' });
    sim.say({ is: 'pause', loopId: 'another' });
    expect(sim.running).toEqual(['work A']);
  });

  test('pause and resume go on with the very same pass', () => {
    const sim = Simulation.running({ A: {} });
    const before = sim.jobs;
    sim.say({ is: 'pause' });
    expect(sim.status).toMatchObject({ phase: 'waiting', waiting: { reason: 'paused' }, passes: [] });
    sim.say({ is: 'resume' });
    expect(sim.jobs).toEqual(before);
  });

  test('dropping an item asks about those that depend on it', () => {
    const sim = Simulation.running({ A: {}, B: { after: ['A'] }, C: { after: ['B'] } });
    sim.drop('A');
    expect(sim.answer('Q1', { choice: 'reject' })).toContain('Its options are: keep, drop.');
    sim.answer('Q1', 'drop');
    sim.answer('Q2', 'keep');
    expect(sim.states).toEqual({ A: 'dropped', B: 'dropped', C: 'working' });
  });

  test('a change of plan that makes a cycle is refused whole', () => {
    const sim = Simulation.running({ A: {}, B: { after: ['A'] } });
    const change = {
      ...NO_CHANGE,
      add: sim.summaries({ C: {} }),
      edit: sim.summaries({ A: { after: ['B'] } }),
    };
    expect(sim.say({ is: 'change', change })).toContain('A → B → A');
    expect(sim.states).toEqual({ A: 'working', B: 'open' });
  });
});

describe('setbacks', () => {
  test('a limit is one timer for the whole loop, and costs no attempt', () => {
    const sim = Simulation.running({ A: {}, B: {}, C: {} }, { parallel: 2 });
    sim.setBack('work A', { is: 'limit', waitMs: 60_000 });
    expect(sim.finishAll().status.waiting).toMatchObject({
      reason: 'limit',
      until: '1970-01-01T00:01:00.000Z',
    });
    expect(sim.states).toEqual({ A: 'working', B: 'done', C: 'open' });
    expect(sim.wait(59_999).running).toEqual([]);
    expect(sim.wait(1).running).toEqual(['work A', 'work C']);
    expect(sim.item('A').attempts).toBe(0);
  });

  test('outages back off, and resume cuts the wait short', () => {
    const sim = Simulation.running({ A: {} });
    const waits = [0, 1, 2].map(() => {
      const wait = sim.setBack('work A', { is: 'outage', waitMs: null }).loop.waits[0].until - sim.now;
      sim.wait(wait);
      return wait;
    });
    expect(waits).toEqual([2000, 4000, 8000]);
    sim.setBack('work A', { is: 'owner' }).wait(1e9);
    expect(sim.status.waiting).toMatchObject({ reason: 'owner', until: null });
    sim.say({ is: 'resume' });
    expect(sim.running).toEqual(['work A']);
  });
});
