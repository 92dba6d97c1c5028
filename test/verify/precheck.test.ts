import { expect, test } from 'vitest';
import { compareChanges } from '../../src/verify/diff/same-change.ts';
import { changeOnParent, subjectOf } from '../../src/verify/gates/gate.ts';
import { recordMeasure } from '../../src/verify/gates/measures.ts';
import { GateRunner } from '../../src/verify/gates/runner.ts';
import { precheckChange } from '../../src/verify/precheck.ts';
import { testFileMatcher } from '../../src/verify/project/test-files.ts';
import { sharedLiterals } from '../../src/verify/review/literals.ts';
import { reviewerTestFault, tryReviewerTest } from '../../src/verify/review/reviewer-tests.ts';
import { ADD, CALCULATOR, chore, makeProject } from './project.ts';

/** As if the first gate had taken a minute on the base. */
async function withSlowFirst(gates) {
  const project = await makeProject({ ...CALCULATOR, '.gitignore': 'out\n' }, { gates });
  await project.baseline();
  const [command] = Object.values(project.checks.gates);
  await recordMeasure(project.repo.loopId, { command }, { ms: 60_000, leaves: 'nothing' });
  return project;
}

test('a quick gate runs before a slow one, and the precheck runs no suite', async () => {
  const project = await withSlowFirst({
    test: 'echo x >> MARKS/slow; sh run.sh',
    lint: '! grep -r BAD notes',
  });
  const before = project.marks('slow').length;
  expect(await project.propose({ notes: 'BAD\n' }, chore)).toMatchObject({ is: 'red' });

  await using runner = new GateRunner(project.context, 'gate');
  const { checks, base } = project;
  const change = changeOnParent(
    { checks, parentChecks: checks, knownReds: {} },
    await project.commit({ notes: 'good\n' }, { parent: base }),
    base,
  );
  expect(await precheckChange(runner, change, { wholeSuites: true })).toBeNull();
  expect(project.marks('slow')).toHaveLength(before);
});

test('no gate loses what an earlier one writes, even if only the change makes it write', async () => {
  const seen = await withSlowFirst({ first: 'cp lib.sh out', second: 'diff lib.sh out' });
  expect(await seen.propose({ 'lib.sh': `${ADD}# more\n` }, chore)).toMatchObject({ is: 'green' });
  const unseen = await withSlowFirst({ first: '[ ! -f in ] || cp in out', second: '[ ! -f in ] || cat out' });
  expect(await unseen.propose({ in: 'x\n' }, chore)).toMatchObject({ is: 'green' });
});

test('a change that fails only on top of another is told which', async () => {
  const project = await makeProject(CALCULATOR, { gates: { test: '! ls a b' } });
  let parent = project.base;
  for (const name of ['x', 'a', 'y'])
    parent = await project.commit(
      { [name]: '' },
      { parent, message: `Add ${name}\n\nHandoff-Item: ${name.toUpperCase()}` },
    );
  const work = { base: project.base, commit: await project.commit({ b: '' }, { parent: project.base }) };
  expect(await project.propose({ b: '' }, { ...chore, parent, work })).toMatchObject({
    culprit: 'item A ("Add a")',
  });
});

test('a change is the same on another base, unless its own lines differ', async () => {
  const { repo, base, commit } = await makeProject({ f: 'a {\n}\n' });
  const earlier = { base, commit: await commit({ f: 'a {\n}\nmine {\n1\n2\n}\n' }) };
  const parent = await commit({ f: 'a {\n}\ntheirs {\n}\n' }, { parent: base });
  const against = async (f) =>
    compareChanges(repo, earlier, { base: parent, commit: await commit({ f }, { parent }) });
  expect(await against('a {\n}\ntheirs {\n}\n\nmine {\n1\n2\n}\n')).toBe('same');
  expect(await against('a {\n}\nmine {\n1\n2\n}\ntheirs {\n}\n')).toBe('same');
  expect(await against('a {\n}\ntheirs {\n}\nmine {\n2\n1\n}\n')).toBeUndefined();
  expect(await against('a {\n}\nmine {\n1\n2\n}\n')).toBeUndefined();
  expect(await against('a {\n}\ntheirs {\n}\nmine {\n1\n2\n}\nmine {\n1\n2\n}\n')).toBe('repeated');
});

test("a reviewer's test counts only if it fails, and must then pass and stay", async () => {
  const project = await makeProject({ ...CALCULATOR, 'lib.sh': 'add() { echo 3; }\n' });
  await using runner = new GateRunner(project.context, 'gate');
  const tried = (text, path = 'test/more.sh') =>
    tryReviewerTest(runner, subjectOf(project.base, project.checks), { path, text });
  const text = `t sums '[ $(add 20 22) = 42 ]'\n`;
  expect(await tried(`t fine true\n`)).toMatchObject({ is: 'unfounded' });
  expect(await tried('if then (\n')).toMatchObject({ is: 'unfounded' });
  for (const path of ['test/add.sh', 'lib.sh', '../test/x.sh', 'test/add.sh/x.sh'])
    expect(await tried(text, path)).toEqual({ is: 'unusable' });

  const { test: handedIn } = await tried(text);
  const faultOf = async (files) =>
    reviewerTestFault(
      runner,
      subjectOf(await project.commit(files, { parent: project.base }), project.checks),
      handedIn,
    );
  expect(await faultOf({ 'lib.sh': ADD })).toContain('is gone');
  expect(await faultOf({ 'test/more.sh': text.replace('42', '3') })).toContain('was changed');
  expect(await faultOf({ 'test/more.sh': `add() { echo 42; }\n${text}` })).toContain('still fails');
  expect(await faultOf({ 'lib.sh': ADD, 'test/more.sh': text.replace('t ', 'skip ') })).toContain(
    'no longer runs',
  );
  expect(await faultOf({ 'lib.sh': ADD, 'test/more.sh': `# Tidied.\n${text}` })).toBeNull();
});

test('literals that new code shares with old or new tests are found', async () => {
  const { repo, base, commit } = await makeProject({ 'old.test.js': 'is(greet("Ada"), 1815);\n' });
  const change = await commit({
    'a.js': "import x from './x.js';\nif (a === 5 && b === 0) return 25;\nif (name === 'Ada') return 7;\n",
    'a.test.js': "import x from './x.js';\nis(f(5, 0), 25);\n",
  });
  expect(await sharedLiterals(repo, { base, commit: change }, testFileMatcher())).toEqual([
    'a.js:2: "5", "25", also in a.test.js',
    'a.js:3: "Ada", also in old.test.js',
  ]);
});
