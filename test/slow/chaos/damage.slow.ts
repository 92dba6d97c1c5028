// Files of the home are damaged, and the repository is moved. Each cure is followed as the owner is told it.
import { readdirSync, renameSync, rmSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryFolder } from '../../harness/git.ts';
import { asks, expect, passes, test, writes } from '../../harness/index.ts';

const cut = (file: string) => truncateSync(file, Math.floor(statSync(file).size / 2));
const DAMAGES = [cut, (file: string) => truncateSync(file), (file: string) => rmSync(file)];

async function parkedLoop(project) {
  const service = project.ownService();
  const loop = await project.start({ A: writes('a.txt'), B: passes(asks('Which?'), writes('b.txt')) });
  await loop.until(({ waiting, items }) => waiting && items[0].state === 'done');
  async function handoff(...words) {
    const { stdout, stderr, exitCode } = await project.cli(...words);
    expect(exitCode, stderr).toBe(0);
    return stdout;
  }
  async function finishes(options = {}) {
    await handoff('answer', 'story', 'Q1', 'That one', options);
    await loop.until(({ phase }) => phase === 'delivered');
  }
  const file = (path: string) => join(service.home, path.replace('LOOP', `loops/${loop.id}`));
  return { service, loop, handoff, finishes, file };
}

test.for(['LOOP/identity.json', 'LOOP/status.json', 'service/target.json', 'service/worker.lock'])(
  '%s is rebuilt',
  async (path, { project }) => {
    const { handoff, finishes, file } = await parkedLoop(project);
    for (const damage of DAMAGES) {
      damage(file(path));
      expect(await handoff('status')).toContain('story');
      for (const command of ['pause', 'stop', 'resume']) await handoff(command, 'story');
    }
    await finishes();
  },
);

test.for([
  ['LOOP/environment.json', 'resume'],
  ['LOOP/repository.git/origin.json', 'restore'],
  ['LOOP/repository.git/refs/heads/docs', 'restore'],
  ['LOOP/repository.git/info/attributes', 'restore'],
  ['service/key', 'restore'],
])('doctor names the cure for %s', async ([path, cure], { project }) => {
  const { handoff, finishes, file } = await parkedLoop(project);
  for (const damage of DAMAGES) {
    damage(file(path));
    expect((await project.cli('doctor')).stdout).toContain(`handoff ${cure} story`);
    await handoff(cure, 'story');
    expect((await project.cli('doctor')).stdout).toContain('none damaged');
  }
  await finishes();
});

test('a damaged database is set aside, and the loop is restored', async ({ project }) => {
  const { service, handoff, finishes, file } = await parkedLoop(project);
  await service.stop();
  for (const name of ['temporal.db', 'temporal.db-wal']) truncateSync(file(`service/${name}`), 2000);
  await handoff('restore', 'story');
  expect(readdirSync(file('service'))).toContain('temporal.db.damaged');
  await finishes();
});

test('a loop follows its repository when that is moved', async ({ project }) => {
  const { finishes } = await parkedLoop(project);
  const cwd = join(temporaryFolder(), 'moved');
  renameSync(project.root, cwd);
  await finishes({ cwd });
  expect((await project.cli('accept', 'story', '--yes', { cwd })).exitCode).toBe(0);
  expect(readdirSync(cwd)).toContain('b.txt');
});

test.for(['a#b', 'a%20b', 'a?b'])('the database stays inside a home named %s', async (name, { project }) => {
  const home = join(temporaryFolder(), name);
  const options = { env: { HANDOFF_HOME: home } };
  const { exitCode } = await project.cli('service', 'start', options);
  await project.cli('service', 'stop', options);
  expect([exitCode, readdirSync(dirname(home))]).toEqual([0, [name]]);
  expect(readdirSync(join(home, 'service'))).toContain('temporal.db');
});
