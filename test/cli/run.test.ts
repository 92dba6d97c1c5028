import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { call, inTurn } from '../agents/pass.ts';
import { runGit, temporaryFolder } from '../harness/git.ts';
import { expect, test, writes } from '../harness/index.ts';
import { atTerminal } from './terminal.ts';

const write = (path, content) => call('write', { path, content });

test('in an empty folder with no terminal, a task must pass the gates inferred from its files', async ({
  project,
  onTestFinished,
}) => {
  const first = inTurn(
    write('sum.js', 'module.exports = (a, b) => a - b;\n'),
    write(
      'sum.test.js',
      "const assert = require('node:assert');\nrequire('node:test')('adds', () => assert.equal(require('./sum.js')(1, 2), 3));\n",
    ),
  );
  const second = inTurn(call('edit', { path: 'sum.js', old: 'a - b', new: 'a + b' }));
  const { baseUrl, close } = await serveScript((request) => {
    if (request.tools.length === 0) return { text: 'It subtracts.' };
    return (request.brief.includes('It subtracts.') ? second : first)(request);
  });
  onTestFinished(close);
  const cwd = temporaryFolder();
  const settings = { agent: { model: 'scripted', baseUrl }, review: false, sandbox: 'none' };
  writeFileSync(join(cwd, 'handoff.yaml'), stringify(settings));

  const { stdout, exitCode } = await project.cli('run', 'Add two numbers', '--name', 'sum', { cwd });
  expect(stdout).toMatch(/red gate.*landed/s);
  expect(stdout).toMatch(/Plan: 1 item.*> write sum.js.*It subtracts.*> edit sum.js.*delivered/s);
  expect(exitCode).toBe(0);
  expect(runGit(cwd, 'show', 'handoff/sum:sum.js')).toContain('a + b');
  const status = JSON.parse((await project.cli('status', '--json', { cwd })).stdout);
  expect(status.checks.gates).toEqual({ test: 'node --test --test-reporter=tap' });
  await project.cli('remove', 'sum', '--yes', '--force', { cwd });
});

test("a project's first tests do not land without a way to run them", async ({ project }) => {
  const settings = { gates: undefined, attempts: 1 };
  const loop = await project.start({ A: { kind: 'change', does: writes('spec/a_spec.rb') } }, { settings });
  await loop.untilWaiting();
  expect((await loop.item('A')).failure.detail).toContain('Nothing says how to test this change');
});

test('in a terminal, a task shows its conversation as it goes, and takes an answer', async ({ project }) => {
  let goOn = () => {};
  const seen = new Promise<void>((resolve) => {
    goOn = resolve;
  });
  await project.model(async ({ brief, turn }) => {
    if (brief.includes('SQLite')) return inTurn(write('db.txt', 'SQLite\n'))({ turn });
    if (turn === 0) return { text: 'Let me look.', ...call('ls') };
    await seen;
    return call('ask', { question: 'Which database?', options: ['SQLite'] });
  });
  const terminal = atTerminal(project.root, 'run', 'Pick a database', '--kind', 'chore');
  await terminal.sees('Let me look.', 'README.md');
  goOn();
  await terminal.sees('asked', 'Which database?', 'Later');
  terminal.type('\r');
  await terminal.sees('write db.txt', 'landed');
  expect(await terminal.exitCode()).toBe(0);
});
