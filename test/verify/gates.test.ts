import {
  existsSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { loopPaths } from '../../src/home/paths.ts';
import { buildCandidate } from '../../src/repo/landing.ts';
import { verifyDelivery } from '../../src/verify/delivery.ts';
import { forgetRedGates } from '../../src/verify/gates/store.ts';
import { gateLogs, parseLog } from '../../src/verify/workbench/logs.ts';
import { writeFiles } from '../harness/git.ts';
import { ADD, CALCULATOR, chore, DOUBLE, DOUBLES, makeProject } from './project.ts';

const COUNTED = 'echo $(cat name) >> MARKS/runs';
const BROKEN = { 'lib.sh': 'add() { echo 0; }\n' };

describe('running gates', () => {
  test('a chore runs one command, and its tree is never gated again', async () => {
    const project = await makeProject({ name: 'base' }, { gates: { test: `${COUNTED}; echo hello` } });
    const [one, twin] = [
      await project.commit({ name: 'new' }),
      await project.commit({}, { message: 'Same tree' }),
    ];

    await Promise.all([project.verify(one, chore), project.verify(twin, chore)]);
    expect((await project.verify(one, chore)).is).toBe('green');
    expect(project.marks('runs')).toEqual(['new']);
    const logs = await gateLogs(project.repo, twin);
    expect(logs.map(({ gate, path }) => [gate, parseLog(readFileSync(path, 'utf8'))])).toEqual([
      ['test', { text: 'hello\n', green: true }],
    ]);
  });

  test('a cancelled run stores nothing, and whoever shared it runs the gate itself', async () => {
    const gates = { test: `${COUNTED}; [ $(wc -l < MARKS/runs) -gt 1 ] || sleep 60` };
    const project = await makeProject({ name: 'base' }, { gates });
    const candidate = await project.commit({ name: 'new' });
    const cancel = new AbortController();
    const cancelled = project.verify(candidate, { ...chore, at: { signal: cancel.signal } });
    await vi.waitUntil(() => project.marks('runs').length > 0, { timeout: 30_000 });
    const sharing = project.verify(candidate, chore);
    cancel.abort(new Error('cancelled'));

    await expect(cancelled).rejects.toThrow('cancelled');
    expect((await sharing).is).toBe('green');
    expect(await gateLogs(project.repo, candidate)).toHaveLength(1);
  });

  test('a red result is reused until grants change or the owner fixes something', async () => {
    const project = await makeProject({}, { gates: {} });
    const candidate = await project.commit({ name: 'new' });
    const item = { kind: 'chore', check: `echo >> ${project.outside}/runs; false` };
    const runsAfter = (at) =>
      project.verify(candidate, { item, at }).then(() => project.marks('runs').length);

    expect([await runsAfter({}), await runsAfter({})]).toEqual([1, 1]);
    await forgetRedGates(project.repo.loopId);
    expect([await runsAfter({}), await runsAfter({ grants: { ports: [5432] } })]).toEqual([2, 3]);
  });

  test("each gate sees the candidate's files, and what earlier gates built", async () => {
    const gates = { fix: 'echo tidy > name', make: 'cp name app', test: 'grep new name && grep new app' };
    const project = await makeProject({ name: 'base' }, { gates });

    expect((await project.propose({ name: 'new' }, chore)).is).toBe('green');
  });

  test('exclusive gates take turns', async () => {
    const gates = { db: 'echo in >> MARKS/turns; sleep 0.15; echo out >> MARKS/turns' };
    const project = await makeProject({}, { gates, settings: { exclusive: ['db'] } });
    const commits = [await project.commit({ a: '' }), await project.commit({ b: '' })];

    await Promise.all(commits.map((commit) => project.verify(commit, chore)));
    expect(project.marks('turns')).toEqual(['in', 'out', 'in', 'out']);
  });

  test('a gate that runs out of time is red, and is not run again', async () => {
    const project = await makeProject({}, { gates: { test: 'sleep 60' } });
    const candidate = await project.commit({ a: '' });

    expect((await project.verify(candidate, { ...chore, at: { gateTimeoutMs: 50 } })).detail).toContain(
      'did not finish',
    );
    expect(await gateLogs(project.repo, candidate)).toHaveLength(1);
  });

  test('the oldest logs go once the total is too large', async () => {
    const project = await makeProject({}, { gates: { test: 'true' } });
    const old = join(loopPaths(project.repo.loopId).gates, 'trees', 'old');
    mkdirSync(old, { recursive: true });
    writeFileSync(join(old, 'huge.log'), '');
    truncateSync(join(old, 'huge.log'), 2 ** 28);
    utimesSync(old, 1, 1);

    await project.baseline();
    expect(existsSync(old)).toBe(false);
    expect(await gateLogs(project.repo, project.base)).toHaveLength(1);
  });

  test('the same failure has the same signature in any workspace, at any time', async () => {
    const project = await makeProject(
      {},
      { gates: { test: 'echo "$PWD/a.c:$$: $(cat error) after 0.$$s"; false' } },
    );
    const [one, same, other] = [
      await project.commit({ error: 'got 1' }),
      await project.commit({ a: '' }),
      await project.commit({ error: 'got 2' }),
    ];
    const [first, second, third] = await Promise.all(
      [one, same, other].map((commit) => project.verify(commit, chore)),
    );

    expect(first.detail).toMatch(/failed with exit code 1\.\n\na\.c:\d+: got 1/);
    expect(second.signature).toBe(first.signature);
    expect(third.signature).not.toBe(first.signature);
  });

  test('two changes that pass alone and break together are told apart from one that is broken', async () => {
    const project = await makeProject({}, { gates: { test: '! ls a b && ! ls broken' } });
    const parent = await project.commit({ a: '' });
    const onParent = async (files) => {
      const commit = await project.commit(files, { parent: project.base });
      const built = await buildCandidate(project.repo, { parent, commit, merge: false });
      return project.verify(built.commit, { ...chore, parent, work: { base: project.base, commit } });
    };

    expect(await onParent({ b: 'b' })).toMatchObject({ is: 'red', withOthers: true });
    expect(await onParent({ broken: 'x' })).toMatchObject({ is: 'red', withOthers: false });
  });

  test('a pipe cannot hide a failing test', async () => {
    const project = await makeProject(CALCULATOR, { gates: { test: 'sh run.sh | cat' } });

    expect((await project.propose(BROKEN, chore)).detail).toContain('Failing: adds');
  });
});

describe('known reds', () => {
  const files = { ...CALCULATOR, 'test/double.sh': DOUBLES };
  const known = { ...chore, knownReds: { test: ['doubles'] } };

  test('the baseline names them, and they excuse nothing else', async () => {
    const project = await makeProject(files);

    expect((await project.baseline()).gates).toMatchObject([
      { green: false, tests: { passed: 1, skipped: 0, red: ['doubles'] } },
    ]);
    expect((await project.propose({ a: '' }, known)).is).toBe('green');
    expect((await project.propose(BROKEN, known)).detail).toMatch(/Failing: adds$/m);
    expect((await project.propose({ 'test/twin.sh': 't doubles false' }, known)).is).toBe('red');
    expect((await project.propose({ 'test/zz.sh': 'exit 1' }, known)).is).toBe('red');
    expect(
      (await project.propose({ a: '' }, { ...known, item: { kind: 'chore', check: 'sh run.sh' } })).is,
    ).toBe('red');
  });

  test('one that has turned green must stay so', async () => {
    const project = await makeProject(files);
    const parent = await project.commit({ 'lib.sh': ADD + DOUBLE });

    expect((await project.propose({ 'lib.sh': `${ADD}\n` }, { ...known, parent })).detail).toContain(
      'Failing: doubles',
    );
  });

  test('the baseline is measured afresh once the owner has fixed the machine', async () => {
    const project = await makeProject({}, { setup: 'ls MARKS/tool', gates: { test: 'ls MARKS/database' } });

    expect(await project.baseline()).toMatchObject({ setup: { green: false }, gates: [] });
    writeFiles(project.outside, { tool: '' });
    expect((await project.baseline()).gates).toMatchObject([{ green: false, tests: null }]);
    writeFiles(project.outside, { database: '' });
    expect(await project.baseline()).toMatchObject({ setup: { green: true }, gates: [{ green: true }] });
  });
});

describe('flakes', () => {
  /** Fails on every other run. */
  const moody = (name) => `t ${name} 'echo >> "$COINS"; [ $(($(wc -l < "$COINS") % 2)) = 0 ]'\n`;
  const gates = { test: 'COINS=MARKS/coins sh run.sh' };

  test('a test that also fails without the change is rerun, and recorded', async () => {
    const project = await makeProject({ ...CALCULATOR, 'test/moody.sh': moody('moody') }, { gates });

    expect((await project.propose({ a: '' }, chore)).proof.flakes).toEqual(['test: moody']);
    const runs = project.marks('coins').length;
    await project.propose({ b: '' }, chore);
    expect(project.marks('coins').length - runs).toBeLessThanOrEqual(2);
  });

  test('the baseline tells a flake from a known red, and a flake proves no change', async () => {
    const project = await makeProject({ ...CALCULATOR, 'test/moody.sh': moody('moody') }, { gates });

    expect((await project.baseline()).gates).toMatchObject([
      { green: true, flaky: ['moody'], tests: { red: [] } },
    ]);
    expect((await project.propose({ a: '', 'test/idle.sh': 't idle true' })).is).toBe('refused');
    expect(
      await verifyDelivery(project.context, { commit: project.base, checks: project.checks, knownReds: {} }),
    ).toEqual({ is: 'green' });
  });

  test('a change that makes a steady test flaky is red, however often it is offered', async () => {
    const project = await makeProject(CALCULATOR, { gates });
    const racy = await project.commit({ 'test/add.sh': moody('adds') });

    expect((await project.verify(racy, chore)).detail).toContain('never failed without this change');
    expect((await project.verify(racy, chore)).is).toBe('red');
  });

  test('a failure that is never seen again does not block the change for ever', async () => {
    const once = { test: '[ ! -f a ] || [ -f MARKS/struck ] || ! touch MARKS/struck' };
    const project = await makeProject({}, { gates: once });
    const candidate = await project.commit({ a: '' });

    expect((await project.verify(candidate, chore)).is).toBe('red');
    expect((await project.verify(candidate, chore)).proof.flakes).toEqual(['test']);
  });

  test('a new test gets no rerun', async () => {
    const project = await makeProject(CALCULATOR, { gates });

    expect((await project.propose({ 'test/moody.sh': moody('moody') }, chore)).is).toBe('red');
    expect(project.marks('coins')).toHaveLength(1);
  });
});

describe('commit hooks', () => {
  const hook = (body) => ({ executable: `#!/bin/sh\n${body}\n` });

  test('they see the staged change and its message', async () => {
    const project = await makeProject({}, { gates: {} });
    writeFiles(project.checkout.root, {
      '.git/hooks/pre-commit': hook('! git diff --cached | grep debugger'),
      '.git/hooks/commit-msg': hook('grep -q ^Change "$1"'),
    });

    expect((await project.propose({ a: 'fine\n' }, chore)).is).toBe('green');
    expect((await project.verify(await project.commit({}, { message: 'oops' }), chore)).detail).toContain(
      'commit-msg hook',
    );
    expect((await project.propose({ a: 'debugger\n' }, chore)).detail).toMatch(
      /pre-commit hook.*\+debugger/s,
    );
  });

  test('a hook that links through the working tree to a file outside it is not copied in', async () => {
    const project = await makeProject({}, { gates: {} });
    const { root } = project.checkout;
    writeFiles(root, {
      '.git/hooks/pre-commit': hook('! test -e .git/hooks/pre-push'),
      '.git/private': 'key',
    });
    symlinkSync('.git/private', join(root, 'push.sh'));
    symlinkSync('../../push.sh', join(root, '.git/hooks/pre-push'));

    expect((await project.propose({ a: 'fine\n' }, chore)).is).toBe('green');
  });

  test("a husky hook that rewrites a file is not green, and the owner's files are untouched", async () => {
    const project = await makeProject({ '.husky/pre-commit': 'echo tidy > a; git add a' }, { gates: {} });
    const [tidy, untidy] = [await project.commit({ a: 'tidy\n' }), await project.commit({ a: 'untidy\n' })];
    project.checkout.git('config', 'core.hooksPath', '.husky/_');
    writeFiles(project.checkout.root, {
      '.husky/_/pre-commit': hook('. "$(dirname "$0")/h"'),
      '.husky/_/h': 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"',
    });

    expect((await project.verify(untidy, chore)).detail).toContain('It rewrote a.');
    expect((await project.verify(tidy, chore)).is).toBe('green');
    expect(readFileSync(join(project.checkout.root, 'a'), 'utf8')).toBe('untidy\n');
  });
});

test('delivery notices a gate that passes only on what a warm workspace held', async () => {
  const project = await makeProject(
    { '.gitignore': 'out', 'build.sh': 'touch out' },
    { gates: { test: 'sh build.sh; ls out' } },
  );
  await project.baseline();
  const commit = await project.commit({ 'build.sh': '' });

  expect((await project.verify(commit, chore)).is).toBe('green');
  expect((await verifyDelivery(project.context, { commit, checks: project.checks, knownReds: {} })).is).toBe(
    'red',
  );
});
