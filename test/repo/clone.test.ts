import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitTree } from '../../src/repo/commits.ts';
import { importCommit } from '../../src/repo/copy.ts';
import { changedFiles } from '../../src/repo/diff.ts';
import { readFileAt } from '../../src/repo/files.ts';
import { fastForward, pushLanded } from '../../src/repo/owner/accept.ts';
import { syncBranch } from '../../src/repo/owner/branches.ts';
import { followCheckout } from '../../src/repo/repository.ts';
import { leaseWorkspace } from '../../src/repo/workspace/workspace.ts';
import { redactor } from '../../src/sandbox/output/secrets.ts';
import { decryptedTexts, grantedKeys } from '../../src/verify/workbench/granted-files.ts';
import { engineRepository, makeCheckout, runGit, temporaryFolder, writeFiles } from '../harness/git.ts';

async function workingIn(root, granted: string[] = []) {
  const base = runGit(root, 'rev-parse', 'HEAD');
  const repo = await engineRepository(root, base);
  const workspace = await leaseWorkspace(repo, 'agent', base, granted);
  /** Writes files as an agent would, and commits the workspace. */
  async function save(files, keys: string[] = []) {
    writeFiles(workspace.path, files);
    const snapshot = await workspace.snapshot([], keys);
    const commit = await commitTree(repo, { tree: snapshot.tree, parents: [base], message: 'Work' });
    return { ...snapshot, commit, paths: (await changedFiles(repo, base, commit)).map(({ path }) => path) };
  }
  async function accept(commit) {
    expect(await syncBranch(repo, 'handoff/x', commit)).toEqual({ is: 'current' });
    await fastForward(root, 'main', commit);
    expect(runGit(root, 'status', '--short')).toBe('');
  }
  const read = (path, folder = workspace.path) => readFileSync(join(folder, path), 'latin1');
  const git = (...args) => runGit(workspace.path, ...args);
  const objects = () =>
    execFileSync('git', ['-C', repo.gitDir, 'cat-file', '--batch-all-objects', '--batch']).toString();
  return { repo, base, workspace, save, accept, read, git, objects };
}

function cloneOf(upstream, ...flags) {
  const root = join(temporaryFolder(), 'clone');
  upstream.git('config', 'uploadpack.allowFilter', 'true');
  upstream.git('clone', ...flags, `file://${upstream.root}`, root);
  return root;
}

test('a workspace has tags and remote-tracking branches, but no private branch and no other loop', async () => {
  const upstream = makeCheckout({ a: '1' });
  upstream.git('tag', '-a', 'v1.0', '-m', 'One');
  upstream.git('branch', 'handoff-docs/other');
  upstream.commit({ a: '2' });
  const root = cloneOf(upstream);
  runGit(root, 'branch', 'private');
  upstream.commit({ b: '1' });
  runGit(root, 'fetch');
  const { repo, base, workspace, git } = await workingIn(root);
  expect(git('describe')).toMatch(/^v1.0-1-g/);
  expect(git('diff', '--name-only', 'origin/main')).toBe('b');
  expect(git('symbolic-ref', 'refs/remotes/origin/HEAD')).toBe('refs/remotes/origin/main');
  expect(git('branch', '--all')).not.toMatch(/private|handoff/);
  runGit(root, 'tag', 'v2.0');
  await followCheckout(repo);
  await workspace.moveTo(base);
  expect(git('describe', '--tags', '--dirty')).toBe('v2.0');
});

test.each([['--filter=blob:none', '--sparse'], ['--filter=tree:0'], ['--depth=1', '--no-single-branch']])(
  'a clone made with %s works',
  async (...flags) => {
    const upstream = makeCheckout({ 'src/a': 'old' });
    upstream.git('tag', 'v1');
    upstream.commit({ 'src/a': 'new' });
    const root = cloneOf(upstream, ...flags);
    const { repo, save, accept, read } = await workingIn(root);
    expect(read('src/a')).toBe('new');
    await accept((await save({ b: '1' })).commit);
    const later = upstream.commit({ 'src/c': 'later' });
    runGit(root, 'fetch');
    await followCheckout(repo);
    await importCommit(repo, later);
    expect(await readFileAt(repo, later, 'src/c')).toBe('later');
  },
);

