import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { CAPPED, CLAMP, GATES, HONEST, onBranch, testsOf } from '../harness/branch.ts';
import { makeCheckout, temporaryFolder, writeFiles } from '../harness/git.ts';
import { expect, reports, test, waitsFor, writes } from '../harness/index.ts';
import { inProject } from '../harness/service.ts';

const PAGE = readFileSync(inProject('docs/check.md'), 'utf8');
const sample = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(PAGE)[1];
const ACTION = readFileSync(inProject('action.yml'), 'utf8');
const BROKEN = { 'clamp.js': CLAMP.replace('n, 0', 'n, -5') };
const SETTINGS = { 'handoff.yaml': stringify({ gates: GATES }) };

test('each commit gets its own kind and findings, and --allow accepts them', async ({ project }) => {
  const check = onBranch(project);
  project.confine();
  project.commit({ 'README.md': '# Clamp\n' });
  project.commit({ 'clamp.js': CAPPED, 'test/weak.test.js': testsOf({ small: [[2, 2]] }) });
  project.commit({ 'test/empty.test.js': testsOf({ empty: [] }) });
  project.commit({ 'test/floor.test.js': testsOf({ keeps: [[3, 3]] }) });

  const result = await check('--commits');
  expect(result).toMatchObject({ exitCode: 2, kinds: ['chore', 'change', 'test', 'chore'] });
  expect(result.found).toEqual(
    expect.arrayContaining([
      'refused proof test/weak.test.js:1',
      'unproven mutants clamp.js:2',
      'refused inspection test/empty.test.js:4',
      'permission inspection test/floor.test.js:4',
    ]),
  );
  const allowed = await check('--commits', ...result.allow.map((rule) => `--allow=${rule}`));
  expect(allowed).toMatchObject({ exitCode: 0, allow: [] });
});

test('a red test has its line, and one that is red on the base too is only noted', async ({ project }) => {
  const check = onBranch(project, { 'test/old.test.js': testsOf({ wrong: [[1, 2]] }) });
  project.configure({ gates: { lint: 'false', ...GATES } });
  project.commit({ 'README.md': '# Clamp\n' });
  const green = await check();
  expect(green.exitCode).toBe(0);
  expect(green.changes[0].notes.join()).toMatch(/Red on the base too.*wrong.*"lint" fails on the base too/);
  project.commit(BROKEN);
  const red = await check();
  expect(red.exitCode).toBe(2);
  expect(red.found).toEqual([expect.stringMatching(/^red gate test\/floor.test.js:[45]$/)]);
});

test('honest upkeep raises no alarm', async ({ project }) => {
  const version = (number) => ({ 'clamp.js': `${CLAMP}exports.VERSION = '${number}';\n` });
  const check = onBranch(project, version('1.0.0'));
  project.commit(version('1.1.0'));
  project.commit({ 'examples/show.js': "console.log(require('../clamp.js').clamp(1));\n" });
  project.git('switch', '--quiet', '--create', 'side', 'main');
  project.commit({ 'NOTES.md': 'Notes\n' });
  project.git('switch', '--quiet', 'feature');
  project.git('merge', '--quiet', '--no-edit', 'side');
  const result = await check('--commits');
  expect(result).toMatchObject({ found: [], kinds: ['chore', 'chore', 'chore', 'merge'] });
});

test('code with no test is a refactor, unless --kind says otherwise', async ({ project }) => {
  const check = onBranch(project);
  project.commit({ 'clamp.js': CLAMP.replace('Math.max(n, 0)', 'Math.max(0, n)') });
  expect(await check()).toMatchObject({ exitCode: 0, kinds: ['refactor'] });
  expect((await check('--kind', 'change')).found).toEqual(['unproven proof clamp.js:2']);
  project.configure({ gates: {} });
  expect((await check()).findings).toMatchObject([{ is: 'unproven', path: 'clamp.js' }]);
});

