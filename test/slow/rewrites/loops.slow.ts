// What the owner did with git stays done, through whole loops.
import { execFileSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { extendLoop } from '../../../src/client/control/steer.ts';
import { acceptLoop } from '../../../src/client/delivery/accept.ts';
import { syncLoop } from '../../../src/client/delivery/owner-commits.ts';
import { runGit, temporaryFolder, writeFiles } from '../../harness/git.ts';
import {
  asks,
  eventually,
  expect,
  mends,
  passes,
  steps,
  test,
  waitsFor,
  writes,
} from '../../harness/index.ts';
import { makePool } from '../../pool/pool.ts';
import { visit } from '../../web/ui.ts';

const TWO = { A: writes('a.txt'), B: { does: writes('b.txt'), after: ['A'] } };
const THEN_ASKS = { A: writes('a.txt'), B: { does: passes(asks('How?'), writes('b.txt')), after: ['A'] } };

const subjects = ({ git }, ref = 'main') => git('log', '--reverse', '--format=%s', ref, '--').split('\n');
const history = ({ git }, ...refs) => git('log', '--patch', '-m', ...refs, '--');

function amend(project, files) {
  project.write(files);
  project.git('add', '--', ...Object.keys(files));
  project.git('commit', '--quiet', '--amend', '--no-edit', '--allow-empty');
}

test('a secret amended out of the base stays out, through a partial accept and work that was under way', async ({
  project,
}) => {
  project.commit({ 'key.txt': 'SECRET\n' }, 'Configure');
  const loop = await project.start({ ...TWO, B: { ...TWO.B, does: steps(waitsFor('go'), writes('b.txt')) } });
  await Promise.all([project.untilAwaited('go'), loop.untilItem('A', 'done')]);
  amend(project, { 'key.txt': 'clean\n' });
  expect(await acceptLoop(loop.ref, { partial: true })).toMatchObject({ is: 'merged', gated: true });
  project.cue('go');
  await loop.untilDelivered();
  expect(await acceptLoop(loop.ref)).toMatchObject({ status: { phase: 'accepted' } });
  expect(subjects(project)).toEqual(['Start', 'Configure', 'Item A', 'Item B']);
  expect(history(project, 'main', loop.branch)).not.toContain('SECRET');
});

test('a replay that conflicts changes nothing, and a sync has a pass resolve it', async ({ project }) => {
  project.commit({ 'a.txt': 'SECRET\n' }, 'Configure');
  const loop = await project.start(TWO);
  await loop.untilDelivered();
  amend(project, { 'a.txt': 'clean\n' });
  expect(await acceptLoop(loop.ref)).toMatchObject({ is: 'needsSync', cause: 'conflict', detail: 'a.txt' });
  await syncLoop(loop.ref);
  await loop.untilDelivered();
  await acceptLoop(loop.ref);
  expect(subjects(project).sort()).toEqual(['Configure', 'Item A', 'Item B', 'Start']);
  expect(history(project, 'main', loop.branch)).not.toContain('SECRET');
  expect([project.briefs('A').length, project.briefs('B').length]).toEqual([2, 1]);
});

test('an amend of a branch that lags keeps what landed meanwhile, and a red one gets a pass', async ({
  project,
}) => {
  const loop = await project.start({ ...THEN_ASKS, A: writes('a.txt', 'SECRET\n') });
  await loop.untilWaiting();
  project.git('switch', '-q', loop.branch);
  await loop.answer('B', 'So.');
  await loop.untilDelivered();
  project.script('merge-1', mends());
  amend(project, { 'a.txt': 'clean\n', broken: '' });
  await loop.until(({ phase, merges }) => phase === 'delivered' && merges[0]?.state === 'done');
  project.git('switch', '-q', 'main');
  await acceptLoop(loop.ref);
  expect(project.git('ls-files')).toBe('README.md\na.txt\nb.txt');
  expect(history(project, 'main', loop.branch)).not.toContain('SECRET');
});

test('commits on a branch that was checked out during a replay bring no old history', async ({ project }) => {
  project.commit({ 'key.txt': 'SECRET\n' }, 'Configure');
  const loop = await project.start(TWO);
  await loop.untilDelivered();
  amend(project, { 'key.txt': 'clean\n' });
  project.git('switch', '-q', loop.branch);
  await syncLoop(loop.ref);
  await loop.untilDelivered();
  project.commit({ 'mine.txt': '' }, 'Mine');
  await acceptLoop(loop.ref);
  project.git('switch', '-q', 'main');
  expect(subjects(project)).toEqual(['Start', 'Configure', 'Item A', 'Item B', 'Mine']);
  expect(history(project, 'main')).not.toContain('SECRET');
});

test('an accept that was undone is a question, unless there is nothing else to accept', async ({
  project,
}) => {
  const loop = await project.start(THEN_ASKS);
  await loop.untilWaiting();
  for (const _ of ['first', 'again']) {
    expect(await acceptLoop(loop.ref, { partial: true })).toMatchObject({ is: 'merged' });
    project.git('reset', '-q', '--hard', 'HEAD~');
  }
  await loop.answer('B', 'So.');
  await loop.untilDelivered();
  await expect(acceptLoop(loop.ref)).rejects.toThrow(/Item A\nShould the loop keep them/);
  const { stdout } = await project.cli('accept', 'story', '--yes', '--removed', 'drop');
  expect(stdout).toContain('you removed their commits: A.');
  expect(subjects(project)).toEqual(['Start', 'Item B']);
});

test('the page asks about removed commits, and takes the answer', async ({ project }) => {
  const [loop, { call }] = await Promise.all([project.start(TWO), visit(project)]);
  const { tip } = await loop.untilDelivered();
  await acceptLoop(loop.ref);
  project.git('reset', '-q', '--hard', 'HEAD~2');
  project.commit({ 'mine.txt': '' }, 'Mine');
  const accept = async (removed) =>
    JSON.parse((await call('accept', { loop: loop.id, tip, partial: false, removed })).text);
  expect(await accept()).toEqual({
    is: 'unclear',
    question: expect.stringMatching(/Item B\n.*keep them\?$/),
  });
  expect(await accept('keep')).toMatchObject({ is: 'merged' });
  expect(project.git('ls-files')).toBe('README.md\na.txt\nb.txt\nmine.txt');
});

test('extend plans on the rewritten base', async ({ project }) => {
  project.commit({ 'key.txt': 'SECRET\n' }, 'Configure');
  const loop = await project.start(TWO);
  await loop.untilDelivered();
  project.git('reset', '-q', '--hard', 'HEAD~');
  const { tip } = await extendLoop(loop.ref, 'More');
  await eventually(() => expect(project.git('rev-parse', loop.branch)).toBe(tip));
  expect(subjects(project, loop.branch)).toEqual(['Start', 'Item A', 'Item B']);
});

test('a restored clone does not redo an item that the owner dropped', async ({ project }) => {
  const loop = await project.start(TWO);
  await loop.untilDelivered();
  await loop.stop();
  project.git('rebase', '-q', '--onto', 'main', `${loop.branch}~`, loop.branch);
  project.git('switch', '-q', 'main');
  const copy = await project.clone().restore();
  await copy.resume();
  await copy.untilDelivered();
  expect(await copy.states()).toEqual({ A: 'dropped', B: 'done' });
  expect(copy.files()).toEqual(['README.md', 'b.txt']);
});

test('a pool adopts a reset once it is pushed, and its branch follows a rewritten base', async ({
  project,
}) => {
  const pool = await makePool(project);
  project.commit({ 'key.txt': 'SECRET\n' }, 'Configure');
  await pool.addWorker();
  const loop = await project.start(TWO);
  await loop.untilDelivered();
  project.git('branch', '--force', loop.branch, `${loop.branch}~`);
  await expect(acceptLoop(loop.ref)).rejects.toThrow('--force-with-lease');
  project.git('push', '-q', '--force', 'origin', loop.branch);
  amend(project, { 'key.txt': 'clean\n' });
  await acceptLoop(loop.ref);
  expect(subjects(project)).toEqual(['Start', 'Configure', 'Item A']);
  await eventually(async () => {
    expect((await loop.status()).lag).toBeNull();
    for (const root of [pool.remote, project.root])
      expect(runGit(root, 'rev-parse', loop.branch)).toBe(project.git('rev-parse', 'main'));
  });
});

test('with gpg, each commit is signed once, through a partial accept, a pull request and the last accept', async ({
  project,
}) => {
  const [home, remote, bin] = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
  project.env('GNUPGHOME', home);
  onTestFinished(() => void execFileSync('gpgconf', ['--homedir', home, '--kill', 'gpg-agent']));
  const newKey = ['--batch', '--passphrase=', '--quick-generate-key', 'Owner <owner@example.com>', 'ed25519'];
  execFileSync('gpg', newKey, { stdio: 'ignore' });
  runGit(remote, 'init', '-q', '--bare');
  project.git('remote', 'add', 'origin', remote);
  writeFiles(bin, { gh: { executable: '#!/bin/sh\necho https://example.com/pull/1' } });
  project.env('PATH', `${bin}:${process.env.PATH}`);
  const loop = await project.start(THEN_ASKS);
  await loop.untilWaiting();

  project.git('config', 'commit.gpgsign', 'true');
  project.git('config', 'user.signingkey', 'missing');
  await expect(acceptLoop(loop.ref, { partial: true })).rejects.toThrow('could not sign');
  project.git('config', '--unset', 'user.signingkey');
  await acceptLoop(loop.ref, { partial: true, pr: true });
  await acceptLoop(loop.ref, { partial: true });
  await loop.answer('B', 'So.');
  await loop.untilDelivered();
  await acceptLoop(loop.ref, { pr: true });
  expect(await acceptLoop(loop.ref)).toMatchObject({ status: { phase: 'accepted' } });
  const log = execFileSync('git', ['log', '--format=%G? %s'], { cwd: project.root, encoding: 'utf8' });
  expect(log).toBe('G Item B\nG Item A\nN Start\n');
  expect(runGit(remote, 'rev-parse', loop.branch)).toBe(project.git('rev-parse', 'main'));
});
