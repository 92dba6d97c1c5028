import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { acceptLoop } from '../../src/client/delivery/accept.ts';
import { syncLoop } from '../../src/client/delivery/owner-commits.ts';
import { reviewOf } from '../../src/client/review/review.ts';
import { runGit, temporaryFolder, writeFiles } from '../harness/git.ts';
import { asks, done, eventually, expect, passes, steps, test, writes } from '../harness/index.ts';

test('the owner reviews, fixes one thing, and accepts; a later loop is offered the facts', async ({
  project,
}) => {
  const report = done('Wrote it.', { facts: ['Dates are UTC'], noticed: ['The README is thin'] });
  const loop = await project.start(
    {
      A: {
        does: steps(writes('a.txt', '\ta.txt \n'), writes('LICENSE'), report),
        allow: { protected: true },
      },
    },
    { settings: { protect: ['LICENSE'] } },
  );
  await loop.untilDelivered();
  expect(await reviewOf(loop.ref)).toMatchObject({
    items: [
      {
        id: 'A',
        commit: project.git('rev-parse', loop.branch),
        signoffsUsed: [{ rule: 'protected', path: 'LICENSE' }],
      },
    ],
    noticed: [{ item: 'A', text: 'The README is thin' }],
  });
  expect((await project.cli('review', 'story', '--diff', 'a')).stdout).toContain('+\ta.txt ');

  project.write({ 'a.txt': 'mine', 'notes.txt': 'mine too' });
  await expect(acceptLoop(loop.ref)).rejects.toThrow('would overwrite uncommitted work in a.txt.');
  project.write({ 'a.txt': null });
  const unasked = await project.cli('accept', 'story');
  expect([unasked.exitCode, unasked.stderr]).toEqual([1, expect.stringContaining('Add --yes')]);

  project.git('switch', '-q', loop.branch);
  const fix = project.commit({ 'fix.txt': 'fix' });
  project.git('switch', '-q', 'main');
  expect(await acceptLoop(loop.ref)).toMatchObject({
    is: 'merged',
    gated: false,
    status: { phase: 'accepted' },
  });
  expect(project.git('rev-parse', 'main')).toBe(fix);
  expect(project.git('status', '--porcelain')).toBe('?? notes.txt');

  const later = await project.start(
    { B: { title: 'Print dates', does: writes('b.txt') } },
    { name: 'later' },
  );
  await later.untilItem('B', 'done');
  expect(project.briefs('B')[0]).toContain('From an earlier loop, so check it: Dates are UTC');
});

test('a base that has moved is merged only if the result is green, and no pass runs without a sync', async ({
  project,
}) => {
  const settings = { gates: { test: 'test ! -e a.txt -o ! -e rival.txt' } };
  const loop = await project.start({ A: writes('a.txt') }, { settings });
  await loop.untilDelivered();

  const red = project.commit({ 'rival.txt': '' });
  expect(await acceptLoop(loop.ref)).toMatchObject({ is: 'needsSync', cause: 'gate' });
  expect(project.git('rev-parse', 'main')).toBe(red);
  project.commit({ 'rival.txt': null, 'a.txt': 'theirs\n' });
  expect(await acceptLoop(loop.ref)).toMatchObject({ is: 'needsSync', cause: 'conflict', detail: 'a.txt' });
  expect((await loop.status()).usage.passes).toBe(1);

  project.script('merge-1', writes('a.txt', 'both\n'));
  expect((await syncLoop(loop.ref)).item).toBe('merge-1');
  await loop.untilDelivered();
  expect((await syncLoop(loop.ref)).item).toBeNull();

  const last = project.commit({ 'c.txt': '' });
  expect(await acceptLoop(loop.ref)).toMatchObject({
    is: 'merged',
    gated: true,
    status: { phase: 'accepted' },
  });
  expect(project.git('rev-parse', 'main^1')).toBe(last);
  expect(readFileSync(join(project.root, 'a.txt'), 'utf8')).toBe('both\n');
  expect((await loop.status()).usage.passes).toBe(2);
});