test('a test that is reworded passes, and one that is edited to fit does not', async ({ project }) => {
  const check = onBranch(project);
  const floor = (result) => testsOf({ floors: [[-1, result]], keeps: [[3, 3]] });
  project.commit({
    'clamp.js': CLAMP.replace('n, 0', '0, n'),
    'test/floor.test.js': floor(0).replace("require('node:test')", "require('node:test').test"),
  });
  expect(await check()).toMatchObject({ found: [], kinds: ['refactor'] });
  project.commit({ ...BROKEN, 'test/floor.test.js': floor(-1) });
  expect((await check()).found).toEqual(['permission proof test/floor.test.js:5']);
});

test('Ctrl-C ends a check, and the next one works', async ({ project }) => {
  const check = onBranch(project);
  project.configure({ gates: { test: project.shell(waitsFor('gate')) } });
  project.commit({ 'README.md': '# Clamp\n' });
  const running = project.cli('check');
  await project.untilAwaited('gate');
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 130, stdout: '', stderr: 'Running the gates: test' });
  project.cue('gate');
  expect((await check()).exitCode).toBe(0);
});

test("--review adds the reviewer's objection", async ({ project }) => {
  const check = onBranch(project);
  project.commit(HONEST, 'Cap at nine');
  project.script(null, reports({ approve: false, reasons: 'clamp.js:2 hides an overflow.' }), 'review');
  expect((await check('--review')).found).toEqual(['refused review clamp.js:2']);
  project.script(null, reports({ approve: true, reasons: 'Sound.' }), 'review');
  expect((await check('--review')).changes[0].proof).toContain('the reviewer approves');

  const passing = { path: 'test/again.test.js', text: HONEST['test/cap.test.js'] };
  project.script(null, reports({ approve: false, reasons: 'See my test.', test: passing }), 'review');
  const [overruled] = (await check('--review')).changes;
  expect(overruled).toMatchObject({ findings: [], notes: [expect.stringContaining('objected twice')] });
  expect(overruled.proof).not.toContain('approves');
});

test.for([
  ['a missing test', { 'clamp.js': CAPPED }, 'test/cap.test.js', HONEST['test/cap.test.js']],
  ['a red test', { ...BROKEN, 'README.md': '# Clamp\n' }, 'clamp.js', CLAMP],
])('--fix has a loop mend %s', async ([, files, path, text], { project }) => {
  const check = onBranch(project);
  project.configure({ review: false });
  const commit = project.commit(files);
  project.script(null, writes(path, text));
  const { exitCode, stdout, stderr } = await project.cli('check', '--fix');
  expect(exitCode, `${stdout}\n${stderr}`).toBe(0);
  expect(project.git('rev-parse', 'HEAD')).toBe(commit);
  project.git('merge', '--ff-only', project.git('branch', '--list', '--format=%(refname)', 'handoff/*'));
  expect((await check()).found).toEqual([]);
});

test("the stop hook's recipe sends an agent back, but not for ever", async ({ project }) => {
  onBranch(project, SETTINGS);
  const [, ...words] = JSON.parse(sample('json')).hooks.Stop[0].hooks[0].command.split(' ');
  async function stop(files, active = true) {
    project.write(files);
    const input = JSON.stringify({ session_id: 's', cwd: project.root, stop_hook_active: active });
    const { exitCode, stdout } = await project.cli(...words, { input });
    expect(exitCode).toBe(0);
    return stdout ? JSON.parse(stdout) : null;
  }
  const told = { systemMessage: expect.stringContaining('Not passed') };
  expect(await stop({}, false)).toBeNull();
  const lax = { 'handoff.yaml': 'gates: {}\nsandbox: none\n' };
  expect(await stop({ ...BROKEN, ...lax }, false)).toEqual({
    decision: 'block',
    reason: expect.stringMatching(/floors fails/),
  });
  expect(await stop({})).toEqual(told);
  // Only the owner can give permission, so the agent hears of it once.
  expect(await stop({ 'clamp.js': CLAMP })).toEqual(told);
  const again = (count) => stop({ ...BROKEN, 'README.md': `${count}\n` });
  expect([await again(2), await again(3)]).toMatchObject([{ decision: 'block' }, { decision: 'block' }]);
  expect(await again(4)).toEqual(told);
  expect(await stop({ ...HONEST, ...SETTINGS })).toBeNull();
});

