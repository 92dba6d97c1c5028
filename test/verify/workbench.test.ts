import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCommit, treeOf } from '../../src/repo/commits.ts';
import { readFileAt } from '../../src/repo/files.ts';
import { buildCandidate } from '../../src/repo/landing.ts';
import { GateRunner } from '../../src/verify/gates/runner.ts';
import { regenerateLockfiles } from '../../src/verify/lockfiles.ts';
import { buildsProject } from '../../src/verify/project/build-files.ts';
import { findGrantedFiles, grantedKeys } from '../../src/verify/workbench/granted-files.ts';
import { missingPrograms } from '../../src/verify/workbench/missing-programs.ts';
import { openWorkbench } from '../../src/verify/workbench/workbench.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';
import { chore, makeProject } from './project.ts';

async function ranSetup(project, commit, { purpose = 'gate', then = 'true' } = {}) {
  await using bench = await openWorkbench(project.context, { purpose, commit, setup: project.checks.setup });
  await bench.shell.run(then, { timeoutMs: 30_000 });
  return bench.setup !== null;
}

test('set-up runs again only when its inputs change, or it failed', async () => {
  const project = await makeProject({ 'install.sh': 'true' }, { setup: 'sh ./install.sh' });
  const after = async (files) => ranSetup(project, await project.commit(files));

  expect(await after({})).toBe(true);
  expect(await after({ 'code.js': '1' })).toBe(false);
  expect(await after({ 'web/package.json': '{}' })).toBe(true);
  expect(await after({ 'install.sh': 'false' })).toBe(true);
  expect(await after({})).toBe(true);
});

test("set-up runs again after an agent has changed its inputs, even if the agent's work is dropped", async () => {
  const project = await makeProject({ 'package.json': '{}' }, { setup: 'true' });
  const pass = (then) => ranSetup(project, project.base, { purpose: 'agent', then });

  expect([await pass('touch code.js'), await pass('echo 1 > package.json'), await pass('true')]).toEqual([
    true,
    false,
    true,
  ]);
});

test('what set-up installs is kept, and nothing that it does is committed or gated', async () => {
  const setup = 'echo tool > installed; echo changed > name';
  const project = await makeProject(
    { name: 'base\n' },
    { setup, gates: { test: 'grep tool installed && grep base name' } },
  );

  expect((await project.propose({ a: '' }, chore)).is).toBe('green');
  expect((await project.propose({ b: '' }, chore)).is).toBe('green');
  await using bench = await openWorkbench(project.context, { purpose: 'agent', commit: project.base, setup });
  expect((await bench.snapshot()).tree).toBe(await treeOf(project.repo, project.base));
});

test('a set-up that builds the project runs for every tree that is gated', async () => {
  const setup = 'make() { cp code built; }; make';
  const project = await makeProject({ code: 'good' }, { setup, gates: { test: 'grep good built' } });
  await project.baseline();

  expect((await project.propose({ code: 'bad' }, chore)).is).toBe('red');
  expect(['pip install ".[dev]"', 'npm ci && npm run build'].map(buildsProject)).toEqual([true, true]);
  expect(['pip install -e .', 'make deps', 'cmake -B build'].filter(buildsProject)).toEqual([]);
});

test('a change that breaks set-up is red', async () => {
  const project = await makeProject(
    { 'install.sh': '' },
    { setup: 'sh install.sh', gates: { test: 'true' } },
  );

  expect((await project.propose({ 'install.sh': 'echo no such package; exit 3' }, chore)).detail).toBe(
    'Set-up failed with exit code 3.\n\nno such package',
  );
});

test('granted files are copied in, never snapshotted, and never written through a link', async () => {
  const project = await makeProject({ 'tracked.ini': 'committed' });
  const elsewhere = temporaryFolder();
  const linked = await project.commit({ conf: { link: elsewhere } });
  writeFiles(project.checkout.root, {
    conf: null,
    'conf/local.ini': 'mine',
    'tracked.ini': 'edited',
    other: '',
  });
  const context = { ...project.context, grants: { files: ['conf', 'tracked.ini', 'absent'] } };

  await using bench = await openWorkbench(context, { purpose: 'agent', commit: project.base, setup: null });
  const read = (path) => readFileSync(join(bench.workspace.path, path), 'utf8');
  expect([read('conf/local.ini'), read('tracked.ini')]).toEqual(['mine', 'committed']);
  expect(existsSync(join(bench.workspace.path, 'other'))).toBe(false);
  expect((await bench.snapshot()).tree).toBe(await treeOf(project.repo, project.base));
  await bench.moveTo({ commit: linked, setup: null });
  expect(existsSync(join(elsewhere, 'local.ini'))).toBe(false);
});

test('a link inside the workspace does not get a granted file committed under another name', async () => {
  const project = await makeProject({ 'public/index.html': '' });
  const commit = await project.commit({ conf: { link: 'public' } });
  writeFiles(project.checkout.root, { conf: null, 'conf/local.ini': 'mine' });
  const context = { ...project.context, grants: { files: ['conf/local.ini'] } };

  await using bench = await openWorkbench(context, { purpose: 'agent', commit, setup: null });
  expect((await bench.snapshot()).tree).toBe(await treeOf(project.repo, commit));
});

