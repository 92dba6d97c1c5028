// The launcher is a built program, so this tries the built module.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { delegateLaunches } from '../../dist/repo/git/launch.js';
import { git } from '../../dist/repo/git/run.js';
import { makeCheckout } from '../harness/git.ts';

delegateLaunches();

test('git started by the launcher reads, prints and fails as it would here, and a killed launcher is replaced', async () => {
  const bytes = Buffer.alloc(300_000, 0xff);
  const repo = { gitDir: `${makeCheckout().root}/.git` };
  const { text: id } = await git(repo, ['hash-object', '-w', '--stdin'], { input: bytes });
  expect((await git(repo, ['cat-file', 'blob', id])).bytes.equals(bytes)).toBe(true);
  expect(await git(repo, ['cat-file', 'blob', id], { maxBytes: 10 })).toMatchObject({ cut: true });
  await expect(git(repo, ['cat-file', 'blob', 'absent'])).rejects.toThrow('Not a valid object name');
  await expect(git(repo, ['status'], { env: { PATH: '/nowhere' } })).rejects.toThrow('ENOENT');

  const launcher = Number(execFileSync('pgrep', ['-P', `${process.pid}`, '-f', 'git-launcher']));
  process.kill(launcher, 'SIGKILL');
  await expect(git(repo, ['cat-file', '-t', id])).rejects.toThrow();
  expect((await git(repo, ['cat-file', '-t', id])).text).toBe('blob');
});
