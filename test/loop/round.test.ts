import { expect, test } from 'vitest';
import { Settings } from '../../src/loop/schema/settings.ts';
import { checksOf, configOf } from '../../src/loop/state/limits.ts';
import { COMMAND_AGENT, Rehearsal } from './rehearsal.ts';

const database = (play) => ({
  text: play.store('Which database?'),
  options: ['SQLite', 'PostgreSQL'],
  recommended: 'SQLite',
  items: [],
});
const signoff = (play, rule, ...paths) => ({ leave: { rule, paths }, why: play.store('The plan needs it.') });
const red = (play, fields = {}) => ({
  gate: 'test',
  output: play.store('Boom'),
  tests: null,
  builtBy: null,
  ...fields,
});
const GATED = { gates: { test: 'npm test' } };

test('no pass starts until every question of the round has a verdict', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ decisions: [database(play)] }).finish('trial');
  expect(play.status.phase).toBe('signoff');

  play.answer('S2', 'yes');
  expect(play.running).toEqual([]);
  play.answer('S1', { choice: 'sqlite' });
  expect(play.running).toEqual(['work A']);
});

test('a verdict against the recommendation revises the plan, which is shown again', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ decisions: [database(play)] }).finish('trial');
  play.answer('S2', 'yes');
  play.answer('S1', '  PostgreSQL, with "pooling" ');

  play.proposes({ items: { B: {} }, decisions: [database(play)] }).finish('trial');
  expect(play.states).toEqual({ B: 'open' });
  expect(play.open.map(({ topic }) => topic)).toEqual(['start']);
  expect(play.status.questions[0].answer).toBe('  PostgreSQL, with "pooling" ');
});

test('a revision that changes nothing is not put to the owner twice', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ decisions: [database(play)] }).finish('trial');
  play.answer('S2', 'yes');
  play.answer('S1', 'PostgreSQL');
  play.proposes().finish('trial');
  expect(play.running).toEqual(['work A']);
});

test('--yes takes recommendations, and never gives leave to weaken anything', () => {
  const play = new Rehearsal();
  const signoffs = ['tests', 'gates', 'protected', 'secrets', 'dependencies'].map((rule) =>
    signoff(play, rule, '**'),
  );
  const items = { A: { gates: { test: 'true' } } };
  play
    .proposes({ items, signoffs, decisions: [database(play)] })
    .finish('trial')
    .finishAll();

  expect(play.loop.signoffs).toEqual([{ rule: 'dependencies', paths: ['**'] }]);
  expect(checksOf(play.loop).gates).toEqual({ test: 'npm test' });
  expect(play.status.questions[0]).toMatchObject({ answer: 'SQLite', byDefault: true });
});

test('a qualified verdict narrows a sign-off, which is shown again', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ signoffs: [signoff(play, 'tests', 'test/**')] }).finish('trial');
  play.answer('S1', 'yes, but only under test/legacy');
  expect(play.loop.signoffs).toEqual([]);
  expect(play.open.at(-1).text).toContain('existing tests in test/legacy?');

  play.answer('S3', { choice: 'approve' });
  expect(play.loop.signoffs).toEqual([{ rule: 'tests', paths: ['test/legacy'] }]);
});

test('words that are neither a yes nor a no give no leave', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ signoffs: [signoff(play, 'tests', 'test/**')] }).finish('trial');
  expect(play.answer('S1', 'yes, except the parser tests')).toContain('do not settle S1');
  expect(play.open).toHaveLength(2);
});

test('a red base with no test names is mended before anything else', () => {
  const play = new Rehearsal({ items: { A: {} }, settings: GATED });
  play.finish('trial', { red: [red(play)] });
  expect(play.running).toEqual(['work mend-1']);
  expect(play.item('mend-1').gates).toEqual(GATED.gates);
  expect(checksOf(play.finishAll().loop).gates).toEqual(GATED.gates);
});

test('the owner may drop a red gate instead', () => {
  const play = new Rehearsal({ items: { A: {} }, settings: GATED, takeDefaults: false });
  play.finish('trial', { red: [red(play)] });
  play.answer('S1', { choice: 'drop' });
  play.answer('S2', 'go');
  expect(play.open).toEqual([]);
  expect(play.running).toEqual(['work A']);
  expect(checksOf(play.loop).gates).toEqual({});
});

test('a gate that the plan builds is no question, and holds from that item on', () => {
  const play = new Rehearsal({ items: { A: {} }, settings: GATED, takeDefaults: false });
  play.finish('trial', { red: [red(play, { builtBy: 'A' })] });
  expect(play.open.map(({ topic }) => topic)).toEqual(['start']);
  play.answer('S1', 'yes');
  expect(checksOf(play.loop).gates).toEqual({});
  expect(checksOf(play.finishAll().loop).gates).toEqual(GATED.gates);
});