test('what has landed can be taken early, and only --pr pushes', async ({ project }) => {
  const [remote, bin] = [temporaryFolder(), temporaryFolder()];
  runGit(remote, 'init', '-q', '--bare');
  project.git('remote', 'add', 'origin', remote);
  const gh = `#!/bin/sh
    if [ "$2" = list ]; then cat ${bin}/url 2>/dev/null; exit 0; fi
    { echo "$@"; cat; } >> ${bin}/created; echo https://example.com/pull/1 | tee ${bin}/url`;
  writeFiles(bin, { gh: { executable: gh } });
  project.env('PATH', `${bin}:${process.env.PATH}`);

  const noticing = done('Done.', { noticed: ['@everyone fixes #7'] });
  const loop = await project.start({
    A: steps(writes('a.txt'), noticing),
    B: passes(asks('How?'), writes('b.txt')),
  });
  await loop.untilWaiting();
  await expect(acceptLoop(loop.ref)).rejects.toThrow('add --partial');
  const reviewed = (await loop.status()).tip;
  await loop.pause();
  const moved = project.commit({ 'c.txt': '' });
  expect(await acceptLoop(loop.ref, { partial: true })).toMatchObject({
    gated: true,
    status: { phase: 'waiting' },
  });
  expect(project.git('ls-files')).toBe('README.md\na.txt\nc.txt');
  expect(project.git('rev-parse', 'main^1')).toBe(moved);
  expect(runGit(remote, 'for-each-ref')).toBe('');

  await Promise.all([loop.answer('B', 'So.'), loop.resume()]);
  const { tip } = await loop.untilDelivered();
  await expect(acceptLoop(loop.ref, { pr: true, follow: { maxRounds: 1 }, tip: reviewed })).rejects.toThrow(
    '--follow would push that too',
  );
  expect(runGit(remote, 'for-each-ref')).toBe('');
  for (const _ of ['opens', 'finds']) {
    expect(await acceptLoop(loop.ref, { pr: true })).toMatchObject({ url: 'https://example.com/pull/1' });
  }
  expect(runGit(remote, 'for-each-ref', '--format=%(refname:short) %(objectname)')).toBe(
    `handoff/story ${tip}`,
  );
  const created = readFileSync(join(bin, 'created'), 'utf8');
  expect(created.match(/^pr create.*/gm)).toEqual([
    'pr create --head=handoff/story --title=Tell a story --body-file=- --base=main',
  ]);
  expect(created).toContain('everyone fixes');
  expect(created).not.toMatch(/@everyone|#7/);
});

test("the owner's fixes are merged automatically, and the branch catches up once they leave it", async ({
  project,
}) => {
  const loop = await project.start({ A: passes(asks('How?'), writes('a.txt', 'agent\n')) });
  await loop.untilWaiting();
  project.git('switch', '-q', loop.branch);
  const first = project.commit({ 'fix.txt': 'fix' });
  await loop.until(({ tip }) => tip === first);

  await loop.answer('A', 'So.');
  expect((await loop.untilDelivered()).lag).toContain('is checked out');
  expect(project.git('rev-parse', 'HEAD')).toBe(first);

  project.script('merge-2', writes('a.txt', 'both\n'));
  const clashing = project.commit({ 'a.txt': 'owner\n' });
  const { tip } = await loop.until(({ items, phase }) => items.length === 2 && phase === 'delivered');
  expect(project.git('rev-parse', 'HEAD')).toBe(clashing);
  expect(project.git('status', '--porcelain')).toBe('');

  project.git('switch', '-q', 'main');
  await eventually(() => expect(project.git('rev-parse', loop.branch)).toBe(tip));
  expect(loop.file('a.txt')).toBe('both');
  expect(project.git('rev-parse', `${loop.branch}^2`)).toBe(clashing);
});
