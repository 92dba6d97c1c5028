import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diagnose } from '../../src/client/doctor/checks.ts';
import { listLoops } from '../../src/client/loops.ts';
import { loopDocs, loopLogs } from '../../src/client/monitoring/logs.ts';
import { loopPaths } from '../../src/home/paths.ts';
import { temporaryFolder } from '../harness/git.ts';
import { breaks, eventually, expect, mends, passes, steps, test, writes } from '../harness/index.ts';

const ONE = { A: writes('a.txt') };

test('bad input is refused before anything is made', async ({ project }) => {
  const { home } = project.ownService();
  const cycle = { A: { after: ['B'] }, B: { after: ['A'] } };
  await expect(project.start(ONE, { cwd: temporaryFolder() })).rejects.toThrow('is not in a git repository');
  await expect(project.start(ONE, { name: '../up' })).rejects.toThrow('"../up" cannot name a loop');
  await expect(project.start(cycle)).rejects.toThrow('cycle, A → B → A');
  await expect(project.discover(' ')).rejects.toThrow('Say what the loop is for');
  await expect(project.start(ONE, { settings: { parallel: 0 } })).rejects.toThrow('parallel must be above 0');
  await expect(project.start(ONE, { settings: { parallel: 1, agent: {} } })).rejects.toMatchObject({
    name: 'UserError',
  });
  expect(existsSync(home)).toBe(false);
  expect(project.git('branch', '--format=%(refname:short)')).toBe('main');
});

test('a start that fails midway leaves no loop', async ({ project }) => {
  const service = project.ownService();
  project.git('branch', 'handoff/taken');
  await expect(project.start(ONE, { name: 'Taken' })).rejects.toThrow(
    'The branch handoff/taken already exists',
  );

  project.env('HANDOFF_TEMPORAL', join(service.home, 'absent'));
  await expect(project.start(ONE)).rejects.toThrow('which is not a program');
  expect(readdirSync(join(service.home, 'loops'))).toEqual([]);

  const failed = (await diagnose(project.root)).filter(({ ok }) => !ok);
  expect(failed).toMatchObject([
    { name: 'temporal', fix: expect.stringContaining('Set it to the path') },
    { name: 'service' },
  ]);
});

test('started twice at once there is one loop, and what a killed start left is swept away', async ({
  project,
}) => {
  const debris = loopPaths('killed-0123abcd');
  mkdirSync(debris.repository, { recursive: true });

  const options = { name: undefined, takeDefaults: false };
  const outcomes = await Promise.allSettled([project.start(ONE, options), project.start(ONE, options)]);
  expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
    expect.stringContaining('already has a loop "tell-story"'),
  ]);
  expect(await listLoops(project.root)).toMatchObject([{ name: 'tell-story' }]);
  await eventually(() => expect(existsSync(debris.root)).toBe(false));
  await expect(project.loop('tel-story')).rejects.toThrow('Did you mean "tell-story"?');
});

test("a single task runs on inferred gates, and leaves the owner's checkout alone", async ({ project }) => {
  project.commit({ Makefile: 'test:\n\t@test ! -e broken || { echo it is broken; false; }\n' });
  project.write({ 'README.md': 'Staged\n' });
  project.git('add', 'README.md');
  project.write({ 'README.md': 'Edited\n', 'notes.txt': 'Untracked\n' });
  const checkoutState = () => [
    project.git('status', '--porcelain=v2', '--branch'),
    readFileSync(join(project.root, 'README.md'), 'utf8'),
  ];
  const before = checkoutState();

  project.script('T1', passes(steps(writes('a.txt'), breaks()), mends()));
  const loop = await project.run('Add a file', {
    item: { kind: 'chore' },
    takeDefaults: false,
    settings: { gates: undefined },
  });
  expect((await loop.untilDelivered()).checks.gates).toEqual({ test: 'make test' });
  expect(loop.files()).toEqual(['Makefile', 'README.md', 'a.txt']);
  expect(loop.file('README.md')).toBe('# Story');
  expect(checkoutState()).toEqual(before);

  const logs = [];
  for await (const log of loopLogs(loop, { item: 't1' })) logs.push(log);
  expect(logs.map(({ is }) => is).join(' ')).toMatch(/^pass( gate)+ pass( gate)+$/);
  expect(logs[1].text).toContain('it is broken');
  await expect(loopLogs(loop, { item: 'T2' }).next()).rejects.toThrow('Did you mean "T1"?');
  expect(Object.values(await loopDocs(loop))[0]).toContain('Add a file');
});