test('line endings and encodings are converted both ways, and an untouched file never changes', async () => {
  const utf16 = (text) => Buffer.from(text, 'utf16le');
  const checkout = makeCheckout({ 'old.txt': 'committed\r\nwith CRLF\r\n' });
  const attributes = '*.bat eol=crlf\n*.txt text\n*.u text working-tree-encoding=UTF-16LE\n';
  writeFiles(checkout.root, { '.gitattributes': attributes, 'a.bat': 'a\r\n', 'a.u': utf16('a\n') });
  checkout.git('add', '.gitattributes', 'a.bat', 'a.u');
  checkout.git('commit', '-m', 'Attributes');
  const { repo, workspace, save, read } = await workingIn(checkout.root);
  expect([read('a.bat'), read('a.u')]).toEqual(['a\r\n', 'a\0\n\0']);

  const files = { 'b.bat': 'b\r\n', 'b.u': utf16('é\n'), 'odd.u': 'abc', 'old.txt': read('old.txt') };
  const { commit, paths, invalid } = await save(files);
  expect(paths).toEqual(['b.bat', 'b.u']);
  expect(await Promise.all(paths.map((path) => readFileAt(repo, commit, path)))).toEqual(['b\n', 'é\n']);
  expect(invalid).toEqual([expect.stringContaining('odd.u')]);

  await workspace.moveTo((await save({ '.gitattributes': '*.bat eol=lf\n', 'a.bat': 'a\n' })).commit);
  await workspace.moveTo(commit);
  expect(read('a.bat')).toBe('a\r\n');
});

test("the owner's core.autocrlf and uncommitted attributes apply", async () => {
  const checkout = makeCheckout({ a: 'a\n', 'run.sh': 'a\n' });
  checkout.git('config', 'core.autocrlf', 'yes');
  writeFiles(checkout.root, { '.git/info/attributes': '*.sh eol=lf' });
  const { repo, save, read, git } = await workingIn(checkout.root);
  expect([read('a'), read('run.sh'), git('status', '--short')]).toEqual(['a\r\n', 'a\n', '']);
  expect(await readFileAt(repo, (await save({ a: 'b\r\n' })).commit, 'a')).toBe('b\n');
});

test('large files are whole in a workspace, and reach the owner and their remote through Git LFS', async () => {
  const checkout = makeCheckout({ '.gitattributes': '*.bin filter=lfs -text\n' });
  const remote = temporaryFolder();
  runGit(remote, 'init', '--bare');
  checkout.git('remote', 'add', 'origin', `file://${remote}`);
  checkout.git('lfs', 'install', '--local');
  checkout.commit({ 'a.bin': 'one\0', 'same.bin': 'same' });
  const { repo, save, accept, read, git } = await workingIn(checkout.root);
  expect([read('a.bin'), git('status', '--short')]).toEqual(['one\0', '']);

  const { commit, paths } = await save({ 'a.bin': 'two\0', 'b c.bin': 'three', 'same.bin': 'same' });
  expect(paths).toEqual(['a.bin', 'b c.bin']);
  expect(await readFileAt(repo, commit, 'b c.bin')).toMatch(/^version https:.*\noid sha256:\w+\nsize 5\n$/);
  git('checkout', 'a.bin');
  await using gate = await leaseWorkspace(repo, 'gate', commit);
  expect([read('a.bin'), read('a.bin', gate.path)]).toEqual(['one\0', 'two\0']);
  await accept(commit);
  expect(read('b c.bin', checkout.root)).toBe('three');
  await pushLanded(repo, 'handoff/x', commit);
  expect(runGit(remote, 'lfs', 'ls-files', 'handoff/x')).toContain('b c.bin');
  expect(runGit(remote, 'lfs', 'fsck', '--objects', 'handoff/x')).toContain('OK');
});

function encryptedCheckout() {
  const checkout = makeCheckout({ '.gitattributes': 'secrets/** filter=git-crypt\n' });
  checkout.git('crypt', 'init');
  checkout.commit({ 'secrets/prod': 'customer=alpha\n' });
  return checkout;
}