test.each([
  ['mend', GATED.gates, []],
  ['drop', {}, ['test']],
])('a gate whose item was dropped holds up delivery until the owner says %s', (choice, gates, gatesOff) => {
  const play = new Rehearsal({ items: { A: {}, B: {} }, settings: GATED });
  play.finish('trial', { red: [red(play, { builtBy: 'A' })] });
  expect(play.status.gatesOff).toEqual([]);
  expect(play.drop('A').finishAll().status).toMatchObject({ phase: 'waiting', gatesOff: ['test'] });
  expect(play.open).toMatchObject([{ text: expect.stringContaining('"test" is off') }]);
  play.answer('Q1', { choice });
  expect(play.finishAll().status).toMatchObject({ phase: 'delivered', gatesOff });
  expect(play.status.checks.gates).toEqual(gates);
});

test('red tests that the owner confirms are known', () => {
  const play = new Rehearsal({ items: { A: {} }, settings: GATED });
  const tests = play.store(['parses dates']);
  play.finish('trial', { red: [red(play, { tests })] });
  expect(play.loop.knownReds).toEqual({ test: tests });
  expect(play.running).toEqual(['work A']);
});

test('a no to the start stops the loop, and resume asks again', () => {
  const play = new Rehearsal({ items: { A: {} }, takeDefaults: false }).finish('trial');
  play.answer('S1', 'No.');
  expect(play.status.phase).toBe('stopped');
  play.say({ is: 'resume' });
  expect(play.finish('trial').open.map(({ id }) => id)).toEqual(['S2']);
});

test('discovery that never gives a plan ends in a wait for the owner', () => {
  const play = new Rehearsal();
  const note = play.store({ summary: '', facts: [], noticed: [] });
  for (let pass = 0; pass < 3; pass++)
    play.finish('discovery', { is: 'failed', note, why: 'It only talked.' });
  expect(play.status.waiting).toMatchObject({
    reason: 'owner',
    detail: expect.stringContaining('It only talked.'),
  });
});

test("a model's broken set-up goes back to it once, and then to the owner", () => {
  const play = new Rehearsal();
  const broken = { is: 'broken', detail: 'npm ci fails', note: play.store({}) };
  play.proposes().finish('trial', broken);
  play.proposes().finish('trial', broken);
  expect(play.status.waiting).toMatchObject({ reason: 'owner', detail: 'npm ci fails' });
});

test('a boundary that the owner drew is still put to them after a revision', () => {
  const play = new Rehearsal({ takeDefaults: false });
  const proposal = { decisions: [database(play)], signoffs: [signoff(play, 'tests', 'test/**')] };
  play.proposes(proposal).finish('trial');
  play.answer('S2', 'yes, but only under test/legacy');
  play.answer('S1', 'PostgreSQL');
  play.proposes(proposal).finish('trial');
  expect(play.open[0].text).toContain('existing tests in test/legacy?');
});

test.each([
  ['waits to be mended', () => {}],
  ['has been mended', (play) => play.lands('mend-1')],
  ['nobody is to mend', (play) => play.drop('mend-1')],
])('the owner can rewrite a gate that %s', (_, meanwhile) => {
  const play = new Rehearsal({ items: { A: {} }, settings: GATED });
  meanwhile(play.finish('trial', { red: [red(play)] }));
  const settings = Settings.parse({ agent: COMMAND_AGENT, gates: { test: 'make test' } });
  play.say({ is: 'resume', settings: { stored: play.store(settings), terms: configOf(settings) } });
  expect(checksOf(play.loop).gates).toEqual({ test: 'make test' });
  expect(checksOf(play.finishAll().loop).gates).toEqual({ test: 'make test' });
  expect(play.open.filter(({ topic }) => topic === 'gateOff')).toEqual([]);
});

test('a no to one migration does not undo a yes to the one that replaces it', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ items: { A: { gates: { test: 'true' } } } }).finish('trial');
  play.answer('S1', 'no');
  play.answer('S2', 'Use vitest');
  play.proposes({ items: { A: { gates: { test: 'vitest' } } } }).finish('trial');
  for (const { id } of play.open) play.answer(id, 'yes');
  expect(checksOf(play.finishAll().loop).gates).toEqual({ test: 'vitest' });
});

test('a change that is green in the line must still meet the gates that an extension brings', () => {
  const play = Rehearsal.running({ A: {}, B: {} });
  play.finish('work A').finish('work B').finish('build B').finish('verify B');
  play.say({ is: 'extend', words: 'More', takeDefaults: true, incoming: [], today: null });
  play.proposes({ items: { C: {} } }).finish('trial');
  expect(play.running).toContain('build B');
});

test('a yes that asks for a change of plan revises it', () => {
  const play = new Rehearsal({ takeDefaults: false });
  play.proposes({ items: { A: {}, B: {} } }).finish('trial');
  play.answer('S1', 'Yes, and drop B');
  expect(play.running).toEqual(['discovery']);
});
