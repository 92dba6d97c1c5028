import { expect, test } from 'vitest';
import { Settings } from '../../src/loop/schema/settings.ts';
import { checksOf } from '../../src/loop/state/checks.ts';
import { configOf } from '../../src/loop/state/limits.ts';
import { COMMAND_AGENT, Simulation } from './simulation.ts';

const database = (sim) => ({
  text: sim.store('Which database?'),
  options: ['SQLite', 'PostgreSQL'],
  recommended: 'SQLite',
  items: [],
});
const signoff = (sim, rule, ...paths) => ({
  permission: { rule, paths },
  why: sim.store('The plan needs it.'),
});
const red = (sim, fields = {}) => ({
  gate: 'test',
  output: sim.store('Boom'),
  tests: null,
  builtBy: null,
  ...fields,
});
const GATED = { gates: { test: 'npm test' } };

test('no pass starts until every question of the round has a verdict', () => {
  const sim = new Simulation({ takeDefaults: false });
  sim.proposes({ decisions: [database(sim)] }).finish('trial');
  expect(sim.status.phase).toBe('signoff');

  sim.answer('S2', 'yes');
  expect(sim.running).toEqual([]);
  sim.answer('S1', { choice: 'sqlite' });
  expect(sim.running).toEqual(['work A']);
});

test('a verdict against the recommendation revises the plan, which is shown again', () => {
  const sim = new Simulation({ takeDefaults: false });
  sim.proposes({ decisions: [database(sim)] }).finish('trial');
  sim.answer('S2', 'yes');
  sim.answer('S1', '  PostgreSQL, with "pooling" ');

  sim.proposes({ items: { B: {} }, decisions: [database(sim)] }).finish('trial');
  expect(sim.states).toEqual({ B: 'open' });
  expect(sim.open.map(({ topic }) => topic)).toEqual(['start']);
  expect(sim.status.questions[0].answer).toBe('  PostgreSQL, with "pooling" ');
});

test('a revision that changes nothing is not put to the owner twice', () => {
  const sim = new Simulation({ takeDefaults: false });
  sim.proposes({ decisions: [database(sim)] }).finish('trial');
  sim.answer('S2', 'yes');
  sim.answer('S1', 'PostgreSQL');
  sim.proposes().finish('trial');
  expect(sim.running).toEqual(['work A']);
});

test('--yes takes recommendations, and never gives permission to weaken anything', () => {
  const sim = new Simulation();
  const signoffs = ['tests', 'gates', 'protected', 'secrets', 'dependencies'].map((rule) =>
    signoff(sim, rule, '**'),
  );
  const items = { A: { gates: { test: 'true' } } };
  sim
    .proposes({ items, signoffs, decisions: [database(sim)] })
    .finish('trial')
    .finishAll();

  expect(sim.loop.signoffs).toEqual([{ rule: 'dependencies', paths: ['**'] }]);
  expect(checksOf(sim.loop).gates).toEqual({ test: 'npm test' });
  expect(sim.status.questions[0]).toMatchObject({ answer: 'SQLite', byDefault: true });
});

test('a red base with no test names is mended before anything else', () => {
  const sim = new Simulation({ items: { A: {} }, settings: GATED });
  sim.finish('trial', { red: [red(sim)] });
  expect(sim.running).toEqual(['work mend-1']);
  expect(sim.item('mend-1').gates).toEqual(GATED.gates);
  expect(checksOf(sim.finishAll().loop).gates).toEqual(GATED.gates);
});

test('the owner may drop a red gate instead', () => {
  const sim = new Simulation({ items: { A: {} }, settings: GATED, takeDefaults: false });
  sim.finish('trial', { red: [red(sim)] });
  sim.answer('S1', { choice: 'drop' });
  sim.answer('S2', 'yes');
  expect(sim.open).toEqual([]);
  expect(sim.running).toEqual(['work A']);
  expect(checksOf(sim.loop).gates).toEqual({});
});

test('a gate that the plan builds is no question, and holds from that item on', () => {
  const sim = new Simulation({ items: { A: {} }, settings: GATED, takeDefaults: false });
  sim.finish('trial', { red: [red(sim, { builtBy: 'A' })] });
  expect(sim.open.map(({ topic }) => topic)).toEqual(['start']);
  sim.answer('S1', 'yes');
  expect(checksOf(sim.loop).gates).toEqual({});
  expect(checksOf(sim.finishAll().loop).gates).toEqual(GATED.gates);
});

