import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loopPaths } from '../../src/home/paths.ts';
import { commitTree, treeOf } from '../../src/repo/commits.ts';
import { changedFiles } from '../../src/repo/diff.ts';
import { removeFolder } from '../../src/repo/workspace/folders.ts';
import { leaseWorkspace } from '../../src/repo/workspace/workspace.ts';
import {
  engineRepository,
  makeCheckout,
  makeRepository,
  runGit,
  temporaryFolder,
  writeFiles,
} from '../harness/git.ts';

async function workingOn(files) {
  const made = await makeRepository(files);
  const workspace = await leaseWorkspace(made.repo, 'agent', made.base);
  const at = (path) => join(workspace.path, path);
  return {
    ...made,
    workspace,
    at,
    write: (changes) => writeFiles(workspace.path, changes),
    read: (path) => readFileSync(at(path), 'utf8'),
    git: (...args) => runGit(workspace.path, ...args),
    changes: async (never?) => {
      const changed = await changedFiles(made.repo, made.base, (await workspace.snapshot(never)).tree);
      return Object.fromEntries(changed.map(({ path, status }) => [path, status]));
    },
  };
}

test('a snapshot holds every byte, name and mode', async () => {
  const { repo, base, workspace, write, at } = await workingOn({});
  const files = {
    'crlf.txt': 'a\r\nb\r\n',
    'lf.txt': 'a\n$Id: mine $\n',
    'a folder/café *[1]?.txt': 'x',
    '-n': 'dash',
    ':(top)"quoted"\nline': 'magic',
  };
  write({ ...files, 'run.sh': { executable: 'true' }, link: { link: '../nowhere' } });
  const latin1 = (root) => Buffer.from(`${root}/caf\xe9`, 'latin1');
  if (process.platform === 'linux') writeFileSync(latin1(workspace.path), 'not UTF-8');
  const { tree } = await workspace.snapshot();

  await using copy = await leaseWorkspace(
    repo,
    'gate',
    await commitTree(repo, { tree, parents: [base], message: 'x' }),
  );
  for (const [path, text] of Object.entries(files))
    expect(readFileSync(join(copy.path, path), 'utf8')).toBe(text);
  if (process.platform === 'linux') expect(readFileSync(latin1(copy.path), 'utf8')).toBe('not UTF-8');
  expect(statSync(join(copy.path, 'run.sh')).mode & 0o100).toBe(statSync(at('run.sh')).mode & 0o100);
  expect(runGit(copy.path, 'ls-files', '--stage', 'link')).toMatch(/^120000/);
  expect(runGit(copy.path, 'status', '--short')).toBe('');
  expect((await copy.snapshot()).tree).toBe(tree);
});

test('committing makes no difference, and an ignore rule hides only new files', async () => {
  const { write, git, changes } = await workingOn({ '.gitignore': '*.log', 'old.log': '1', a: 'a', b: 'b' });
  write({ a: 'A', b: null });
  git('commit', '--all', '--message', 'Mine');
  write({ 'old.log': '2', 'new.log': 'x', c: 'see' });
  expect(git('log', '--format=%s')).toBe('Mine\nStart');
  expect(await changes()).toEqual({ a: 'modified', b: 'deleted', c: 'added', 'old.log': 'modified' });
  write({ '.gitignore': '*.log\nc' });
  expect(await changes(['old.log', './.gitignore'])).toEqual({ a: 'modified', b: 'deleted' });
});

test('files, folders, links and pipes can take one another’s places', async () => {
  const outside = temporaryFolder();
  writeFiles(outside, { x: 'private' });
  const { workspace, base, write, read, at, changes } = await workingOn({
    f: '1',
    'd/x': '2',
    'l/x': '3',
    p: '4',
  });
  write({ f: null, 'f/inner': 'five', d: 'six', l: { link: outside }, p: null });
  execFileSync('mkfifo', [at('p')]);
  expect(await changes()).toEqual({
    ...{ f: 'deleted', 'd/x': 'deleted', 'l/x': 'deleted', p: 'deleted' },
    ...{ 'f/inner': 'added', d: 'added', l: 'added' },
  });
  await workspace.moveTo(base);
  expect(['f', 'd/x', 'l/x', 'p'].map(read)).toEqual(['1', '2', '3', '4']);
  expect(readFileSync(join(outside, 'x'), 'utf8')).toBe('private');
});

test('secrets, build output and nested repositories are held back; their look-alikes are not', async () => {
  const { workspace, write, git, changes } = await workingOn({ 'build/make.sh': 'x' });
  const honest = [
    '.env.example',
    'sample.env',
    'vite.env.d.ts',
    'src/dist/normal.js',
    'build/more.sh',
    'cert.pem',
    'env.ts',
  ];
  write(Object.fromEntries(honest.map((path) => [path, path])));
  write({
    '.env': 'KEY=1',
    '.envrc': 'export KEY=1',
    'prod.env': 'KEY=1',
    'api/.env.local': 'KEY=1',
    'server.key': '-----BEGIN RSA PRIVATE KEY-----\n',
    '.npmrc': 'fund=false\n//registry.example/:_authToken=dummy\n',
    'node_modules/a/index.js': '',
    'dist/main.js': '',
    'out/CMakeCache.txt': '',
    program: '\x7fELF',
    'clone/file': '',
  });
  git('init', 'clone');
  expect((await workspace.snapshot()).heldBack.join(' ')).toBe(
    '.env .envrc .npmrc api/.env.local clone/ dist/ node_modules/ out/ prod.env program server.key',
  );
  expect(Object.keys(await changes())).toEqual(honest.toSorted());
});

