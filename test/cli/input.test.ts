import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { handoff } from '../../src/cli/program.ts';
import { readSnapshot, writeSnapshot } from '../../src/home/snapshot.ts';
import { connect } from '../../src/service/connection.ts';
import { expect, test, writes } from '../harness/index.ts';
import { inProject } from '../harness/service.ts';

test.for([
  [['stauts'], 'Did you mean status?'],
  [['status', '--jsno'], 'Did you mean --json?'],
  [['status', 'no\x1b[2Jloop'], 'There is no loop "no\\u001b[2Jloop"'],
  [['start'], 'Say what the loop is for'],
  [['start', 'a goal', '--name', 'a b'], 'name'],
  [['start', '--from', 'missing.yaml'], 'missing.yaml'],
  [['answer', 'story', 'Q1', '--approve', '--reject'], 'cannot be used with'],
  // The hook's count of refusals is in the folder that --fresh deletes, so it would send an agent back for ever.
  [['check', '--hook', '--fresh'], 'cannot be used with'],
  [['resume', 'story', '--passes', '1.5'], '--passes takes a whole number above zero, not "1.5"'],
])('bad input gets one message: %j', async ([words, message], { project }) => {
  const { exitCode, stdout, stderr } = await project.cli(...words);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr).toMatch(/^error: /);
  expect(stderr).not.toMatch(/^\s+at |unexpected/m);
});

test('a large status survives a slow or closed pipe, and is shortened without --json', async ({
  project,
}) => {
  const loop = await project.start({ A: writes('a') });
  await loop.stop();
  // A stopped loop may record once more, which would replace the snapshot that is written below.
  await using service = await connect();
  await service.client.workflow.getHandle(loop.id).result();
  const snapshot = await readSnapshot(loop.id);
  snapshot.status.items = Array.from({ length: 1000 }, (_, index) => ({
    ...snapshot.status.items[0],
    id: `I${index}`,
  }));
  await writeSnapshot(loop.id, { ...snapshot, revision: Number.MAX_SAFE_INTEGER });

  const piped = (reader) =>
    execa(
      'bash',
      ['-o', 'pipefail', '-c', `"$0" status --json | ${reader}`, inProject('dist/cli/handoff.cjs')],
      { cwd: project.root },
    );
  expect(JSON.parse((await piped('(sleep 0.3; cat)')).stdout).items).toHaveLength(1000);
  expect(await piped('head -n 1')).toMatchObject({ stdout: '{', stderr: '' });
  expect((await project.cli('status')).stdout).toContain('and 970 more');
});

test('the manual names every command and option that the help does', () => {
  const manual = readFileSync(inProject('docs/cli.md'), 'utf8').split('\n');
  function check(command, path) {
    for (const inner of command.commands) check(inner, [...path, inner.name()]);
    if (path.length === 0 || command.commands.length > 0) return;
    const usage = [...path, command.usage().replace('[options]', '').trim()].join(' ').trim();
    const row = manual.find((line) => line.startsWith(`| \`${usage}\` |`));
    const listed = row && (row.split('|')[2].match(/--[a-z-]+/g) ?? []).sort();
    expect(listed, usage).toEqual(command.options.map(({ long }) => long).sort());
  }
  check(handoff(), []);
});
