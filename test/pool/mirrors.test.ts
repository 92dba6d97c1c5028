// Two machines' mirrors of one loop, with no Temporal between them.

import { once } from 'node:events';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openMeter } from '../../src/agents/journal/ledger.ts';
import { changeTimetable } from '../../src/client/schedule/timetable.ts';
import { readTimetable } from '../../src/home/loop-files.ts';
import { loopPaths } from '../../src/home/paths.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { seed } from '../../src/pool/activity-sync.ts';
import { pull } from '../../src/pool/mirror.ts';
import { leavePool, unpublish } from '../../src/pool/publish.ts';
import { remoteAt, remoteGit } from '../../src/pool/remote.ts';
import { loopsOn, swapRefOnRemote, swapRefs } from '../../src/pool/transport.ts';
import { track, upload } from '../../src/pool/uploads.ts';
import { changeNotes, commitNotes } from '../../src/pool/worker-notes.ts';
import { commitHooks } from '../../src/repo/checkout/hooks.ts';
import { commitTree, treeOf } from '../../src/repo/commits.ts';
import { editTree, hasCommit } from '../../src/repo/git/objects.ts';
import { writeDocs } from '../../src/repo/records/doc-set.ts';
import { getText, putText } from '../../src/repo/records/texts.ts';
import { DOCS, NOTES, readRef, TIP } from '../../src/repo/refs.ts';
import {
  buildRepository,
  changeOrigin,
  createRepository,
  openRepository,
} from '../../src/repo/repository.ts';
import { storageOnRemote } from '../../src/storage/remote.ts';
import { packHooks } from '../../src/verify/gates/hook-files.ts';
import { applyWorkerPolicy, WorkerSettings } from '../../src/worker/settings.ts';
import { makeCheckout, runGit, temporaryFolder, writeFiles } from '../harness/git.ts';

const ID = 'story-0123abcd';

/** `on(machine)` makes that one's home the present one, and gives its mirror. */
async function twoMachines() {
  const { root, base } = makeCheckout({ 'README.md': 'Hi\n' });
  const remote = remoteAt(join(temporaryFolder(), 'app.git'), '/');
  runGit(root, 'init', '--quiet', '--bare', remote.url);
  const homes = { owner: temporaryFolder(), worker: temporaryFolder() };
  onTestFinished(() => void vi.unstubAllEnvs());
  const on = (machine) => vi.stubEnv('HANDOFF_HOME', homes[machine]) && openRepository(ID);

  vi.stubEnv('HANDOFF_HOME', homes.owner);
  const repo = await changeOrigin(await createRepository(ID, root, base), { remote });
  const notes = {
    author: repo.author,
    ignoreRules: '',
    hooks: { run: {}, files: {} },
    epoch: '',
    timetable: {},
  };
  await swapRefs(repo, [
    { ref: NOTES, to: await commitNotes(repo, notes, base) },
    { ref: TIP, to: base },
  ]);
  vi.stubEnv('HANDOFF_HOME', homes.worker);
  await pull(await buildRepository(ID, { ...repo, ownerGitDir: '' }));
  const child = async (mirror, message) =>
    commitTree(mirror, { tree: await treeOf(mirror, base), parents: [base], message });
  return { on, root, base, child, remote: (...args) => runGit(remote.url, ...args) };
}

test.each([
  ['git@github.com:Acme/app.git', 'github.com/acme/app'],
  ['https://robot:dummy@github.com/acme/app/', 'github.com/acme/app'],
  ['ssh://git@github.com:22/acme/app.git', 'github.com/acme/app'],
  ['https://robot:dum/my@pass@github.com/acme/app', 'github.com/acme/app'],
  ['http://example.com:8080/@acme/app', 'example.com/@acme/app'],
  ['ssh://git@[::1]:22/app.git', '[::1]/app'],
  ['file:///srv/App.git', '/srv/App'],
  ['../App/.git', '/srv/App'],
])('every machine takes %s for %s', (url, key) => {
  expect(remoteAt(url, '/srv/checkout').key).toBe(key);
});