test('a move drops leftovers, and keeps ignored files, kept files and the times of unchanged ones', async () => {
  const { workspace, commit, write, read, at, git } = await workingOn({
    '.gitignore': '*.o',
    same: 's',
    a: '1',
  });
  write({ 'deps/lib': 'kept', 'made [1]': 'kept', 'gone/old.o': '' });
  mkdirSync(at('logs/today'), { recursive: true });
  await workspace.keepUntracked();
  write({
    a: 'edited',
    'main.o': '',
    stray: '',
    'hide/.gitignore': 'hidden',
    'hide/hidden': '',
    'gone/new.c': '',
  });
  git('init', 'nested');
  const before = statSync(at('same')).mtimeMs;

  const next = await commit({ a: '2' });
  await workspace.moveTo(next);
  expect(readdirSync(workspace.path).join()).toBe('.git,.gitignore,a,deps,gone,logs,made [1],main.o,same');
  expect(readdirSync(at('gone'))).toEqual(['old.o']);
  expect([read('a'), statSync(at('same')).mtimeMs]).toEqual(['2', before]);
  expect([git('status', '--short'), git('rev-parse', 'HEAD')]).toEqual(['', next]);
  expect(await workspace.snapshot()).toMatchObject({ tree: git('rev-parse', 'HEAD^{tree}'), heldBack: [] });
});

test('notes are cleared when a file from set-up is gone', async () => {
  const { workspace, base, commit, write } = await workingOn({ '.gitignore': 'deps' });
  write({ 'deps/lib': '' });
  await workspace.keepUntracked();
  writeFiles(workspace.notes, { setup: 'done' });
  await workspace.moveTo(base);
  expect(readdirSync(workspace.notes)).toEqual(['setup']);
  await workspace.moveTo(await commit({ '.gitignore': null }));
  expect(readdirSync(workspace.notes)).toEqual([]);
});

test('commit hooks see the present commit as staged', async () => {
  const { workspace, base, commit, git } = await workingOn({ a: '1' });
  await workspace.moveTo(await commit({ a: '2' }));
  await workspace.stageOn(base);
  expect(git('status', '--short')).toBe('M  a');
});

