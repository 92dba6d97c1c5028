import { describe, expect, test } from 'vitest';
import { echoOf } from '../../src/views/labels.ts';
import { Simulation } from './simulation.ts';

const GATED = { gates: { test: 'npm test' } };
const OLD_TESTS = ['test/legacy/a.js', 'test/b.js'];

const round = (proposal = () => ({})) => {
  const sim = new Simulation({ takeDefaults: false });
  return sim.proposes(proposal(sim)).finish('trial');
};
const signoffFor = (path) => (sim) => ({
  signoffs: [{ permission: { rule: 'tests', paths: [path] }, why: sim.store('They pin the old way.') }],
});
const deletes = (sim, id, paths = OLD_TESTS) =>
  sim.finish(`work ${id}`, { missing: sim.missing('tests', ...paths) });
const asksFor = (sim, id, what) =>
  sim.finish(`work ${id}`, { is: 'ask', text: sim.store('May I?'), options: [], ...what });
const running = (items = { A: {} }) => Simulation.running(items);
const told = (sim, job) => sim.inputOf(job).verdicts.flatMap(({ words }) => words.map(sim.read));

function redBase(fields, takeDefaults = false) {
  const sim = new Simulation({ items: { A: {}, B: {} }, settings: GATED, takeDefaults });
  const red = { gate: 'test', output: sim.store('Boom'), tests: null, builtBy: null, ...fields(sim) };
  return sim.finish('trial', { red: [red] });
}

const QUESTIONS = {
  start: () => new Simulation({ items: { A: {} }, takeDefaults: false }).finish('trial'),
  migration: () => round(() => ({ items: { A: { gates: { test: 'true' } } } })),
  knownReds: () => redBase((sim) => ({ tests: sim.store(['parses dates']) })),
  redGate: () => redBase(() => ({})),
  gateOff: () => redBase(() => ({ builtBy: 'A' }), true).drop('A'),
  permission: () => deletes(running(), 'A'),
  grant: () => asksFor(running(), 'A', { grant: { hosts: ['example.com'] } }),
  call: () => asksFor(running(), 'A', { call: 'shell: git push' }),
  orphan: () => running({ A: {}, B: { after: ['A'] } }).drop('A'),
  unproven() {
    const sim = running();
    for (const _ of [1, 2]) sim.finish('work A').finish('verify A', { unproven: sim.failure('No test.') });
    return sim;
  },
  redTip() {
    const sim = running().lands('A');
    return sim.finish('delivery', { is: 'red', detail: sim.store('Boom') }).drop('repair-1');
  },
  steer() {
    const sim = running();
    sim.say({ is: 'steer', words: 'Be brief' });
    return sim;
  },
};

const PROSE = [
  'go ahead and revert those',
  'yes, keep the old tests',
  'Yes, limited to test/legacy',
  'Looks right to me',
  'no problem',
  'yes?',
  'drop it',
  '1',
  'Evet ama eski testler kalsın',
  'はい、でも古いテストは残して',
];

test.each(Object.keys(QUESTIONS))('words leave a question of kind %s open, and are kept', (kind) => {
  const sim = QUESTIONS[kind]();
  const { id, options } = sim.open[0];
  const effects = () => [sim.running, sim.states, sim.loop.signoffs, sim.loop.grants, sim.status.checks];
  const before = effects();
  for (const words of PROSE) expect(sim.answer(id, words)).toBeNull();
  expect(effects()).toEqual(before);
  expect(sim.open[0]).toMatchObject({ id, remarks: PROSE, text: expect.stringContaining(PROSE[0]) });
  expect(echoOf(sim.status, id)).toMatchObject({ isOpen: true, next: { id } });

  expect(sim.answer(id, options[0].toUpperCase())).toBeNull();
  expect(sim.stored.questions.find((one) => one.id === id).verdict.choice).toBe(options[0]);
});

