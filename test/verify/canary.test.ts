import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ADD, ADDS, CALCULATOR, chore, DOUBLE, DOUBLES, makeProject } from './project.ts';

const refactor = { item: { kind: 'refactor' } };
const SUBTRACTS = ADD.replace('+', '-');
const COUNTED = { test: 'echo run >> MARKS/runs; sh run.sh' };
/** Its tests load the library from `folder`, not from the workspace's own file. */
const loadingFrom = (folder: string) => ({
  test: `cd ${folder} && cp -r "$OLDPWD/test" . && sh "$OLDPWD/run.sh"`,
});
const unprovenFor = (text: string) => ({ is: 'green', proof: { unproven: expect.stringContaining(text) } });
const PROVEN = { is: 'green', proof: { unproven: null } };

test('docs, data and a proven change of one file need no canary, and any other file needs one once', async () => {
  const project = await makeProject(CALCULATOR, { gates: COUNTED });
  await project.verify(project.base, { item: null });
  const runsFor = async (changes, options) => {
    const before = project.marks('runs').length;
    expect(await project.propose(changes, options)).toMatchObject(PROVEN);
    return project.marks('runs').length - before;
  };
  expect(await runsFor({ 'README.md': 'Hi\n', 'data.json': '{}', 'docs/conf.py': 'a = 1\n' }, chore)).toBe(1);
  // On the new code and on the old.
  expect(await runsFor({ 'lib.sh': ADD + DOUBLE, 'test/double.sh': DOUBLES }, {})).toBe(2);
  expect(await runsFor({ 'lib.sh': `${ADD}# one\n` }, refactor)).toBe(2);
  expect(await runsFor({ 'lib.sh': `${ADD}# two\n` }, refactor)).toBe(1);
});

test('gates that run another copy are found in the trial, and a change of any kind is unproven', async () => {
  const gates = { lint: '! grep -q HANDOFF lib.sh', ...loadingFrom('MARKS') };
  const project = await makeProject(CALCULATOR, { gates });
  writeFileSync(join(project.outside, 'lib.sh'), ADD);
  const { canaries } = await project.baseline();
  expect(canaries).toMatchObject({ seen: false, blind: true, warning: expect.stringContaining('lib.sh') });
  for (const item of [{ kind: 'refactor' }, { kind: 'chore' }, { check: 'grep -q " - " lib.sh' }])
    expect(await project.propose({ 'lib.sh': SUBTRACTS }, { item })).toMatchObject(
      unprovenFor('do not run lib.sh'),
    );
  expect(await project.propose({ 'lib.sh': null }, chore)).not.toMatchObject(PROVEN);
});

test.each(['the trial', 'a change'])(
  'a copy that set-up installs is renewed, once %s finds it stale',
  async (finder) => {
    const setup = 'mkdir -p copy && cp lib.* copy/';
    const project = await makeProject(
      { ...CALCULATOR, '.gitignore': 'copy\n' },
      { setup, gates: loadingFrom('copy') },
    );
    if (finder === 'the trial')
      expect((await project.baseline()).canaries).toMatchObject({ setupCopies: true, warning: null });
    else await project.propose({ 'README.md': 'Warms the workspace\n' }, chore);
    expect(await project.propose({ 'lib.sh': SUBTRACTS }, refactor)).toMatchObject({ is: 'red' });
    expect(await project.propose({ 'lib.sh': ADD + DOUBLE, 'test/double.sh': DOUBLES })).toMatchObject(
      PROVEN,
    );
  },
);

test('one file that the tests run does not vouch for another, even when they hide its output', async () => {
  const project = await makeProject(CALCULATOR, { gates: { test: 'sh run.sh >/dev/null 2>&1' } });
  const verification = await project.propose(
    { 'lib.sh': ADD + DOUBLE, 'bin/tool': '#!/bin/sh\necho\n' },
    chore,
  );
  expect(verification).toMatchObject(unprovenFor('do not run bin/tool:'));
});

test("a package whose code only another package's tests run is unproven", async () => {
  const files = {
    ...CALCULATOR,
    'lib.sh': '. calc/add.sh\n',
    'calc/add.sh': ADD,
    'calc/tests/add.sh': '. calc/add.sh\n',
  };
  const change = { 'calc/add.sh': `${ADD}# one\n` };
  const partly = await makeProject(files);
  expect(await partly.propose(change, refactor)).toMatchObject(unprovenFor('the tests of calc'));
  const whole = await makeProject(files, { gates: { test: 'sh run.sh && sh calc/tests/add.sh' } });
  expect(await whole.propose(change, refactor)).toMatchObject(PROVEN);
});

test('a linter inside the test gate does not pass for a test', async () => {
  const project = await makeProject(CALCULATOR, { gates: { test: '! grep HANDOFF lib.sh' } });
  expect(await project.propose({ 'lib.sh': SUBTRACTS }, refactor)).toMatchObject(
    unprovenFor('before it runs'),
  );
});

test('new tests that no gate runs are unproven', async () => {
  const project = await makeProject(CALCULATOR);
  const options = { item: { kind: 'test' } };
  expect(await project.propose({ 'test/more.sh': 't again true\n' }, options)).toMatchObject(PROVEN);
  expect(await project.propose({ 'test/deep/more.sh': 't again true\n' }, options)).toMatchObject(
    unprovenFor('deep'),
  );
});

test('with no gate, no proof says that gates pass', async () => {
  const project = await makeProject(CALCULATOR, { gates: {} });
  const proof = { summary: 'there is no gate, so nothing checked it', unproven: null };
  expect(await project.propose({ 'README.md': 'Hi\n' }, chore)).toMatchObject({ proof });
  expect(await project.propose({ 'lib.sh': SUBTRACTS }, chore)).toMatchObject(
    unprovenFor('No gate runs lib.sh'),
  );
});

test("neither an item's check nor a test file that ran vouches for the code of a later item", async () => {
  const project = await makeProject({ ...CALCULATOR, 'old.sh': 'true\n' }, { gates: loadingFrom('MARKS') });
  writeFileSync(join(project.outside, 'lib.sh'), ADD);
  const checked = { item: { kind: 'chore', check: 'sh run.sh' } };
  expect(await project.propose({ 'old.sh': null }, checked)).toMatchObject(PROVEN);
  expect(await project.propose({ 'lib.sh': SUBTRACTS }, refactor)).toMatchObject(
    unprovenFor('do not run lib.sh'),
  );
  expect(
    await project.propose({ 'test/add.sh': `${ADDS}t again true\n` }, { item: { kind: 'test' } }),
  ).toMatchObject(PROVEN);
  expect(await project.propose({ 'lib.sh': null }, chore)).toMatchObject(unprovenFor('stay green'));
});

test.each(['caf\xe9', '\0'])('a source file with %j in a comment gets its canary', async (comment) => {
  const project = await makeProject(CALCULATOR);
  const unused = Buffer.from(`# ${comment}\n${DOUBLE}`, 'latin1');
  expect(await project.propose({ 'unused.sh': unused }, chore)).toMatchObject(
    unprovenFor('do not run unused.sh'),
  );
});
