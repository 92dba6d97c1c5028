import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import {
  assertSupported,
  branchCommit,
  findCheckout,
  initCheckout,
  ownerIdentity,
} from '../../src/repo/checkout/checkout.ts';
import { commitHooks } from '../../src/repo/checkout/hooks.ts';
import { repositoryRoot } from '../../src/repo/checkout/root.ts';
import { commitTree, treeOf } from '../../src/repo/commits.ts';
import { readFileAt } from '../../src/repo/files.ts';
import { hasCommit } from '../../src/repo/git/objects.ts';
import { fastForward, pushBranch, pushLanded } from '../../src/repo/owner/accept.ts';
import { removeBranches, syncBranch } from '../../src/repo/owner/branches.ts';
import { createRepository } from '../../src/repo/repository.ts';
import { leaseWorkspace } from '../../src/repo/workspace/workspace.ts';
import {
  engineRepository,
  leaveLock,
  makeCheckout,
  makeRepository,
  runGit,
  temporaryFolder,
  writeFiles,
} from '../harness/git.ts';

beforeEach(() => {
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null').stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  vi.stubEnv('GIT_AUTHOR_NAME', undefined).stubEnv('GIT_AUTHOR_EMAIL', undefined);
  return () => void vi.unstubAllEnvs();
});

const childOf = async (repo, parent) =>
  commitTree(repo, { tree: await treeOf(repo, parent), parents: [parent], message: 'From the loop' });

test('a checkout is found from a subfolder, and linked worktrees share its key', async () => {
  const { root, base, git } = makeCheckout({ 'src/a': '' });
  const key = join(root, '.git');
  expect(await findCheckout(join(root, 'src'))).toEqual({
    root,
    key,
    branch: 'main',
    commit: base,
    dirty: false,
  });
  const linked = join(root, '../linked');
  git('worktree', 'add', '--detach', linked);
  writeFiles(linked, { untracked: '' });
  expect(await findCheckout(linked)).toEqual({ root: linked, key, branch: null, commit: base, dirty: true });

  const repo = await engineRepository(linked, base);
  git('worktree', 'remove', '--force', linked);
  expect(await syncBranch(repo, 'handoff/x', await childOf(repo, base))).toEqual({ is: 'current' });
});

test('a folder becomes a checkout with one empty commit, even with no identity set', async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { notes: 'mine' });
  expect(repositoryRoot(folder)).toBeNull();
  await initCheckout(folder);
  await initCheckout(folder);
  expect(runGit(folder, 'log', '--name-only', '--format=%an: %s')).toBe('Handoff: Start the project');
  expect(await ownerIdentity(folder)).toEqual({ name: 'Handoff', email: 'handoff@localhost' });
  await assertSupported(await findCheckout(folder));
});

test.each([
  ['no commit yet', ({ git }) => git('checkout', '--orphan', 'new')],
  ['git branch -m handoff', ({ git }) => git('branch', 'handoff')],
])('an unsupported repository is refused: %s', async (cause, arrange) => {
  const checkout = makeCheckout();
  arrange(checkout);
  await expect(assertSupported(await findCheckout(checkout.root))).rejects.toThrow(cause);
});

test('commit hooks are those that git would run', async () => {
  const { root, git } = makeCheckout({
    '.husky/commit-msg': { executable: '' },
    '.husky/pre-commit': 'not executable',
  });
  writeFiles(root, { '.git/hooks/pre-commit': { executable: '' } });
  expect(await commitHooks(root)).toEqual([
    { name: 'pre-commit', path: join(root, '.git/hooks/pre-commit') },
  ]);
  git('config', 'core.hooksPath', '.husky');
  expect(await commitHooks(root)).toEqual([{ name: 'commit-msg', path: join(root, '.husky/commit-msg') }]);
});

test('the engine’s repository needs nothing of the owner’s afterwards, and holds none of their stashes', async () => {
  const { root, base, git } = makeCheckout({ a: '1' });
  writeFiles(root, { '.env': 'secret' });
  git('stash', '--include-untracked');
  git('gc');
  const stash = git('rev-parse', 'stash');
  const { loopId } = await engineRepository(root, base);
  const [repo, twin] = await Promise.all([1, 2].map(() => createRepository(`${loopId}-2`, root, base)));
  expect(twin).toEqual(repo);
  rmSync(root, { recursive: true });
  expect([await readFileAt(repo, base, 'a'), await hasCommit(repo, stash)]).toEqual(['1', false]);
  expect(await syncBranch(repo, 'handoff/x', base)).toMatchObject({ is: 'lagging' });
});

