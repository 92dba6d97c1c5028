import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../agents/pass.ts';
import { runGit, temporaryFolder } from '../harness/git.ts';
import { asks, eventually, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';
import { atTerminal } from './terminal.ts';

const [ENTER, DOWN, CTRL_C] = ['\r', '\x1b[B', '\x03'];

test('piped, it exits 2 while it needs its owner, and 0 once delivered', async ({ project }) => {
  const hostile = 'Which \x1b]0;title\x07database\u202e?';
  const plan = project.plan({
    A: { does: passes(asks(hostile, { options: ['sqlite', 'postgres'] }), writes('a')), check: 'test -f a' },
  });
  const round = await project.cli('start', '--from', plan, '--name', 'story');
  expect(round.exitCode).toBe(2);
  for (const part of [
    'check: test -f a',
    'test ! -e broken',
    'sandbox: none',
    '25 passes',
    'roughly',
    'handoff answer story S1 --approve',
  ]) {
    expect(round.stdout).toContain(part);
  }

  expect((await project.cli('answer', 'story', 'S1', '--approve')).exitCode).toBe(0);
  const parked = await project.cli('watch');
  expect(parked.exitCode).toBe(2);
  expect(parked.stdout).toContain('Which \\u001b]0;title\\u0007database\\u202e?');
  const { stdout: json } = await project.cli('questions', '--json');
  expect(JSON.parse(json)).toMatchObject([{ id: 'Q1', item: 'A', text: hostile, answer: null }]);
  const logs = await project.cli('logs', '--item', 'A');
  expect(logs.stdout).toContain('work · A');
  expect(parked.stdout + json + logs.stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);

  await project.cli('answer', 'story', 'Q1', 'the  small one', '--option', '1');
  const delivered = await project.cli('watch', 'story');
  expect(delivered.exitCode).toBe(0);
  expect(delivered.stdout).toContain('..handoff/story');
  expect(JSON.parse((await project.cli('list', '--json')).stdout)).toMatchObject([
    { name: 'story', phase: 'delivered', questions: [{}, { answer: 'the  small one', choice: 'sqlite' }] },
  ]);
});

test('with --yes the round is still shown, and a spent budget says how to raise it', async ({ project }) => {
  project.configure({ budget: { passes: 1 } });
  const plan = project.plan({
    A: writes('a'),
    B: { does: writes('b'), after: ['A'], check: 'test -f b', details: 'Exit 3 on error.' },
  });
  const { exitCode, stdout } = await project.cli('start', '--from', plan, '--name', 'story', '--yes');
  expect(exitCode).toBe(2);
  expect(stdout).toMatch(
    /Exit 3 on error.*check: test -f b.*1 pass.*default +S1: approve.*landed +A: Item A/s,
  );
  expect(stdout).toContain('handoff resume story --passes 2');

  const resumed = await project.cli('resume', 'story', '--passes', '2', '--time', '1d');
  expect(resumed.stdout).toContain('That lowers the budget: time from 7d to 1d.');
  expect((await project.cli('watch')).exitCode).toBe(0);
});

test('Ctrl-C only detaches, and a stopped loop exits 1', async ({ project }) => {
  const start = project.cli(
    'start',
    '--from',
    project.plan({ A: waitsFor('ever') }),
    '--name',
    'story',
    '--yes',
  );
  let printed = '';
  start.stdout.on('data', (text) => (printed += text));
  await project.untilAwaited('ever');
  // The command catches Ctrl-C only once it follows the loop.
  await eventually(() => expect(printed).toMatch(/working +A/));
  start.kill('SIGINT');
  expect(await start).toMatchObject({
    exitCode: 130,
    stdout: expect.stringContaining('handoff watch story'),
  });
  await eventually(async () => expect((await project.cli('status')).stdout).toMatch(/A +working/));

  await project.cli('stop', 'story');
  expect(await project.cli('watch', 'story')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('handoff resume story'),
  });
  expect(await project.cli('remove', 'story')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--yes'),
  });
  await project.cli('remove', 'story', '--yes');
  expect(project.git('branch', '--list', 'handoff*')).toBe('');
});