test('a worker that has been overtaken moves neither the tip nor the doc set', async () => {
  const { on, base, child, remote } = await twoMachines();
  const docs = (text) => ({ files: { 'index.md': text }, texts: [], message: 'Record' });
  const stale = await on('worker');
  const seen = await readRef(stale, DOCS);

  const fresh = await on('owner');
  const landed = await child(fresh, 'Landed');
  await storageOnRemote(fresh).moveTip(base, landed);
  await writeDocs(fresh, docs('new'), null, swapRefOnRemote);

  await on('worker');
  await expect(storageOnRemote(stale).moveTip(base, await child(stale, 'Late'))).rejects.toThrow(
    `The tip is at ${landed}`,
  );
  await expect(writeDocs(stale, docs('old'), seen, swapRefOnRemote)).rejects.toThrow('stale info');
  await storageOnRemote(stale).moveTip(base, landed);
  expect(remote('rev-parse', `refs/handoff/${ID}/tip`)).toBe(landed);
  expect(remote('show', 'handoff-docs/story:index.md')).toBe('new');
});

test('an upload carries what is named, whole lines of a journal, and what was spent', async () => {
  const { on, child } = await twoMachines();
  const journal = () => join(loopPaths(ID).passes, '000001-work-A', '1.jsonl');
  const meter = () => openMeter(ID, { budget: { usd: 1, tokens: 100 }, spent: NO_USAGE });
  const worker = await on('worker');
  const [checkpoint, text] = [await child(worker, 'Checkpoint'), await putText(worker, 'A note')];
  mkdirSync(join(journal(), '..'), { recursive: true });
  using _tracked = track(worker, join(journal(), '..'));
  const lines = `{"run":"1"}\n{"commit":"${checkpoint}"}\n`;
  appendFileSync(journal(), lines.slice(0, 40));
  await (await meter()).charge({ ...NO_USAGE, inputTokens: 60 });
  await upload(worker, { text });
  appendFileSync(journal(), lines.slice(40));
  expect([await upload(worker), await upload(worker)]).toEqual([true, false]);

  const other = await on('owner');
  const spending = await meter();
  await spending.charge({ ...NO_USAGE, inputTokens: 60 });
  expect(spending.exhausted()).toBeNull();
  await pull(other);
  expect(spending.exhausted().detail).toBe('120 tokens are spent, of a budget of 100.');
  expect(readFileSync(journal(), 'utf8')).toBe(lines);
  expect(await getText(other, text)).toBe('A note');
  expect(await treeOf(other, checkpoint)).toMatch(/^\w{40}$/);
});

test("what is on the remote writes nothing of a worker's but journals, logs and hooks", async () => {
  const { on, root, base } = await twoMachines();
  const owner = await on('owner');
  const content = Buffer.from('planted');
  const paths = [
    'files/repository.git/config/0',
    'files/environment.json/0',
    'files/passes/1-work/1.jsonl/0',
  ];
  const tree = await editTree(
    owner,
    null,
    paths.map((path) => ({ path, content })),
  );
  const planted = await commitTree(owner, { tree, parents: [base], message: 'Upload' });
  await swapRefs(owner, [{ ref: 'refs/heads/parcels/other', to: planted }]);
  writeFiles(root, { 'scripts/check': { executable: '#!/bin/sh\n' } });
  symlinkSync('../../scripts/check', join(root, '.git/hooks/pre-commit'));
  const hooks = await packHooks(root);
  await changeNotes(owner, () => ({ hooks }));

  await pull(await on('worker'));
  const worker = await on('worker');
  expect(readFileSync(join(loopPaths(ID).passes, '1-work/1.jsonl'), 'utf8')).toBe('planted');
  expect(readFileSync(join(worker.gitDir, 'config'), 'utf8')).not.toContain('planted');
  expect(existsSync(loopPaths(ID).environment)).toBe(false);
  expect(await commitHooks(worker.hooks)).toMatchObject([{ name: 'pre-commit' }]);
  expect((await packHooks(worker.hooks)).run).toEqual({ 'pre-commit': 'scripts/check' });

  await changeNotes(await on('owner'), () => ({ hooks: { run: {}, files: { '.git/config': '' } } }));
  await expect(pull(await on('worker'))).rejects.toThrow('.git/config');
});

test('a late worker puts nothing back of a loop that was removed, and is not blocked by new notes', async () => {
  const { on, child, remote } = await twoMachines();
  await changeNotes(await on('owner'), () => ({ epoch: 'later' }));
  const worker = await on('worker');
  expect(await upload(worker, await child(worker, 'In time'))).toBe(true);

  await unpublish(await on('owner'));
  await on('worker');
  await expect(upload(worker, await child(worker, 'Late'))).rejects.toThrow('It has been removed there');
  expect(remote('for-each-ref')).toBe('');
});

