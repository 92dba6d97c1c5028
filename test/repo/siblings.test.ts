import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { readSettings } from '../../src/client/input/settings.ts';
import { getText } from '../../src/repo/records/texts.ts';
import { findSibling, storeSettings } from '../../src/repo/workspace/siblings.ts';
import { GateRunner } from '../../src/verify/gates/runner.ts';
import { openWorkbench } from '../../src/verify/workbench/workbench.ts';
import { call, inTurn, openPass } from '../agents/pass.ts';
import { makeCheckout, runGit, temporaryFolder, writeFiles } from '../harness/git.ts';
import { expect, test } from '../harness/index.ts';
import { makeProject } from '../verify/project.ts';

/** A repository beside `root`. Gives its path from there, and a way to commit to it. */
function sibling(root, files) {
  const folder = join(root, '..', `lib-${Math.random().toString(36).slice(2)}`);
  renameSync(makeCheckout(files).root, folder);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const commit = (changes) => {
    writeFiles(folder, changes);
    runGit(folder, '-c', 'user.name=O', '-c', 'user.email=o@example.com', 'commit', '-qam', 'Change');
  };
  return { folder, lib: relative(root, folder), commit };
}

async function withLibrary(sandbox) {
  const project = await makeProject({ 'a.txt': 'a' }, { settings: { sandbox } });
  const library = sibling(project.repo.checkout, { version: '1' });
  async function pin() {
    const settings = { ...project.context.settings, context: [library.lib] };
    return {
      ...project.context,
      settings: await getText(project.repo, await storeSettings(project.repo, settings)),
    };
  }
  async function gate(context, command) {
    await using runner = new GateRunner(context, 'gate');
    return await runner.result({ commit: project.base, setup: null, gates: [] }, { name: 'test', command });
  }
  return { ...library, project, pin, gate };
}

test('in the sandbox, a sibling is there as it was committed, and a refused write is noticed', async () => {
  const { project, lib, folder, pin } = await withLibrary('auto');
  writeFiles(folder, { version: 'uncommitted' });
  await using bench = await openWorkbench(await pin(), {
    purpose: 'agent',
    commit: project.base,
    setup: null,
  });
  const run = (command) => bench.shell.run(command, { timeoutMs: 60_000 });
  expect((await run(`cat ${lib}/version`)).output).toBe('1');
  expect(bench.shell.writeAttempts.size).toBe(0);
  expect((await run(`cd ${lib}; chmod u+w version; echo 2 > version`)).exitCode).not.toBe(0);
  expect(bench.shell.writeAttempts.size).toBe(1);
});

test('with no sandbox, an edited snapshot affects no gate, and a new pin is gated again', async () => {
  const { lib, pin, gate, commit } = await withLibrary('none');
  const context = await pin();
  const wantsTwo = `grep -q 2 ${lib}/version`;
  const edits = `chmod u+w ${lib}/version; printf 2 > ${lib}/version; ${wantsTwo} && printf 1 > ${lib}/version`;
  expect(await gate(context, edits)).toMatchObject({
    green: false,
    output: expect.stringContaining(`${lib}/version`),
  });
  expect(await gate(context, `chmod u+w ${lib}; touch ${lib}/new`)).toMatchObject({ green: false });
  const wantsOne = `grep -q 1 ${lib}/version && test ! -e ${lib}/new`;
  commit({ version: '2' });
  expect(await gate(context, wantsOne)).toMatchObject({ green: true });
  expect(await gate(await pin(), wantsOne)).toMatchObject({ green: false });
});

test("the built-in agent's tools read a sibling", async () => {
  const pass = await openPass({ script: inTurn(call('cat', { path: '../lib/version' })) });
  writeFiles(pass.root, { 'lib/version': 'one' });
  await pass.run({ shell: { ...pass.shell, context: [join(pass.root, 'lib')] } });
  expect(pass.results()).toEqual(['1|one']);
});

test('an edit in a sibling parks a question, and the owner makes it and resumes', async ({ project }) => {
  const { lib, folder, commit } = sibling(project.root, { version: '1' });
  const does = `grep -q 2 ${lib}/version || { chmod u+w ${lib}/version; printf 2 > ${lib}/version; }; cp ${lib}/version built`;
  const loop = await project.start(
    { A: does },
    { settings: { context: [`${lib}/`], gates: { build: `cat ${lib}/version` } } },
  );
  await loop.untilWaiting();
  expect(await loop.questions()).toMatchObject([
    { item: 'A', text: expect.stringContaining(`change ${lib}/version`) },
  ]);
  expect(readFileSync(join(folder, 'version'), 'utf8')).toBe('1');
  expect(project.briefs('A')[0]).toContain(`- ${lib}\nThese sibling repositories are read-only`);

  commit({ version: '2, by the owner' });
  await loop.resume();
  await loop.answer('Q1', 'It is there now.');
  await loop.untilDelivered();
  expect(loop.file('built')).toBe('2, by the owner');
});

test('what cannot be pinned is refused', async () => {
  const root = join(temporaryFolder(), 'app');
  const read = (context) => {
    writeFiles(root, { 'handoff.yaml': `context: ${context}`, '../plain/file': '' });
    return readSettings(root);
  };
  for (const path of ['/srv/lib', '../../lib', '../a/../..', 'lib'])
    await expect(read(path)).rejects.toThrow('expected a path beside this repository');
  await expect(read('[../a, ../a/b]')).rejects.toThrow('names ../a/b, and ../a as well');
  await expect(findSibling(root, '../absent')).rejects.toThrow('Clone it there');
  await expect(findSibling(root, '../plain')).rejects.toThrow('not the top folder of a git repository');
  await expect(findSibling(root, '../app')).rejects.toThrow('in this repository');
});
