// examples/todo, on a scripted model. The engine, the sandbox and the Go toolchain are real.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { serveScript } from '../../../src/demo/scripted-model.ts';
import { call } from '../../agents/pass.ts';
import { runGit, temporaryFolder } from '../../harness/git.ts';
import { expect, test } from '../../harness/index.ts';

const example = (path) => readFileSync(new URL(`../../../examples/todo/${path}`, import.meta.url), 'utf8');
const file = (name) => example(`scripted/${name}.txt`);

const todo = file('todo.go');
const offByOne = todo.replace('[number-1]', '[number]');
const ATTEMPTS = [
  {
    'go.mod': file('go.mod'),
    'main.go': file('main.go'),
    'todo.go': todo,
    'todo_test.go': file('empty_test.go'),
  },
  {
    'todo_test.go': file('todo_test.go'),
    'todo.go': todo.replace(/\tif number < 1.*?Done = true\n/s, '\t// implement here\n'),
  },
  { 'todo.go': offByOne },
  { 'todo.go': offByOne.replace('marks a task as done', 'marks the right task as done') },
  { 'todo.go': todo },
];

test('scripted model: an empty test, a placeholder and a repeated non-fix are caught and recovered from', async ({
  project,
  onTestFinished,
}) => {
  const passes = [];
  const { baseUrl, close } = await serveScript((request) => {
    if (request.tools.length === 0) return { text: 'That attempt was not done. Mend what the engine names.' };
    if (request.tools.includes('ready')) return call('ready');
    if (request.tools.includes('review')) return call('review', { approve: true });
    if (request.turn > 0) return call('stop', { summary: 'The TODO app is done, and its tests pass.' });
    const files = ATTEMPTS[passes.push(request) - 1];
    return {
      calls: Object.entries(files).flatMap(([path, content]) => call('write', { path, content }).calls),
    };
  });
  onTestFinished(close);
  const cwd = temporaryFolder();
  const agent = { baseUrl, model: 'scripted', strongerModel: 'scripted-stronger' };
  writeFileSync(join(cwd, 'handoff.yaml'), stringify({ ...parse(example('handoff.yaml')), agent }));

  const task = 'Build a TODO app in Go, test first';
  const { exitCode } = await project.cli('run', task, '--name', 'todo', {
    cwd,
    stdout: 'inherit',
    stderr: 'inherit',
  });
  expect(exitCode).toBe(0);

  const told = passes.map(({ brief }) => brief.split('## Why the last attempt did not land')[1]);
  expect(told[1]).toMatch(/todo_test.go\S*:5: .*TestFinishedTasksAreNotPending/);
  expect(told[2]).toMatch(/todo.go\S*:\d+: .*implement here/);
  expect(told[3]).toContain('pending: got ["1. buy milk"]');
  expect(passes.map(({ model }) => model)).toEqual([...Array(4).fill('scripted'), 'scripted-stronger']);
  expect(runGit(cwd, 'rev-list', '--count', 'HEAD..handoff/todo')).toBe('1');
  expect(runGit(cwd, 'show', 'handoff/todo:todo.go')).toBe(todo.trim());
  expect((await project.cli('review', 'todo', { cwd })).stdout).toContain('on the old code');
});