test("a granted folder follows the owner's own links, and none that came with a commit", async () => {
  const elsewhere = temporaryFolder();
  writeFiles(elsewhere, { private: '' });
  const { checkout } = await makeProject({ 'conf/committed': { link: elsewhere } });
  writeFiles(checkout.root, { 'conf/own': { link: elsewhere } });

  const found = await findGrantedFiles(checkout.root, ['conf', 'conf/committed/private']);
  expect(found.map(({ path }) => path)).toEqual(['conf/own/private']);
});

test('the keys of a granted .env are not printed, and a copy of it is not committed', async () => {
  const placeholder = 'SECRET_KEY=change-me-before-2030\n';
  const project = await makeProject({ '.env.example': placeholder });
  const { root } = project.checkout;
  writeFiles(root, { '.env': `${placeholder}export PAY_TOKEN="a1b2c3d4e5f6g7h8i9"\r\nPORT=3000\n` });
  const environment = { ...project.context.environment, ...(await grantedKeys(root, ['.env'])) };
  const context = { ...project.context, environment, grants: { files: ['.env'] } };

  await using bench = await openWorkbench(context, { purpose: 'agent', commit: project.base, setup: null });
  const { output } = await bench.shell.run('cp .env .env.example; cat .env', { timeoutMs: 30_000 });
  expect(output).toBe(`${placeholder}export PAY_TOKEN="[redacted]"\r\nPORT=3000\n`);
  expect((await bench.snapshot()).heldBack).toEqual(['.env.example']);
});

test('a file whose grant is taken back leaves a warm workspace', async () => {
  const project = await makeProject({ '.gitignore': '.env' });
  writeFiles(project.checkout.root, { '.env': 'mine' });
  async function isThereWith(grants) {
    const place = { purpose: 'agent', commit: project.base, setup: null };
    await using bench = await openWorkbench({ ...project.context, grants }, place);
    return existsSync(join(bench.workspace.path, '.env'));
  }

  expect([await isThereWith({ files: ['.env'] }), await isThereWith({})]).toEqual([true, false]);
});

test('a gate gets no cached Go test result, and cgo is rebuilt for a header outside its package', async () => {
  const project = await makeProject(
    { 'go.mod': '', 'a.go': '', 'c/a.h': '' },
    { settings: { sandbox: 'auto' } },
  );
  await using runner = new GateRunner(project.context, 'gate');
  const gate = { name: 'flags', command: 'echo $GOFLAGS $CGO_CPPFLAGS' };
  const flagsAt = async (commit) => (await runner.result({ commit, setup: null, gates: [] }, gate)).output;

  const flags = await flagsAt(project.base);
  expect(flags).toContain('-modcacherw -count=1');
  expect(await flagsAt(await project.commit({ 'a.go': 'edited' }))).toBe(flags);
  expect(await flagsAt(await project.commit({ 'c/a.h': 'edited' }))).not.toBe(flags);
});

test('only programs that are surely needed are reported missing', async () => {
  const project = await makeProject({});
  await using bench = await openWorkbench(project.context, {
    purpose: 'gate',
    commit: project.base,
    setup: null,
  });
  const commands = [
    'cd web && CI=1 absent-one test 2>&1 | absent-two',
    'echo "a; quoted" $(inner) && ./built/later',
    'if true; then for x in a b; do sh $x; done; fi',
    '. venv/bin/activate && from-venv',
  ];

  expect(await missingPrograms(bench.shell, commands)).toEqual(['absent-one', 'absent-two']);
});

test('a lockfile that conflicts is made again from the merged manifests', async () => {
  const manifest = (name) => JSON.stringify({ name, version: '1.0.0' });
  const project = await makeProject({
    'package.json': '{ "workspaces": ["p/*"] }',
    'package-lock.json': '{}',
  });
  const { repo, base } = project;
  const parent = await project.commit({
    'p/a/package.json': manifest('a'),
    'package-lock.json': '{ "name": "a" }',
  });
  const regenerated = async (files) => {
    const commit = await project.commit(
      { 'package-lock.json': '{ "name": "b" }', ...files },
      { parent: base, message: 'Add b' },
    );
    const conflict = await buildCandidate(repo, { parent, commit, merge: false });
    return regenerateLockfiles(project.context, { parent, commit, conflict, setup: null });
  };

  const candidate = await regenerated({ 'p/b/package.json': manifest('b') });
  expect(await readCommit(repo, candidate)).toMatchObject({ parents: [parent], message: 'Add b\n' });
  const { packages } = JSON.parse(await readFileAt(repo, candidate, 'package-lock.json'));
  expect(Object.keys(packages)).toEqual(expect.arrayContaining(['p/a', 'p/b']));
  expect(await regenerated({ 'p/a/package.json': manifest('other') })).toBeNull();
  expect(await regenerated({})).toBeNull();
});
