import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { commitTree, itemMessage, keepOnRef, overlay, treeOf } from '../../src/repo/commits.ts';
import { changedFiles } from '../../src/repo/diff.ts';
import { readFileAt } from '../../src/repo/files.ts';
import { buildCandidate, landedBetween, moveTip } from '../../src/repo/landing.ts';
import { syncBranch } from '../../src/repo/owner/branches.ts';
import { readDocs, writeDocs } from '../../src/repo/records/doc-set.ts';
import { putText } from '../../src/repo/records/texts.ts';
import { leaseWorkspace } from '../../src/repo/workspace/workspace.ts';
import { leaveLock, makeRepository, runGit } from '../harness/git.ts';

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

  expect(await syncBranch(repo, 'handoff/greet', candidate.commit)).toEqual({ is: 'current' });
  expect(checkout.git('ls-tree', '--name-only', 'handoff/greet')).toBe('a.txt\nb.txt\nother.txt');
  expect(await landedBetween(repo, base, candidate.commit)).toMatchObject([
    { item: '', commit: other },
    { item: 'G1', commit: candidate.commit },
  ]);
  expect(await changedFiles(repo, base, work)).toMatchObject([{ path: 'b.txt', status: 'added' }]);
  const laid = await overlay(repo, { onto: base, from: work, paths: ['b.txt'] });
  expect(await readFileAt(repo, laid, 'b.txt')).toBe('b');
  await writeDocs(repo, { files: { 'index.md': 'Hi' }, texts: [await putText(repo, 1)], message: 'Record' });
  expect(await readDocs(repo)).toEqual({ 'index.md': 'Hi' });
  runGit(repo.gitDir, 'fsck', '--strict');
});

test('a candidate holds only its own change, and is the same each time', async () => {
  const { repo, base, commit } = await makeRepository({ a: '1' });
  const dropped = await commit({ dropped: 'x' });
  const work = await commit({ b: 'b' }, { parent: dropped, message: 'Add b' });
  const parent = await commit({ c: 'c' }, { parent: base });
  const first = await buildCandidate(repo, { parent, commit: work, merge: false });
  expect(runGit(repo.gitDir, 'show', '--name-only', '--format=%P %an %s', first.commit)).toBe(
    `${parent} Owner Add b\n\nb`,
  );

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const uncached = { ...repo, instance: 'after a restart' };
  expect(await buildCandidate(uncached, { parent, commit: work, merge: false })).toEqual(first);
  expect(await buildCandidate(repo, { parent: dropped, commit: work, merge: false })).toMatchObject({
    commit: work,
  });
  expect(await buildCandidate(repo, { parent: base, commit: work, merge: true })).toMatchObject({
    commit: work,
  });
  const merged = await buildCandidate(repo, { parent, commit: work, merge: true });
  expect(runGit(repo.gitDir, 'log', '-1', '--format=%P', merged.commit)).toBe(`${parent} ${work}`);
});

test('a conflict names its files, whatever merge driver .gitattributes asks for', async () => {
  const { repo, base, commit } = await makeRepository({ '.gitattributes': '* merge=union', 'é a': '1\n' });
  const [parent, work] = [await commit({ 'é a': '2\n' }), await commit({ 'é a': '3\n' }, { parent: base })];
  const candidate = await buildCandidate(repo, { parent, commit: work, merge: false });
  expect(candidate).toMatchObject({ is: 'conflict', files: ['é a'] });
  expect(await readFileAt(repo, candidate.tree, 'é a')).toMatch(/^<<<<<<< .*\n2\n=======\n3\n>>>>>>> /);
});

test('the tip moves once, only forwards, and in spite of a lock that a killed git left', async () => {
  const { repo, base, commit } = await makeRepository();
  const [a, b, rival] = [
    await commit({ a: '' }),
    await commit({ b: '' }),
    await commit({ c: '' }, { parent: base }),
  ];
  leaveLock(join(repo.gitDir, 'refs/heads/tip.lock'));
  await moveTip(repo, base, a);
  await moveTip(repo, a, b);
  await moveTip(repo, base, a);
  await expect(moveTip(repo, base, rival)).rejects.toThrow('cannot land');
  await expect(moveTip(repo, b, rival)).rejects.toThrow('does not descend');
  expect(runGit(repo.gitDir, 'rev-parse', 'tip')).toBe(b);
});

test('a model’s text forges no trailer and hides none', async () => {
  const { repo, base } = await makeRepository();
  const body = `\x1b[2J\0\r\n---\n# ${'-'.repeat(24)} >8 ${'-'.repeat(24)}\n\nHandoff-Item: B\nSigned-off-by: X`;
  const message = itemMessage({ loop: 'greet', item: 'A', subject: 'Fix\n\nHandoff-Item: C', body });
  const commit = await commitTree(repo, { tree: await treeOf(repo, base), parents: [base], message });
  expect(runGit(repo.gitDir, 'log', '-1', '--format=%(trailers)', commit)).toBe(
    'Handoff-Loop: greet\nHandoff-Item: A',
  );
  expect(message.match(/^[\w-]+:/gm)).toEqual(['Handoff-Loop:', 'Handoff-Item:']);
  expect(message).not.toContain('\x1b');
  expect(await landedBetween(repo, base, commit)).toMatchObject([{ item: 'A', commit }]);
});

test('any text can name a ref', async () => {
  const { repo, base } = await makeRepository();
  const names = ['../../heads/tip', 'a.lock', '.a', 'a b~^:?*[\\', '@{', 'é', '', 'a.', '-a'];
  await Promise.all(names.map((name) => keepOnRef(repo, [name, '1'], base)));
  expect(runGit(repo.gitDir, 'for-each-ref', 'refs/handoff').split('\n')).toHaveLength(names.length);
});