test('in a terminal, questions are asked as they come', async ({ project }) => {
  const plan = project.plan({
    A: passes(asks('Which database?'), steps(waitsFor('end'), writes('a'))),
    B: passes(steps(waitsFor('second'), asks('Which port?')), writes('b')),
  });
  const terminal = atTerminal(project.root, 'start', '--from', plan, '--name', 'story');
  await terminal.sees('Plan: 2 items', 'approve (recommended)');
  terminal.type(ENTER);
  await terminal.sees('Which database?', 'Later');
  terminal.type(ENTER);
  await terminal.sees('Your words', '> ');
  terminal.type(`  Use sqlite.${ENTER}${ENTER}Pasted, with a gap.${ENTER}`);
  await terminal.sees('Always');
  terminal.type(DOWN + ENTER);
  await terminal.sees('answered', '0 of 2 done');

  project.cue('second');
  await terminal.sees('Which port?', 'Later');
  await project.cli('answer', 'story', 'Q2', '8080');
  await terminal.sees('Q2 was answered elsewhere', '1 of 2 done');
  terminal.type(CTRL_C);
  await terminal.sees('Detached');
  expect(await terminal.exitCode()).toBe(130);

  const { questions } = JSON.parse((await project.cli('status', '--json')).stdout);
  expect(questions[1].answer).toBe('  Use sqlite.\n\nPasted, with a gap.');
  await eventually(() => expect(project.briefs('B')[1]).toContain('Use sqlite.'));
});

test('at a prompt, words on a sign-off are kept and decide nothing, and globs narrow it', async ({
  project,
}) => {
  const signoffs = ['test/**', 'spec/**'].map((path) => ({
    rule: 'tests',
    paths: [path],
    why: 'They move.',
  }));
  const plan = { report: 'Fine.', items: [{ id: 'A', title: 'A' }], signoffs };
  await project.model(({ tools }) => (tools.includes('plan') ? call('plan', plan) : { text: 'Ready.' }));
  const terminal = atTerminal(project.root, 'start', 'Move the tests', '--name', 'story');
  await terminal.sees('Question S1', 'Later');
  terminal.type(DOWN + DOWN + ENTER);
  await terminal.sees('Your words', '> ');
  terminal.type(`yes, except the parser tests${ENTER}`);
  await terminal.sees('being revised', 'You said: "yes, except the parser tests"', 'Later');
  terminal.type(DOWN + DOWN + ENTER);
  await terminal.sees('an item must ask', 'Question S2', 'Later');
  terminal.type(DOWN + DOWN + DOWN + ENTER);
  await terminal.sees('The globs', '> ');
  terminal.type(`spec/legacy, spec/*.{a,b}${ENTER}`);
  await terminal.sees('The loop may change or remove existing tests in spec/legacy', 'Start the loop');

  const status = JSON.parse((await project.cli('status', '--json')).stdout);
  expect(status.signoffs).toEqual([{ rule: 'tests', paths: ['spec/legacy', 'spec/*.{a,b}'] }]);
  expect(status.questions[0]).toMatchObject({ remarks: ['yes, except the parser tests'], choice: 'reject' });
});

test('in an empty folder, --init or --yes runs git init, and only --yes approves the plan', async ({
  project,
}) => {
  const cwd = temporaryFolder();
  const start = (...flags) =>
    project.cli(
      'start',
      '--from',
      project.plan({ A: { does: writes('a'), check: 'test -f a' } }),
      '--name',
      'story',
      ...flags,
      { cwd },
    );
  expect((await start('--yes')).stderr).toContain('model');
  writeFileSync(
    join(cwd, 'handoff.yaml'),
    JSON.stringify({
      agent: { kind: 'command', command: project.agentCommand },
      gates: { test: 'test -f a' },
      sandbox: 'none',
    }),
  );
  const refused = await start();
  expect([refused.exitCode, refused.stderr.match(/--\w+/g)]).toEqual([1, ['--init']]);
  expect(() => runGit(cwd, 'status')).toThrow('not a git repository');

  const round = await start('--init');
  expect(round.exitCode).toBe(2);
  expect(round.stdout).toMatch(/red, as expected.*There is no code yet, so red gates are expected/s);
  await project.cli('remove', 'story', '--yes', { cwd });

  rmSync(join(cwd, '.git'), { recursive: true });
  expect((await start('--yes')).exitCode).toBe(0);
  expect(runGit(cwd, 'ls-tree', '--name-only', 'handoff/story')).toBe('a');
  await project.cli('remove', 'story', '--yes', { cwd });
});
