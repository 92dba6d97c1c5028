// Landing and recording are repeated after a crash, whatever has happened since.
import { expect, test } from 'vitest';
import { moveTip } from '../../src/repo/landing.ts';
import { syncBranch } from '../../src/repo/owner/branches.ts';
import { makeRepository, runGit } from '../harness/git.ts';

test('a landing whose reply was lost succeeds when it is tried again', async () => {
  const { repo, base, commit } = await makeRepository();
  const landed = await commit({ a: '' });
  await moveTip(repo, base, landed);
  await moveTip(repo, base, landed);
  expect(runGit(repo.gitDir, 'rev-parse', 'tip')).toBe(landed);
});

test("the owner's commit stays on the loop's branch when they have switched away from it", async () => {
  const { repo, base, commit, checkout } = await makeRepository();
  const tip = await commit({ a: '' });
  await syncBranch(repo, 'handoff/x', base);
  checkout.git('switch', '--quiet', 'handoff/x');
  const theirs = checkout.commit({ mine: '' });
  checkout.git('switch', '--quiet', 'main');

  expect(await syncBranch(repo, 'handoff/x', tip)).toEqual({ is: 'ahead', head: theirs });
  expect(checkout.git('rev-parse', 'handoff/x')).toBe(theirs);
});