test('a loop that has left the pool cannot be reopened there, and keeps its branches', async () => {
  const { on, remote } = await twoMachines();
  await writeDocs(
    await on('owner'),
    { files: { 'index.md': 'Stopped' }, texts: [], message: 'Record' },
    null,
    swapRefOnRemote,
  );
  await leavePool(await on('owner'));
  await expect(pull(await on('worker'))).rejects.toThrow('moved off the pool');
  expect(remote('show', 'handoff-docs/story:index.md')).toBe('Stopped');
});

/** Gives its host and port. */
async function serve(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

test("a URL's login and the clone's own settings reach the remote, and neither an error nor a store", async () => {
  const heard = [];
  const host = await serve(({ headers }, response) => {
    heard.push(`${atob(headers.authorization?.slice('Basic '.length) ?? '')} ${headers.team}`);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
  });
  const { root } = makeCheckout({ 'README.md': 'Hi\n' });
  const home = temporaryFolder();
  writeFiles(home, {
    config: `[includeIf "gitdir:${root}/"]\npath = team\n[credential]\nhelper = "!tee -a ${home}/store >/dev/null; :"\n`,
    team: '[http]\nextraHeader = Team: blue\n',
  });
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(home, 'config'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const refusal = (login) =>
    loopsOn(
      { remote: remoteAt(`http://${login}@${host}/app`, '/'), ownerGitDir: join(root, '.git') },
      '*',
    ).catch((error) => error.stack);

  expect(await refusal('robot:dummy%40pass/word')).toMatch(/^(?!.*dummy).*Authentication failed/s);
  expect(heard).toContain('robot:dummy@pass/word blue');
  expect(existsSync(join(home, 'store'))).toBe(false);
  expect(await refusal('dummy-token')).toMatch(/^(?!.*dummy).*could not read Password/s);
});

test('a remote that hangs is given up, and an owner who has nothing to send does not need it', async () => {
  const { on } = await twoMachines();
  const remote = remoteAt(`http://${await serve(() => {})}/app`, '/');
  const owner = { ...(await on('owner')), remote };
  await (await openMeter(ID, { budget: {}, spent: NO_USAGE })).charge({ ...NO_USAGE, inputTokens: 1 });
  expect(await upload(owner, { is: 'pause' })).toBe(false);
  await expect(remoteGit({ remote }, ['ls-remote', 'shared'], 200)).rejects.toThrow(
    'did not answer in 0.2 s',
  );
});

test.each([['../App'], ['../lib', '../lib/link/deeper']])(
  'a worker lays out no context at %s',
  (...paths) => {
    const worker = WorkerSettings.parse({ repositories: ['app.git'] });
    const loop = { ...Settings.parse({}), pins: paths.map((path) => ({ path })) };
    expect(() => applyWorkerPolicy(worker, 'example.com/acme/app', loop)).toThrow('would share its place');
  },
);

test('a schedule that one machine sets survives a change by another that had not seen it', async () => {
  const { on } = await twoMachines();
  const every = { everyMs: 1000, from: 0, text: '1s' };
  await on('owner');
  await changeTimetable(ID, (set) => ({ ...set, every }));
  await on('worker');
  await changeTimetable(ID, (set) => ({ ...set, resume: { at: 1 } }));
  await pull(await on('owner'));
  expect(await readTimetable(ID)).toEqual({ every, resume: { at: 1 } });
});

test("a worker's mirrors share one copy of the default branch, and hold no other", async () => {
  const { root, commit, git } = makeCheckout({ 'README.md': 'Hi\n' });
  const head = commit({ 'a.txt': 'a\n' });
  git('branch', 'private', git('commit-tree', '-m', 'Private', 'HEAD^{tree}'));
  vi.stubEnv('HANDOFF_HOME', temporaryFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const origin = {
    remote: remoteAt(root, '/'),
    checkout: '',
    ownerGitDir: '',
    author: { name: '', email: '' },
    hash: 'sha1',
  };
  const mirrors = [
    await buildRepository('a-0123abcd', origin, seed),
    await buildRepository('b-0123abcd', origin, seed),
  ];
  for (const mirror of mirrors) {
    const packs = join(mirror.gitDir, 'objects/pack');
    expect(readdirSync(packs).map((name) => statSync(join(packs, name)).nlink)).toEqual([3, 3]);
    expect([await hasCommit(mirror, head), await hasCommit(mirror, git('rev-parse', 'private'))]).toEqual([
      true,
      false,
    ]);
  }
});
