import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { followBranch } from '../../src/repo/branches.ts';
import { commitTree, itemMessage, keepOnRef, overlay } from '../../src/repo/commits.ts';
import { changedFiles, readFileAt } from '../../src/repo/diff.ts';
import { readDocs, writeDocs } from '../../src/repo/docs.ts';
import { buildCandidate, landedItems, moveTip } from '../../src/repo/landing.ts';
import { putText } from '../../src/repo/texts.ts';
import { leaseWorkspace } from '../../src/repo/workspaces.ts';
import { makeRepository, runGit } from '../harness/git.ts';

test.each(['sha1', 'sha256'])('an edit becomes a commit on the owner’s branch (%s)', async (hash) => {
  const { repo, base, checkout, commit } = await makeRepository({ 'a.txt': 'a' }, [
    `--object-format=${hash}`,
  ]);
  const other = await commit({ 'other.txt': 'other' });
  await moveTip(repo, base, other);

  await using workspace = await leaseWorkspace(repo, 'agent', base);
  writeFileSync(join(workspace.path, 'b.txt'), 'b');
  expect(runGit(workspace.path, 'status', '--short')).toBe('?? b.txt');
  const message = itemMessage({ loop: 'greet', item: 'G1', subject: 'Add b', body: '' });
  const work = await commitTree(repo, { ...(await workspace.snapshot()), parents: [base], message });
  await keepOnRef(repo, ['G1', '1'], work);
  const candidate = await buildCandidate(repo, { parent: other, commit: work, merge: false });
  if (candidate.is !== 'built') throw new Error('conflict');
  await moveTip(repo, other, candidate.commit);

  expect(await followBranch(repo, 'handoff/greet', candidate.commit)).toEqual({ is: 'current' });
  expect(checkout.git('ls-tree', '--name-only', 'handoff/greet')).toBe('a.txt\nb.txt\nother.txt');
  expect(await landedItems(repo, base, candidate.commit)).toEqual([{ item: 'G1', commit: candidate.commit }]);
  expect(await changedFiles(repo, base, work)).toMatchObject([{ path: 'b.txt', status: 'added' }]);
  const laid = await overlay(repo, { onto: base, from: work, paths: ['b.txt'] });
  expect(await readFileAt(repo, laid, 'b.txt')).toBe('b');
  await writeDocs(repo, { files: { 'index.md': 'Hi' }, texts: [await putText(repo, 1)], message: 'Record' });
  expect(await readDocs(repo)).toEqual({ 'index.md': 'Hi' });
  runGit(repo.gitDir, 'fsck', '--strict');
});