test('the engine obeys no settings from a workspace, the user or the environment', async () => {
  const { repo, workspace, base, write, at, git, changes } = await workingOn({ 'src/a': '1' });
  const outside = temporaryFolder();
  const trap = join(outside, 'trap');
  const config = `[core]\nfsmonitor=${trap}\nhooksPath=${outside}\nautocrlf=true\n[filter "x"]\nclean=${trap}\nsmudge=${trap}\n`;
  const script = { executable: `#!/bin/sh\ntouch ${outside}/ran\n` };
  writeFiles(outside, { trap: script, 'post-index-change': script, '.gitconfig': config });
  git('init', 'src');
  write({
    '.git/config': config,
    'src/.git/config': config,
    '.gitattributes': '* filter=x',
    'src/a': '2',
    git: script,
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('HOME', outside).stubEnv('GIT_CONFIG_PARAMETERS', `'core.fsmonitor=${trap}'`);
  vi.stubEnv('GIT_OBJECT_DIRECTORY', outside).stubEnv('PATH', `.:${process.env.PATH}`);

  expect(await changes()).toEqual({ '.gitattributes': 'added', git: 'added', 'src/a': 'modified' });
  write({ '.git': { link: outside } });
  await workspace.moveTo(base);
  expect(readdirSync(outside)).toEqual(['.gitconfig', 'post-index-change', 'trap']);
  expect([git('rev-parse', 'HEAD'), existsSync(at('git'))]).toEqual([base, false]);
  expect((await workspace.snapshot()).tree).toBe(await treeOf(repo, base));
});

test('a workspace that was swapped for a link is refused, then replaced', async () => {
  const { repo, workspace, base } = await workingOn({ a: '1' });
  const outside = temporaryFolder();
  writeFiles(outside, { mine: '' });
  writeFiles('/', { [workspace.path]: { link: outside } });
  await expect(workspace.moveTo(base)).rejects.toThrow('no longer a folder');
  await workspace[Symbol.asyncDispose]();
  await using next = await leaseWorkspace(repo, 'agent', base);
  expect([readdirSync(next.path), readdirSync(outside)]).toEqual([['.git', 'a'], ['mine']]);
});

test('the owner’s private ignore rules keep files out', async () => {
  const { root, base, git } = makeCheckout();
  writeFiles(root, { '.git/info/exclude': '*.local', '../ignore': '\uFEFF.idea/\r\n' });
  git('config', 'core.excludesFile', join(root, '../ignore'));
  const repo = await engineRepository(root, base);
  await using workspace = await leaseWorkspace(repo, 'agent', base);
  writeFiles(workspace.path, { 'a.local': '', '.idea/x': '' });
  expect((await workspace.snapshot()).tree).toBe(await treeOf(repo, base));
});

test('leases are exclusive, pools are separate, and the last one released is reused, after a restart too', async () => {
  const { repo, base } = await makeRepository({ a: '1' });
  const all = await Promise.all(
    ['agent', 'agent', 'gate'].map((purpose) => leaseWorkspace(repo, purpose, base)),
  );
  expect(new Set(all.map(({ path }) => path)).size).toBe(3);
  for (const workspace of all) await workspace[Symbol.asyncDispose]();
  await expect(all[0].snapshot()).rejects.toThrow('has ended');
  expect((await leaseWorkspace(repo, 'agent', base)).path).toBe(all[1].path);
  await all[1][Symbol.asyncDispose]();
  expect((await leaseWorkspace(repo, 'agent', base)).path).toBe(all[0].path);

  vi.resetModules();
  const restarted = await import('../../src/repo/workspace/workspace.ts');
  await expect(restarted.leaseWorkspace(repo, 'gate', 'f'.repeat(40))).rejects.toThrow('has no object');
  expect((await restarted.leaseWorkspace(repo, 'gate', base)).path).toBe(all[2].path);
  expect(all.map(({ path }) => path)).toContain((await restarted.leaseWorkspace(repo, 'agent', base)).path);
});

test.each([{ 'index.lock': '' }, { index: 'torn' }, { index: null }, { 'kept.json': '' }])(
  'a workspace that a crash left with %j is replaced',
  async (damage) => {
    const { repo, base, workspace, write } = await workingOn({ a: '1' });
    write({ a: 'half' });
    writeFiles(join(workspace.notes, '..'), damage);
    await workspace[Symbol.asyncDispose]();
    await using next = await leaseWorkspace(repo, 'agent', base);
    expect(readFileSync(join(next.path, 'a'), 'utf8')).toBe('1');
    expect(readdirSync(join(loopPaths(repo.loopId).workspaces, 'agent'))).toHaveLength(1);
  },
);

test('inaccessible folders are read, dropped and deleted', async () => {
  const { repo, base, workspace, write, at, changes } = await workingOn({ a: '1' });
  write({ 'closed/file': '' });
  chmodSync(at('closed'), 0);
  expect(await changes()).toEqual({ 'closed/file': 'added' });
  chmodSync(at('closed'), 0o555);
  await workspace.moveTo(base);
  expect(existsSync(at('closed'))).toBe(false);

  const fresh = await leaseWorkspace(repo, 'fresh', base);
  writeFiles(fresh.path, { 'modules/file': '' });
  chmodSync(join(fresh.path, 'modules'), 0o555);
  await fresh[Symbol.asyncDispose]();
  expect(existsSync(fresh.path)).toBe(false);
  await removeFolder(loopPaths(repo.loopId).workspaces);
  expect(existsSync(workspace.path)).toBe(false);
});

test('submodules are laid out, nested ones too, and an edit in one is held back', async () => {
  const [inner, library, { root, git, commit }] = [{ deep: 'd' }, { code: 'c' }, {}].map((files) =>
    makeCheckout(files),
  );
  const submodule = ['-c', 'protocol.file.allow=always', 'submodule'];
  library.git(...submodule, 'add', inner.root, 'inner');
  library.commit({});
  git(...submodule, 'add', library.root, 'vendor/lib');
  git(...submodule, 'add', inner.root, 'unused');
  git(...submodule, 'update', '--init', '--recursive');
  const base = commit({});
  git('submodule', 'deinit', 'unused');
  const repo = await engineRepository(root, base);

  await using workspace = await leaseWorkspace(repo, 'agent', base);
  const read = (path) => readFileSync(join(workspace.path, 'vendor/lib', path), 'utf8');
  runGit(workspace.path, 'submodule', 'update', '--init', '--recursive');
  expect([read('code'), read('inner/deep'), runGit(workspace.path, 'status', '--short')]).toEqual([
    'c',
    'd',
    '',
  ]);
  const tree = await treeOf(repo, base);
  expect(await workspace.snapshot()).toMatchObject({ tree, heldBack: [] });
  writeFiles(workspace.path, { 'vendor/lib/code': 'edited' });
  expect(await workspace.snapshot()).toMatchObject({ tree, heldBack: ['vendor/lib/'] });

  const outside = temporaryFolder();
  writeFiles(workspace.path, { 'vendor/lib': { link: outside }, unused: null });
  expect(await changedFiles(repo, base, (await workspace.snapshot()).tree)).toMatchObject([
    { path: 'unused', status: 'deleted', oldBlob: '' },
    { path: 'vendor/lib', mode: '120000' },
  ]);
  await workspace.moveTo(base);
  expect([read('code'), readdirSync(outside)]).toEqual(['c', []]);
});
