// The longer stories of `handoff check` are in test/slow/check.slow.ts.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { allowancesFor, allowing, placeIn } from '../../src/client/check/findings.ts';
import { openProgress } from '../../src/client/check/progress.ts';
import { scopeOf, settingsFor } from '../../src/client/check/scope.ts';
import { annotations, jobSummary } from '../../src/views/check/github.ts';
import { HONEST, onBranch } from '../harness/branch.ts';
import { makeCheckout, runGit, temporaryFolder, writeFiles } from '../harness/git.ts';
import { expect, test } from '../harness/index.ts';

test('uncommitted work is proven with no service, and not a byte of the repository changes', async ({
  project,
}) => {
  const check = onBranch(project);
  project.write(HONEST);
  project.git('add', 'clamp.js');
  const home = temporaryFolder();
  const bytes = () =>
    execFileSync('sh', ['-c', 'find . -type f | sort | xargs cksum'], { cwd: project.root });
  const before = String(bytes());

  const result = await check('--working', { cwd: join(project.root, 'test'), env: { HANDOFF_HOME: home } });
  expect(result).toMatchObject({ exitCode: 0, passed: true, kinds: ['change'], base: { name: 'HEAD' } });
  expect(result.changes[0].proof).toMatch(/1 test fails on the old code: .*caps.*mutants? killed/);
  expect(String(bytes())).toBe(before);
  expect(readdirSync(home, { recursive: true }).filter((path) => /^(loops|service)\/./.test(path))).toEqual(
    [],
  );
});

test('the base is found from a branch, a detached HEAD and the base branch itself', async () => {
  const { root, git, commit, base } = makeCheckout({ a: '1' });
  const baseOf = async (given?: string, working = false) => (await scopeOf(root, given, working)).base;
  expect(await baseOf()).toEqual({ name: 'an empty repository', commit: null });
  const fork = commit({ a: '2' });
  expect(await baseOf()).toEqual({ name: 'HEAD~1', commit: base });
  expect(await baseOf(undefined, true)).toEqual({ name: 'HEAD', commit: fork });
  commit({ a: '3' });
  git('switch', '--quiet', '--create', 'feature', fork);
  commit({ b: '1' });
  expect(await baseOf()).toEqual({ name: 'main', commit: fork });
  git('switch', '--quiet', '--detach');
  expect(await baseOf()).toEqual({ name: 'main', commit: fork });
  await expect(baseOf('--all')).rejects.toThrow('There is no branch or commit "--all"');

  const shallow = temporaryFolder();
  runGit(shallow, 'clone', '--quiet', '--depth=1', '--branch=feature', `file://${root}`, '.');
  await expect(scopeOf(shallow, undefined, false)).rejects.toThrow('git fetch --unshallow');
});

test("settings are the base's, except for edits that the owner has not committed", async ({ project }) => {
  const { root, git, commit } = makeCheckout({ 'handoff.yaml': 'gates: { test: base }' });
  const gate = async (given?: string, committedOnly = false) => {
    const { settings } = await settingsFor({ ...(await scopeOf(root, given, false)), committedOnly });
    return settings.gates?.test;
  };
  git('switch', '--quiet', '--create', 'feature');
  commit({ a: '1' });
  writeFiles(root, { 'handoff.yaml': 'gates: { test: edited }' });
  expect([await gate(), await gate(undefined, true)]).toEqual(['edited', 'base']);
  commit({ 'handoff.yaml': 'gates: { test: branch }' });
  commit({ a: '2' });
  expect([await gate(), await gate('HEAD~1')]).toEqual(['base', 'base']);

  git('branch', '--move', 'main', 'release');
  git('branch', '--move', 'main');
  project.env('GITHUB_BASE_REF', 'release');
  expect([await gate(), await gate('HEAD~1')]).toEqual(['base', 'base']);
});

test('a long step keeps showing that it runs', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const told = [];
  using progress = openProgress((text) => told.push(text));
  progress.onStep('Trying mutants');
  await progress.onCommand('test');
  await progress.onCommand('test (some tests)');
  vi.advanceTimersByTime(10_000);
  expect(told).toEqual(['Trying mutants: test', 'Trying mutants: test, run 2 (10 s)']);
});

test('--allow accepts only its rule and its files, and never a red gate', () => {
  const finding = { rule: 'tests', files: ['test/[id].js'] };
  expect(allowing(allowancesFor([finding]))(finding)).toBe(true);
  expect(allowing(['tests'])(finding)).toBe(true);
  expect(allowing(['gates', 'tests:src/**'])(finding)).toBe(false);
  expect(allowing(['unproven:a.js'])({ rule: 'unproven', files: ['a.js', 'b.js'] })).toBe(false);
  expect(() => allowing(['red'])).toThrow('A red gate cannot be allowed');
  expect(() => allowing(['test'])).toThrow('Did you mean "tests"?');
});

test.each([
  ['    flag_test.go:12: got 3', 'pkg/flag_test.go'],
  ['  File "tests/a.py", line 12, in test_a', 'tests/a.py'],
  ['at run (node_modules/x/a.js:3:1)\nat test/a.js:12:5', 'test/a.js'],
])('a failure is placed from its output: %s', (output, path) => {
  const tracked = ['pkg/flag_test.go', 'tests/a.py', 'test/a.js', 'a.js'];
  expect(placeIn(output, tracked, () => true)).toEqual({ path, line: 12 });
});

test("a branch's text stays text in annotations and in the job summary", () => {
  const finding = {
    is: 'red',
    path: 'a,b:c.js',
    line: 2,
    message: '<img src=x>',
    detail: '5%\n::warning::x',
  };
  const changes = [{ commit: 'abc', title: '[x](y)', kind: 'change', notes: [], findings: [finding] }];
  const result = { head: { branch: 'b' }, base: { name: 'main' }, gates: {}, notes: [], allow: [], changes };
  expect(annotations(result)).toEqual([
    '::error file=a%2Cb%3Ac.js,line=2,title=Handoff%3A red::<img src=x>%0A%0A5%25%0A::warning::x',
  ]);
  expect(jobSummary(result)).not.toMatch(/(?<!\\)<img|(?<!\\)\[x\]/);
});