test('a shallow clone works', async () => {
  const upstream = makeCheckout({ a: '1' });
  const base = upstream.commit({ a: '2' });
  const root = join(temporaryFolder(), 'clone');
  upstream.git('clone', '--depth=1', `file://${upstream.root}`, root);
  const repo = await engineRepository(root, base);
  const next = await childOf(repo, base);
  await using workspace = await leaseWorkspace(repo, 'agent', next);
  expect(runGit(workspace.path, 'rev-list', 'HEAD')).toBe(`${next}\n${base}`);
  expect(await syncBranch(repo, 'handoff/x', next)).toEqual({ is: 'current' });
  expect(await branchCommit(root, 'handoff/x')).toBe(next);
});

test('syncing a branch runs no hook and changes nothing else, and a stale lock does not stop it', async () => {
  const { repo, base, checkout } = await makeRepository({ a: '1' });
  const hook = { executable: `#!/bin/sh\ntouch ${checkout.root}/ran\n` };
  writeFiles(checkout.root, { a: 'uncommitted', '.git/hooks/reference-transaction': hook });
  leaveLock(join(checkout.root, '.git/refs/heads/handoff/x.lock'));
  const state = () => ['a', '.git/index', '.git/HEAD'].map((path) => readFileSync(join(checkout.root, path)));
  const before = state();
  const next = await childOf(repo, base);
  expect(await syncBranch(repo, 'handoff/x', next)).toEqual({ is: 'current' });
  expect(await branchCommit(checkout.root, 'handoff/x')).toBe(next);
  await findCheckout(checkout.root);
  await removeBranches(checkout.root, ['handoff/x', 'handoff-docs/x']);
  expect(await branchCommit(checkout.root, 'handoff/x')).toBeNull();
  expect(state()).toEqual(before);
  expect(['ran', '.git/FETCH_HEAD'].filter((path) => existsSync(join(checkout.root, path)))).toEqual([]);
});

test('a branch is never moved under a checkout, a rebase or a bisect; the owner’s commits are brought in', async () => {
  const { repo, base, checkout } = await makeRepository();
  const { root, git } = checkout;
  const [first, next] = [await childOf(repo, base), await childOf(repo, await childOf(repo, base))];
  const follow = (commit) => syncBranch(repo, 'handoff/x', commit);
  await follow(first);
  git('checkout', 'handoff/x');
  expect(await follow(first)).toEqual({ is: 'current' });
  expect(await follow(next)).toEqual({
    is: 'lagging',
    head: first,
    why: `handoff/x is checked out in ${root}`,
  });
  await expect(removeBranches(root, ['handoff/x'])).rejects.toThrow('switch to another');
  git('bisect', 'start');
  git('checkout', '--detach');
  expect(await follow(next)).toMatchObject({ is: 'lagging' });
  git('bisect', 'reset');
  expect(() => git('rebase', '--exec=false', 'main')).toThrow();
  expect(await follow(next)).toMatchObject({ is: 'lagging' });
  git('rebase', '--abort');

  git('checkout', 'main');
  const linked = join(root, '../linked');
  git('worktree', 'add', linked, 'handoff/x');
  expect(await follow(next)).toMatchObject({ is: 'lagging', why: `handoff/x is checked out in ${linked}` });
  runGit(linked, 'commit', '--allow-empty', '--message=Mine');
  const theirs = git('rev-parse', 'handoff/x');
  expect(await follow(next)).toEqual({ is: 'ahead', head: theirs });
  expect(await hasCommit(repo, theirs)).toBe(true);
});

