import { expect, test } from 'vitest';
import { bisectFailure } from '../../src/verify/full-gates/bisect.ts';
import { judgeFullGates } from '../../src/verify/full-gates/run.ts';
import { WHOLE_GATE } from '../../src/verify/gates/gate.ts';
import { ADD, CALCULATOR, chore, DOUBLE, DOUBLES, makeProject } from './project.ts';

const caseOf = (name, body) => `require('node:test')('${name}', () => { ${body} });\n`;
const equals = (file, value) => `require('node:assert').equal(require('../${file}'), ${value});`;
const mark = (name) => `require('node:fs').appendFileSync(process.env.OUT + '/${name}', 'x\\n');`;
const NODE = {
  'price.js': 'module.exports = 1;\n',
  'e2e/price.test.js': caseOf('the price', equals('price.js', 1)),
  'e2e/slow.test.js': caseOf('a slow one', mark('slow')),
};
const E2E = { e2e: 'OUT=MARKS node --test --test-reporter=tap e2e/*.test.js' };

/** The shell runner, for another folder. Nothing can narrow it. */
const SHELL = {
  ...CALCULATOR,
  'e2e.sh': CALCULATOR['run.sh'].replace('test/*', 'e2e/*.test'),
  'e2e/none': '',
};
const SHELL_E2E = { e2e: 'echo >> MARKS/runs; sh e2e.sh' };

const runOn = ({ context, checks, base }, commit, more = {}) =>
  judgeFullGates(context, {
    ...{ commit, base, checks, lastGreen: null, knownReds: {}, fresh: false, mustPassWhole: [], ...more },
  });

test('a red is bisected with only its failing tests', async () => {
  const project = await makeProject(NODE, { gates: {}, fullGates: E2E });
  const { context, checks, base } = project;
  const commits = [base];
  for (const change of [{ a: '' }, { 'price.js': 'module.exports = 2;\n' }, { b: '' }])
    commits.push(await project.commit(change, { parent: commits.at(-1) }));
  const { red } = await runOn(project, commits[3]);
  const run = {
    commit: commits[3],
    base,
    checks,
    lastGreen: null,
    name: 'loop',
    gate: 'e2e',
    tests: red.tests,
  };
  expect(await bisectFailure(context, run)).toMatchObject({ is: 'found', commit: commits[2] });
  expect(project.marks('slow')).toHaveLength(1);
});

test('flakes and reds of the base do not count, unless the owner refused those', async () => {
  const tests = "t old false\nt flaky '[ -e $OUT/ran ] || ! touch $OUT/ran'\n";
  const fullGates = { e2e: 'OUT=MARKS sh e2e.sh' };
  const project = await makeProject({ ...SHELL, 'e2e/a.test.sh': tests }, { fullGates });
  const commit = await project.commit({ a: '' }, { parent: project.base });
  expect(await runOn(project, commit)).toMatchObject({
    red: null,
    redOnBase: new Map([['e2e', ['old']]]),
    flakes: ['e2e: flaky'],
  });
  const refused = await runOn(project, commit, { mustPassWhole: ['e2e'] });
  expect(refused.red.tests).toEqual(['old', WHOLE_GATE]);
});

test('a test that only a full gate runs proves its change, and a quick gate’s test costs no full run', async () => {
  const project = await makeProject(SHELL, { fullGates: SHELL_E2E });
  const quick = await project.propose({ 'lib.sh': ADD + DOUBLE, 'test/double.sh': DOUBLES });
  expect([quick.proof.gates, project.marks('runs')]).toEqual([['test'], []]);
  const full = await project.propose({ 'lib.sh': ADD + DOUBLE, 'e2e/double.test.sh': DOUBLES });
  expect(full.proof).toMatchObject({ gates: ['test', 'e2e'], unproven: null });
});

test('an edit of a test that only a full gate runs still needs permission', async () => {
  const project = await makeProject(NODE, { gates: { lint: 'true' }, fullGates: E2E });
  const edited = {
    'price.js': 'module.exports = 2;\n',
    'e2e/price.test.js': caseOf('the price', equals('price.js', 2)),
  };
  expect(await project.propose(edited, chore)).toMatchObject({ is: 'needs' });
  expect(project.marks('slow')).toEqual([]);
});

test.each([
  ['affects', { affected: ['e2e'] }, {}],
  ['is to repair', {}, { repairs: { gate: 'e2e', tests: ['the price'] } }],
])('an item must pass the tests that it %s, and no others', async (_, options, request) => {
  const project = await makeProject(NODE, { gates: {}, fullGates: E2E, ...options });
  const outcome = await project.propose({ 'price.js': 'module.exports = 2;\n' }, { ...chore, ...request });
  expect(outcome).toMatchObject({ is: 'red', detail: expect.stringContaining('the price') });
  expect(project.marks('slow')).toEqual([]);
});

test('an affected test that was red before an item does not hold it up', async () => {
  const broken = { ...NODE, 'price.js': 'module.exports = 2;\n' };
  const project = await makeProject(broken, { gates: {}, fullGates: E2E, affected: ['e2e'] });
  const outcome = await project.propose({ 'price.js': 'module.exports = 3;\n' }, chore);
  expect(outcome).toMatchObject({ is: 'green', proof: { gates: ['e2e (in part)'] } });
});
