import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { runGit, temporaryFolder } from '../harness/git.ts';
import { eventually, expect, test } from '../harness/index.ts';

test('the demo delivers a branch through a question and a red gate, and leaves nothing else', async ({
  project,
}) => {
  const [temp, home] = [temporaryFolder(), temporaryFolder()];
  const { exitCode, stdout, stderr } = await project.cli('demo', {
    env: { TMPDIR: temp, HANDOFF_HOME: home },
  });
  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout).toMatch(
    /model is scripted.*answers are scripted.*Plan: 3 items.*delivered.*use a real model/s,
  );
  expect(stdout).toMatch(/parked +D3/);
  expect(stdout).toMatch(/failed +D2, attempt 1 \(red gate\)/);
  expect(stdout).not.toContain('unproven');

  const [folder] = readdirSync(temp).filter((name) => name.startsWith('handoff-demo-'));
  expect([readdirSync(home), readdirSync(join(temp, folder))]).toEqual([[], ['durations']]);
  expect((await execa('ps', ['-Aww', '-o', 'args'])).stdout).not.toContain(folder);
  const copy = join(temp, folder, 'durations');
  runGit(copy, 'checkout', '--quiet', 'handoff/durations');
  expect(runGit(copy, 'rev-list', '--count', 'HEAD')).toBe('4');
  expect((await execa('node', ['--test', '--test-reporter=tap'], { cwd: copy })).stdout).toContain(
    '# pass 5',
  );
});

test('a demo that is killed leaves no process and no folder', async ({ project }) => {
  const temp = temporaryFolder();
  const demo = project.cli('demo', { env: { TMPDIR: temp } });
  for await (const line of demo) if (line.includes('Plan: 3 items')) demo.kill('SIGKILL');
  expect((await demo).signal).toBe('SIGKILL');
  await eventually(async () => {
    expect(readdirSync(temp).filter((name) => name.startsWith('handoff-demo-'))).toEqual([]);
    expect((await execa('ps', ['-Aww', '-o', 'args'])).stdout).not.toContain(temp);
  });
});
