import { expect, test } from 'vitest';
import { keepOnRef, overlay } from '../../src/repo/commits.ts';
import { changedFiles, patchOf } from '../../src/repo/diff.ts';
import { listFiles, readBlobs, readFileAt } from '../../src/repo/files.ts';
import { hasCommit } from '../../src/repo/git/objects.ts';
import { syncBranch } from '../../src/repo/owner/branches.ts';
import { adoptDocs, readDocs, writeDocs } from '../../src/repo/records/doc-set.ts';
import { getText, putText, putTexts, readerOf } from '../../src/repo/records/texts.ts';
import { engineRepository, makeRepository, runGit } from '../harness/git.ts';

test('a diff reports renames, modes and sizes, and no attribute hides a change', async () => {
  const long = 'line\n'.repeat(50_000);
  const { repo, base, commit } = await makeRepository({
    '.gitattributes': '* -diff',
    old: 'same\n',
    'a*': '1\n',
    ab: '1\n',
  });
  const next = await commit({
    old: null,
    new: 'same\n',
    'a*': { executable: '2\n' },
    ab: long,
    link: { link: 'new' },
  });
  const changes = await changedFiles(repo, base, next);
  expect(changes).toMatchObject([
    { path: 'a*', status: 'modified', oldMode: '100644', mode: '100755' },
    { path: 'ab' },
    { path: 'link', status: 'added', oldBlob: '', oldMode: '' },
    { path: 'new', oldPath: 'old', status: 'renamed' },
  ]);
  expect(await patchOf(repo, base, next, { paths: ['a*'] })).toMatch(/\n-1\n\+2\n$/);
  const cut = await patchOf(repo, base, next, { maxBytes: 500 });
  expect(cut).toMatch(/\+line\n\[The rest of the diff is left out.]\n$/);
  expect(cut.length).toBeLessThanOrEqual(500);

  const blobs = await readBlobs(repo, [changes[0].blob, changes[1].blob, ''], 100);
  expect(blobs.get(changes[0].blob)).toEqual({ size: 2, bytes: Buffer.from('2\n') });
  expect(blobs.get(changes[1].blob)).toEqual({ size: long.length, bytes: null });
  const read = await Promise.all(['link', 'old', '', '../x'].map((path) => readFileAt(repo, next, path)));
  expect(read).toEqual(['same\n', null, null, null]);
  expect(await Promise.all([next, changes[0].blob, '--all'].map((id) => hasCommit(repo, id)))).toEqual([
    true,
    false,
    false,
  ]);
});

test('an overlay takes just the named paths, and removes those that are absent', async () => {
  const { repo, base, commit } = await makeRepository({ code: 'old', gone: 'x', swap: 'file' });
  const from = await commit({ code: 'new', gone: null, swap: null, 'swap/in': 'y', '"é\n*': 'z' });
  const asked = { onto: base, from, paths: ['swap/in', 'swap', 'gone', '"é\n*'] };
  const laid = await overlay(repo, asked);
  expect((await listFiles(repo, laid)).map(({ path }) => path)).toEqual(['"é\n*', 'code', 'swap/in']);
  expect(await readFileAt(repo, laid, 'code')).toBe('old');
  expect(await overlay(repo, asked)).toBe(laid);
  const emptied = await overlay(repo, { onto: base, from, paths: [] });
  expect(await changedFiles(repo, base, emptied)).toEqual([]);
  expect(runGit(repo.gitDir, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/tip');
});

test('texts that nothing refers to yet survive packing', async () => {
  const { repo, base } = await makeRepository();
  const values = Array.from({ length: 2500 }, (_, n) => ({ n, text: 'é\0' }));
  const refs = await putTexts(repo, values);
  await keepOnRef(repo, ['any'], base);
  expect(runGit(repo.gitDir, 'count-objects')).toMatch(/^0 objects/);
  const read = await readerOf({ ...repo, instance: 'after a restart' }, refs);
  expect(refs.map(read)).toEqual(values);
  await expect(getText(repo, 'f'.repeat(40))).rejects.toThrow('has no object');
});

test('the doc set is exactly what was written, and can be restored from the owner’s branch', async () => {
  const { repo, base, checkout } = await makeRepository();
  expect(await readDocs(repo)).toBeNull();
  const [kept, dropped] = await putTexts(repo, ['kept', 'dropped']);
  const first = await writeDocs(repo, {
    files: { 'a.md': '1', 'b/c.md': '2' },
    texts: [kept, dropped],
    message: 'One',
  });
  const docs = { files: { 'a.md': 'é' }, texts: [kept], message: 'Two' };
  const [second, again] = await Promise.all([writeDocs(repo, docs), writeDocs(repo, docs)]);
  expect(again).toBe(second);
  expect(await readDocs(repo, first)).toEqual({ 'a.md': '1', 'b/c.md': '2' });
  await syncBranch(repo, 'handoff-docs/x', second);
  expect(checkout.git('ls-tree', '-r', '--name-only', 'handoff-docs/x')).toBe(
    `a.md\ntexts/${kept.slice(0, 2)}/${kept.slice(2)}.json`,
  );

  const restored = await engineRepository(checkout.root, base);
  await adoptDocs(restored, second);
  expect([await readDocs(restored), await getText(restored, kept)]).toEqual([docs.files, 'kept']);
  const third = await writeDocs(restored, { ...docs, texts: [kept, await putText(restored, 'dropped')] });
  await adoptDocs(restored, second);
  expect(runGit(restored.gitDir, 'rev-list', 'docs').split('\n')).toEqual([third, second, first]);
  await expect(writeDocs(restored, { ...docs, files: { '../x': '' } })).rejects.toThrow('cannot be a path');
  await expect(writeDocs(restored, { ...docs, texts: ['f'.repeat(40)] })).rejects.toThrow('not found');
});