test('accepting moves the branch and its files, but never over the owner’s work', async () => {
  const { root, base, git, commit } = makeCheckout({ a: '1', other: '1', '.gitignore': 'ignored' });
  git('checkout', '-b', 'handoff/x');
  const next = commit({ a: '2', fresh: '2', ignored: '2' });
  git('checkout', 'main');
  git('config', 'merge.autoStash', 'true');
  for (const [path, restored] of Object.entries({ a: '1', fresh: null, ignored: null })) {
    writeFiles(root, { [path]: 'mine' });
    await expect(fastForward(root, 'main', next)).rejects.toThrow('nothing was changed');
    expect([git('rev-parse', 'main'), readFileSync(join(root, path), 'utf8')]).toEqual([base, 'mine']);
    writeFiles(root, { [path]: restored });
  }
  writeFiles(root, { other: 'mine' });
  await fastForward(root, 'main', next);
  await fastForward(root, 'main', next);
  expect([git('rev-parse', 'main'), git('status', '--short')]).toEqual([next, ' M other']);

  git('branch', 'idle', base);
  git('worktree', 'add', '-b', 'linked', '../linked', base);
  for (const branch of ['idle', 'linked']) await fastForward(root, branch, next);
  expect([git('rev-parse', 'idle'), readFileSync(join(root, '../linked/a'), 'utf8')]).toEqual([next, '2']);
  git('checkout', '--force', '-b', 'apart', base);
  commit({ b: '' });
  await expect(fastForward(root, 'apart', next)).rejects.toThrow('handoff sync');
});

test('a push uses the owner’s remote, variables and hooks, and says when it fails', async () => {
  const { root, base, git } = makeCheckout();
  await expect(pushBranch(root, 'main')).rejects.toThrow('no remote');
  const remote = temporaryFolder();
  runGit(remote, 'init', '--bare');
  git('remote', 'add', 'fork', remote);
  vi.stubEnv('GIT_SSH_COMMAND', 'mine').stubEnv('EDITOR', 'vi').stubEnv('GIT_CONFIG_PARAMETERS', "'a.b=c'");
  writeFiles(root, {
    '.git/hooks/pre-push': { executable: '#!/bin/sh\necho "not with $GIT_SSH_COMMAND" >&2\nexit 1' },
  });
  git('branch', 'handoff/x');
  await expect(pushBranch(root, 'handoff/x')).rejects.toThrow('not with mine');

  // The hook would now run on an agent's files.
  git('switch', 'handoff/x');
  expect(await pushBranch(root, 'handoff/x')).toBe('fork');
  expect(runGit(remote, 'rev-parse', 'handoff/x')).toBe(base);
});

const gitMinor = Number(runGit('/', 'version').split('.')[1]);

test.runIf(gitMinor >= 54)('accepting and pushing run no hook that the settings name', async () => {
  const { repo, base, checkout } = await makeRepository();
  const { root, git } = checkout;
  const [remote, ran] = [temporaryFolder(), join(root, 'ran')];
  runGit(remote, 'init', '--bare');
  git('remote', 'add', 'origin', remote);
  git('config', 'hook.mine.command', `touch ${ran}; :`);
  for (const event of ['post-merge', 'pre-push']) git('config', '--add', 'hook.mine.event', event);
  const next = await childOf(repo, base);
  await pushLanded(repo, 'handoff/x', next);
  await fastForward(root, 'main', next);
  expect(existsSync(ran)).toBe(false);
  git('push', 'origin', 'main');
  expect(existsSync(ran)).toBe(true);
});

test.runIf(gitMinor >= 45)('a reftable is synced, and its lock is reported but not deleted', async () => {
  const { repo, base, checkout } = await makeRepository({}, ['--ref-format=reftable']);
  const lock = join(checkout.root, '.git/reftable/tables.list.lock');
  leaveLock(lock);
  expect(await syncBranch(repo, 'handoff/x', base)).toEqual({
    is: 'lagging',
    why: expect.stringContaining(lock),
  });
  rmSync(lock);
  expect(await syncBranch(repo, 'handoff/x', base)).toEqual({ is: 'current' });
  expect(await branchCommit(checkout.root, 'handoff/x')).toBe(base);
});

test('an owner who allows only explicit bare repositories has their branches read', async () => {
  const { root, base, git } = makeCheckout();
  const folder = temporaryFolder();
  git('clone', '--bare', root, join(folder, 'bare.git'));
  writeFiles(folder, { settings: '[safe]\nbareRepository = explicit\n' });
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(folder, 'settings'));
  for (const gitDir of [join(root, '.git'), join(folder, 'bare.git')])
    expect(await branchCommit(gitDir, 'main')).toBe(base);
});
