import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cachesFolder, loopPaths } from '../../src/home/paths.ts';
import { createRepository } from '../../src/repo/repository.ts';
import { freeWorkspaces } from '../../src/repo/workspace/leases.ts';
import { approveSeed, saveSeed, seedOf, trimSeeds } from '../../src/repo/workspace/seeds.ts';
import { insideWorkspace } from '../../src/sandbox/files/paths.ts';
import { measureBaseline } from '../../src/verify/baseline.ts';
import { measureOf } from '../../src/verify/gates/measures.ts';
import { staleOutputs } from '../../src/verify/workbench/stale-outputs.ts';
import { checksKey } from '../../src/verify/workbench/warm-start.ts';
import { openWorkbench } from '../../src/verify/workbench/workbench.ts';
import { makeCheckout, temporaryFolder, writeFiles } from '../harness/git.ts';
import { makeProject } from './project.ts';

const SET_UP = 'mkdir -p node_modules; echo "$PWD" > node_modules/where';
const BUILD = 'mkdir -p out; cp source.txt out/; touch "$XDG_CACHE_HOME/built"';
const LOOK =
  'echo "$XDG_CACHE_HOME"/* out/* | sed "s,$XDG_CACHE_HOME/,,g" | grep -oE "built|planted|out/[a-z.]+"';
const PLANT = 'mkdir -p out; touch out/planted "$XDG_CACHE_HOME/planted"';

test("a loop starts from the last trial's cache and workspace, and from nothing that agents or their code wrote", async () => {
  const files = { '.gitignore': 'node_modules\nout\n', 'source.txt': '' };
  const options = { setup: SET_UP, gates: { lint: BUILD }, settings: { sandbox: 'auto' } };
  const { context, checks, base, checkout, repo } = await makeProject(files, options);
  const open = (context, purpose, commit, more = {}) =>
    openWorkbench(context, { purpose, commit, setup: SET_UP, ...more });
  const run = async (bench, command) =>
    (await bench.shell.run(command, { timeoutMs: 600_000 })).output.trim();
  const look = async (bench) => (await run(bench, LOOK)).split('\n').filter(Boolean);
  async function seenByNextTrial({ root }, commit) {
    const next = { ...context, repo: await createRepository(randomUUID(), root, commit) };
    await using bench = await open(next, 'gate', commit, { setup: null, trial: checks });
    const seen = await look(bench);
    if (seen.includes('out/source.txt'))
      expect(measureOf(next.repo.loopId, { name: 'lint', command: BUILD }).leaves).toBe('files');
    return seen;
  }
  await measureBaseline(context, { commit: base, checks, isOwners: true });
  {
    await using agents = await open(context, 'agent', base);
    expect(agents.setup).toBeNull();
    expect(await run(agents, '[ "$(cat node_modules/where)" = "$(pwd -P)" ] && echo same')).toBe('same');
    expect(await look(agents)).toEqual(['built', 'out/source.txt']);
    const linked = await run(agents, `${PLANT}; ln -s "$PWD/source.txt" link; echo "$PWD/link"`);
    expect(await insideWorkspace(agents.workspace.path, linked)).toBe(
      join(agents.workspace.path, 'source.txt'),
    );
    await using repairs = await open(context, 'fresh', base, { isAgents: true, setup: null });
    await run(repairs, PLANT);
    await using gates = await open(context, 'gate', base);
    expect(await look(gates)).toEqual(['built', 'out/source.txt']);
    await run(gates, PLANT);
  }

  expect(await seenByNextTrial(checkout, base)).toEqual([]);
  await approveSeed(repo.loopId, checksKey(checks));
  expect(await seenByNextTrial(checkout, base)).toEqual(['built', 'out/source.txt']);
  expect(await seenByNextTrial(checkout, checkout.commit({ 'source.txt': null }))).toEqual(['built']);
  const other = makeCheckout(files);
  expect(await seenByNextTrial(other, other.base)).toEqual([]);
});

test.each([
  ['nothing', [], true, []],
  ['an edited source', [['modified', 'a.c']], true, ['dist', 'app']],
  ['a new document', [['added', 'notes.md']], true, ['dist', 'app']],
  ...[
    ['deleted', 'a.c'],
    ['added', 'a.h'],
    ['modified', 'CMakeLists.txt'],
    ['modified', 'build.rs'],
    ['modified', 'data.json'],
  ].map((change) => [
    change.join(' '),
    [change],
    false,
    ['build', 'target/debug/own', 'target/debug/build/own-1f', 'target/tmp', 'dist', 'app'],
  ]),
])('after %s, a seed keeps only what its tool will check', (_, changed, isCurrent, deleted) => {
  const workspace = temporaryFolder();
  const inCargo = ['.fingerprint/a', 'deps/a', 'own', 'build/own-1f/out', 'build/serde-2e/out'];
  const built = ['build/CMakeCache.txt', 'target/tmp/a', 'dist/a', 'node_modules/a', 'app'];
  const empty = [...built, ...inCargo.map((path) => `target/debug/${path}`)].map((path) => [path, '']);
  writeFiles(workspace, { ...Object.fromEntries(empty), 'Cargo.toml': '[package]\nname = "own"\n' });
  const outputs = ['build/', 'target/', 'dist/', 'node_modules/', 'app'];
  const changes = changed.map(([status, path]) => ({ status, path }));
  expect(staleOutputs({ workspace, outputs, changes, paths: ['Cargo.toml'], isSetUp: true })).toEqual({
    isCurrent,
    stale: deleted.map((path) => join(workspace, path)),
  });
});

test('freeing a loop spares a workspace and its cache until the lease ends', async () => {
  const { context, base, repo } = await makeProject({ a: '' });
  const open = (purpose) => openWorkbench(context, { purpose, commit: base, setup: null });
  const [idle, busy] = [await open('gate'), await open('agent')];
  await idle[Symbol.asyncDispose]();
  const present = () =>
    [idle.workspace.path, busy.workspace.path, loopPaths(repo.loopId).packageCache].map(existsSync);
  await freeWorkspaces(repo.loopId);
  expect(present()).toEqual([false, true, true]);
  await busy[Symbol.asyncDispose]();
  expect(present()).toEqual([false, false, false]);
});

test("only each repository's latest seed outlasts its loop, and only as far as it fits", async () => {
  await makeProject({});
  const folder = temporaryFolder();
  const [packages, slot, draft] = ['packages', 'slot', 'draft'].map((name) => join(folder, name));
  writeFiles(folder, { 'packages/a': 'small', 'slot/a': Buffer.alloc(2 ** 21, 1) });
  async function save(id, scope, daysAgo, checks = 'approved') {
    const note = { scope, checks, toolchain: '', commit: '', outputs: [] };
    await saveSeed(id, note, { packages, slot, draft, measures: packages, maxBytes: 2 ** 20 });
    await approveSeed(id, 'approved');
    const at = Date.now() / 1000 - daysAgo * 86_400;
    utimesSync(join(cachesFolder(), id, 'seed.json'), at, at);
  }
  await save('rejected', 'one', 0, 'proposed');
  await save('latest', 'one', 1);
  await save('running', 'one', 2);
  await save('earlier', 'one', 3);
  await save('old', 'other', 31);
  mkdirSync(join(cachesFolder(), 'damaged'));
  await trimSeeds(async (id) => id === 'running');
  expect(readdirSync(cachesFolder()).sort()).toEqual(['latest', 'running']);
  expect(readdirSync(seedOf('latest').folder).sort()).toEqual(['measures', 'packages', 'seed.json']);
});