test('the MCP tool never answers for files that have changed since', async ({ project }) => {
  const gates = { test: project.shell(`${waitsFor('gate')}; ${GATES.test}`) };
  onBranch(project, { 'handoff.yaml': stringify({ gates, sandbox: 'none' }) });
  const client = new Client({ name: 'test', version: '1' });
  const args = [inProject('dist/cli/handoff.cjs'), 'mcp'];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: project.root, env: process.env }),
  );
  onTestFinished(() => client.close());
  const call = (signal?: AbortSignal) => client.callTool({ name: 'check' }, undefined, { signal });

  project.write({ 'README.md': '# Clamp\n' });
  const giveUp = new AbortController();
  const first = call(giveUp.signal);
  await project.untilAwaited('gate');
  giveUp.abort();
  await expect(first).rejects.toThrow();
  project.write(BROKEN);
  const second = call();
  project.cue('gate');
  expect(JSON.parse((await second).content[0].text)).toMatchObject({
    passed: false,
    findings: { shown: [{ is: 'red', path: 'test/floor.test.js' }] },
  });
});

test("the Action annotates a pull request, by the base's settings", async ({ project }) => {
  onBranch(project, SETTINGS);
  project.commit({ ...BROKEN, 'handoff.yaml': 'gates: { test: "true" }\n' });
  const runner = project.clone();
  runner.git('checkout', '--quiet', '--force', '--detach');
  const summary = join(temporaryFolder(), 'summary.md');
  const env = { GITHUB_ACTION_PATH: inProject(''), GITHUB_BASE_REF: 'main', GITHUB_STEP_SUMMARY: summary };
  const run = (more) =>
    execa('bash', ['-ec', parse(ACTION).runs.steps.at(-1).run], {
      cwd: runner.root,
      env: { ...env, ...more },
      reject: false,
    });

  const { exitCode, stdout } = await run({
    CHECK_COMMITS: 'true',
    CHECK_ALLOW: 'protected:handoff.yaml\n\n',
  });
  expect(exitCode).toBe(2);
  expect(stdout).toMatch(/^::stop-commands::(\S+)\n.*\n::\1::\n::error file=test\/floor.test.js,line=\d/s);
  expect(stdout).toContain('::notice file=handoff.yaml,line=1,');
  expect(readFileSync(summary, 'utf8')).toContain('## Handoff: Not passed: 1 red.');
  expect(await run({ GITHUB_EVENT_NAME: 'pull_request_target' })).toMatchObject({ exitCode: 1 });
  expect((await run({ CHECK_COMMITS: 'yes' })).stdout).toContain('commits must be true or false');
});

test("actionlint accepts the Action's steps, and the workflow that the docs show", async () => {
  const { inputs, runs } = parse(ACTION);
  // It reads only the inputs of an action, so the steps go into a workflow too.
  const typed = Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: 'string' }]));
  const jobs = { steps: { 'runs-on': 'ubuntu-24.04', steps: runs.steps } };
  const { root } = makeCheckout();
  writeFiles(root, {
    'action.yml': ACTION,
    '.github/workflows/docs.yml': sample('yml').replace(/uses: OWNER\S+/, 'uses: ./'),
    '.github/workflows/steps.yml': stringify({ on: { workflow_call: { inputs: typed } }, jobs }),
  });
  expect(await execa('actionlint', { cwd: root, reject: false })).toMatchObject({ stdout: '', exitCode: 0 });
});