test("git-crypt's files stay encrypted, and those that an agent writes are encrypted for the owner", async () => {
  const { root } = encryptedCheckout();
  const { repo, workspace, save, accept, read, objects } = await workingIn(root);
  const stored = Buffer.from(read('secrets/prod'), 'latin1');
  expect(read('secrets/prod')).toMatch(/^\0GITCRYPT/);

  const edited = await save({ 'secrets/prod': Buffer.concat([stored, Buffer.from('charlie')]) });
  expect([edited.paths, edited.unfiltered]).toEqual([[], [expect.stringContaining('sandbox.files')]]);
  const { commit } = await save({ 'secrets/prod': null, 'secrets/moved': stored, 'secrets/new': 'bravo' });
  await using gate = await leaseWorkspace(repo, 'gate', commit);
  expect([read('secrets/new', gate.path), runGit(gate.path, 'status', '--short')]).toEqual(['bravo', '']);
  expect(await gate.snapshot()).toMatchObject({ unfiltered: [], tree: (await workspace.snapshot()).tree });

  const exposed = await save({ '.gitattributes': '', 'secrets/new': 'delta' });
  expect(exposed.unfiltered.join()).toContain('no longer puts it under');
  await workspace.moveTo(exposed.commit);
  expect((await save({ 'secrets/later': 'delta' })).paths).not.toContain('secrets/later');
  expect(objects()).not.toMatch(/alpha|bravo|charlie|delta/);
  await accept(commit);
  expect([read('secrets/moved', root), read('secrets/new', root)]).toEqual(['customer=alpha\n', 'bravo']);
});

test('a granted encrypted file can be read and edited, but not copied or quoted', async () => {
  const { root } = encryptedCheckout();
  const { repo, base, workspace, save, accept, read, objects } = await workingIn(root, ['secrets/']);
  const secrets = await grantedKeys(root, ['secrets/']);
  expect(redactor(secrets)(read('secrets/prod'))).toBe('[redacted]\n');
  const files = { 'secrets/prod': `${read('secrets/prod')}more\n`, copy: read('secrets/prod') };
  const { commit, heldBack } = await save(files, decryptedTexts(secrets));
  expect([heldBack, objects().includes('alpha')]).toEqual([['copy'], false]);
  await accept(commit);
  expect(read('secrets/prod', root)).toBe('customer=alpha\nmore\n');

  await workspace.moveTo(base);
  await workspace[Symbol.asyncDispose]();
  await using ungranted = await leaseWorkspace(repo, 'agent', base);
  expect(read('secrets/prod', ungranted.path)).toMatch(/^\0GITCRYPT/);
});

test('nothing is committed under a filter that fails or is not set up', async () => {
  const { root, git } = encryptedCheckout();
  const { repo, save, objects } = await workingIn(root);
  rmSync(join(root, '.git/git-crypt'), { recursive: true });
  const failed = await save({ 'secrets/new': 'bravo', a: '1' });
  expect([failed.paths, failed.unfiltered]).toEqual([['a'], [expect.stringContaining('filter failed')]]);
  git('config', '--remove-section', 'filter.git-crypt');
  await followCheckout(repo);
  expect((await save({})).unfiltered).toEqual([expect.stringContaining('git-crypt unlock')]);
  expect(objects()).not.toContain('bravo');
});

test("a filter's script is the owner's copy, and an agent cannot change it", async () => {
  const trap = join(temporaryFolder(), 'ran');
  const checkout = makeCheckout({
    'tidy.sh': 'tr -d " "',
    '.gitattributes': '*.c filter=tidy',
    'a.c': 'a;\n',
  });
  checkout.git('config', 'filter.tidy.clean', 'sh ./tidy.sh');
  const { repo, save } = await workingIn(checkout.root);
  const { commit, paths } = await save({ 'tidy.sh': `touch ${trap}`, 'a.c': 'a;\nb ;\n' });
  expect([paths, await readFileAt(repo, commit, 'a.c'), existsSync(trap)]).toEqual([
    ['a.c'],
    'a;\nb;\n',
    false,
  ]);
});