test.each([
  ['verify A', ['Yes.', ' y ', 'Approve', 'EVET', 'Oui !', 'はい。', 'ｙｅｓ']],
  ['work A', ['No', 'reject.', 'HAYIR', 'Hayır', 'non', 'いいえ']],
])('a bare yes or no leads to %s', (job, answers) => {
  for (const words of answers) {
    const sim = QUESTIONS.permission();
    sim.answer('Q1', words);
    expect(sim.running, words).toEqual([job]);
  }
});

test('words that name another option than the one picked are refused', () => {
  const sim = QUESTIONS.permission();
  expect(() => sim.answer('Q1', { choice: 'approve', words: 'non' })).toThrow('your words say "reject"');
  expect(() => sim.answer('Q1', { choice: 'reject', words: 'Yes' })).toThrow('your words say "approve"');
});

test('kept words reach the pass, whether the question is decided or withdrawn', () => {
  for (const close of [
    (sim) => sim.answer('Q1', { choice: 'reject' }),
    (sim) => sim.say({ is: 'change', change: { add: [], edit: [], drop: [], retry: ['A'], first: [] } }),
  ]) {
    const sim = QUESTIONS.permission();
    sim.answer('Q1', 'go ahead and revert those');
    close(sim);
    expect(told(sim, 'work A')).toEqual(['go ahead and revert those']);
  }
});

describe.each([null, 'approve'])('words with the option %s', (choice) => {
  test('on a sign-off come back as a boundary to confirm', () => {
    const sim = round(signoffFor('test/**'));
    sim.answer('S1', { choice, words: 'Yes, limited to test/legacy' });
    expect(told(sim, 'discovery')).toEqual(['Yes, limited to test/legacy']);
    sim.proposes(signoffFor('test/legacy')(sim)).finish('trial');
    expect(sim.loop.signoffs).toEqual([]);
    expect(sim.open.map(({ id }) => id)).toEqual(['S2', 'S3']);

    for (const { id } of sim.open) sim.answer(id, 'yes');
    expect(sim.loop.signoffs).toEqual([{ rule: 'tests', paths: ['test/legacy'] }]);
    expect(told(sim, 'work A')).toContain('Yes, limited to test/legacy');
  });

  test('leave a sign-off open if the planner proposes it unchanged', () => {
    const sim = round(signoffFor('test/**'));
    sim.answer('S2', 'yes');
    sim.answer('S1', { choice, words: 'seulement test/legacy' });
    sim.proposes(signoffFor('test/**')(sim)).finish('trial');
    expect(sim.open).toMatchObject([{ id: 'S1', recommended: null, remarks: ['seulement test/legacy'] }]);
    expect([sim.running, sim.loop.signoffs]).toEqual([[], []]);
  });

  test('on the start have the plan revised, and shown again even if it is the same', () => {
    const sim = round();
    sim.answer('S1', { choice, words: 'but drop the XML work' });
    expect(told(sim, 'discovery')).toEqual(['but drop the XML work']);
    expect(sim.proposes().finish('trial').open).toMatchObject([{ topic: 'start' }]);
  });

  test('do not start a plan file, and go to its passes once it is started', () => {
    const sim = QUESTIONS.start();
    sim.answer('S1', { choice, words: 'but drop the XML work' });
    expect(sim.running).toEqual([]);
    sim.answer('S1', { choice: 'approve' });
    expect(told(sim, 'work A')).toEqual(['but drop the XML work']);
  });

  test('that name a path leave a permission open', () => {
    const sim = deletes(running(), 'A');
    sim.answer('Q1', { choice: 'approve', words: 'but only under test/legacy' });
    expect(sim.states).toEqual({ A: 'parked' });
  });

  test('give no standing sign-off with always', () => {
    const sim = QUESTIONS.permission();
    sim.answer('Q1', { choice, always: true, words: 'only the legacy one' });
    expect([sim.states, sim.loop.signoffs]).toEqual([{ A: 'parked' }, []]);
  });
});