test.each([
  ['mend', GATED.gates, []],
  ['drop', {}, ['test']],
])('a gate whose item was dropped holds up delivery until the owner says %s', (choice, gates, gatesOff) => {
  const sim = new Simulation({ items: { A: {}, B: {} }, settings: GATED });
  sim.finish('trial', { red: [red(sim, { builtBy: 'A' })] });
  expect(sim.status.gatesOff).toEqual([]);
  expect(sim.drop('A').finishAll().status).toMatchObject({ phase: 'waiting', gatesOff: ['test'] });
  expect(sim.open).toMatchObject([{ text: expect.stringContaining('"test" is off') }]);
  sim.answer('Q1', { choice });
  expect(sim.finishAll().status).toMatchObject({ phase: 'delivered', gatesOff });
  expect(sim.status.checks.gates).toEqual(gates);
});

test('red tests that the owner confirms are known', () => {
  const sim = new Simulation({ items: { A: {} }, settings: GATED });
  const tests = sim.store(['parses dates']);
  sim.finish('trial', { red: [red(sim, { tests })] });
  expect(sim.loop.checks.knownReds).toEqual({ test: tests });
  expect(sim.running).toEqual(['work A']);
});

test('a no to the start stops the loop, and resume asks again', () => {
  const sim = new Simulation({ items: { A: {} }, takeDefaults: false }).finish('trial');
  sim.answer('S1', 'No.');
  expect(sim.status.phase).toBe('stopped');
  sim.say({ is: 'resume' });
  expect(sim.finish('trial').open.map(({ id }) => id)).toEqual(['S2']);
});

test('discovery that never gives a plan ends in a wait for the owner', () => {
  const sim = new Simulation();
  const note = sim.store({ summary: '', facts: [], noticed: [] });
  for (let pass = 0; pass < 3; pass++)
    sim.finish('discovery', { is: 'failed', note, why: sim.store('It only talked.') });
  expect(sim.status.waiting).toMatchObject({
    reason: 'owner',
    detail: expect.stringContaining('It only talked.'),
  });
});

test("a model's broken set-up goes back to it once, and then to the owner", () => {
  const sim = new Simulation();
  const broken = { is: 'broken', detail: sim.store('npm ci fails'), note: sim.store({}) };
  sim.proposes().finish('trial', broken);
  sim.proposes().finish('trial', broken);
  expect(sim.status.waiting).toMatchObject({ reason: 'owner', detail: 'npm ci fails' });
});

test.each([
  ['waits to be mended', () => {}],
  ['has been mended', (sim) => sim.lands('mend-1')],
  ['nobody is to mend', (sim) => sim.drop('mend-1')],
])('the owner can rewrite a gate that %s', (_, meanwhile) => {
  const sim = new Simulation({ items: { A: {} }, settings: GATED });
  meanwhile(sim.finish('trial', { red: [red(sim)] }));
  const settings = Settings.parse({ agent: COMMAND_AGENT, gates: { test: 'make test' } });
  sim.say({ is: 'resume', settings: { stored: sim.store(settings), config: configOf(settings) } });
  expect(checksOf(sim.loop).gates).toEqual({ test: 'make test' });
  expect(checksOf(sim.finishAll().loop).gates).toEqual({ test: 'make test' });
  expect(sim.open.filter(({ topic }) => topic === 'gateOff')).toEqual([]);
});

test('a no to one migration does not undo a yes to the one that replaces it', () => {
  const sim = new Simulation({ takeDefaults: false });
  sim.proposes({ items: { A: { gates: { test: 'true' } } } }).finish('trial');
  sim.answer('S1', 'no');
  sim.answer('S2', 'Use vitest');
  sim.proposes({ items: { A: { gates: { test: 'vitest' } } } }).finish('trial');
  for (const { id } of sim.open) sim.answer(id, 'yes');
  expect(checksOf(sim.finishAll().loop).gates).toEqual({ test: 'vitest' });
});

test('a change that is green in the line must still meet the gates that an extension brings', () => {
  const sim = Simulation.running({ A: {}, B: {} });
  sim.finish('work A').finish('work B').finish('build B').finish('verify B');
  sim.say({ is: 'extend', words: 'More', takeDefaults: true, incoming: [], mergedTip: null });
  sim.proposes({ items: { C: {} } }).finish('trial');
  expect(sim.running).toContain('build B');
});