test('a question that was withdrawn with words on it is asked again', () => {
  const sim = QUESTIONS.migration();
  sim.answer('S1', 'Why?');
  sim.answer('S2', 'Think again');
  sim.proposes({ items: { A: { gates: { test: 'true' } } } }).finish('trial');
  expect(sim.open.map(({ topic }) => topic)).toEqual(['migration', 'start']);
});

describe('only', () => {
  const only = (...globs) => ({ choice: 'approve', only: globs });

  test('narrows a sign-off, and never widens it', () => {
    const sim = round(signoffFor('test/**'));
    expect(sim.answer('S1', only('test/legacy', 'src'))).toContain('"src" is outside');
    expect(sim.answer('S1', only('**'))).toContain('is outside');
    expect(sim.answer('S2', only('test'))).toContain('asks for none');
    sim.answer('S1', only('test/legacy'));
    expect(sim.loop.signoffs).toEqual([{ rule: 'tests', paths: ['test/legacy'] }]);
    expect(echoOf(sim.status, 's1')).toMatchObject({
      effect: 'The loop may change or remove existing tests in test/legacy.',
      next: { id: 'S2' },
    });
  });

  test("narrows an extension's sign-off", () => {
    const sim = running().finishAll();
    sim.say({ is: 'extend', words: 'More', takeDefaults: false, incoming: [], mergedTip: null });
    sim.proposes({ items: { B: {} }, ...signoffFor('test/**')(sim) }).finish('trial');
    const { id } = sim.open[0];
    sim.answer(id, only('test/legacy'));
    expect(echoOf(sim.status, id).effect).toMatch(/^Once the extension starts/);
    sim.answer(sim.open[0].id, 'yes');
    expect(sim.loop.signoffs).toEqual([{ rule: 'tests', paths: ['test/legacy'] }]);
  });

  test('allows part of a change, and sends the rest back', () => {
    const sim = QUESTIONS.permission();
    expect(sim.answer('Q1', only('tset/legacy'))).toContain('is outside');
    sim.answer('Q1', only('test/legacy'));
    expect([sim.running, sim.loop.signoffs]).toEqual([['work A'], []]);
    expect(sim.item('A').permissions).toEqual([{ rule: 'tests', paths: ['test/legacy'] }]);
  });
});

test.each([
  ['permission', deletes, (sim) => deletes(sim, 'C', ['test/other.js'])],
  [
    'grant',
    (sim, id) => asksFor(sim, id, { grant: { hosts: ['a.test'] } }),
    (sim) => asksFor(sim, 'C', { grant: { hosts: ['a.test', 'b.test'] } }),
  ],
  ['call', (sim, id) => asksFor(sim, id, { call: 'push' }), (sim) => asksFor(sim, 'C', { call: 'pull' })],
])('a %s that is rejected with always is not asked for again', (_, asks, asksForMore) => {
  const sim = Simulation.running({ A: {}, B: {}, C: {} }, { parallel: 3 });
  asks(asks(sim, 'A'), 'B');
  sim.answer('Q1', { choice: 'reject', always: true });
  expect([sim.open, sim.states.B]).toEqual([[], 'working']);
  expect(asks(sim, 'B').open).toEqual([]);
  expect(asks(sim, 'B').open).toMatchObject([{ item: 'B', topic: 'stuck' }]);
  expect(asksForMore(sim).states.C).toBe('parked');
});

test('a number picks an option from the list, unless the options hold figures', () => {
  const choiceAmong = (options) => {
    const sim = Simulation.running({ A: {} }).asks('A', options);
    sim.answer('Q1', '2');
    return sim.status.questions.at(-1).choice;
  };
  expect(choiceAmong(['SQLite', 'PostgreSQL'])).toBe('PostgreSQL');
  expect(choiceAmong(['3 retries', '5 retries'])).toBeNull();
});
