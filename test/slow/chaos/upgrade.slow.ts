import { readFileSync, writeFileSync } from 'node:fs';
import { startService } from '../../../src/service/control.ts';
import { olderInstallation } from '../../chaos/installation.ts';
import { eventually, expect, passes, steps, test, waitsFor, writes } from '../../harness/index.ts';

const A = passes(steps(writes('old.txt'), waitsFor('never')), writes('new.txt'));

test('an upgrade replaces the service, and the pass goes on from its work', async ({ project }) => {
  const service = project.ownService();
  await olderInstallation().start(project.root, project.plan({ A }));
  await project.untilAwaited('never');
  const old = (await service.status()).pids;

  expect((await startService()).pids.worker).not.toBe(old.worker);
  const loop = await project.loop();
  expect((await loop.untilDelivered()).items).toMatchObject([{ attempts: 0, passes: 1 }]);
  expect(loop.files()).toEqual(['README.md', 'new.txt', 'old.txt']);
});

test('a history that the new build cannot replay is taken over, with the work of its pass', async ({
  project,
}) => {
  project.ownService();
  const older = olderInstallation();
  const code = readFileSync(older.workflowBundle, 'utf8');
  expect(code).toContain('activityId: ');
  writeFileSync(older.workflowBundle, code.replace('activityId: ', 'activityId: "older-" + '));
  await older.start(project.root, project.plan({ A }));
  await project.untilAwaited('never');

  await startService();
  const loop = await project.loop();
  const { items, restarted } = await loop.until(({ phase, needsRestore }) => {
    expect(needsRestore).toBe(false);
    return phase === 'delivered';
  });
  expect(items).toMatchObject([{ attempts: 0 }]);
  expect(restarted?.cause).toBe('upgrade');
  expect(loop.files()).toEqual(['README.md', 'new.txt', 'old.txt']);
});

test("a paused pass's work outlives the database", async ({ project }) => {
  const service = project.ownService();
  const loop = await project.start({ A });
  await project.untilAwaited('never');
  await loop.pause();
  await eventually(async () => expect((await loop.status()).passLog.at(-1)?.outcome).toBe('interrupted'));
  await service.deleteDatabase();

  await project.restore();
  await loop.resume();
  await loop.untilDelivered();
  expect(loop.files()).toEqual(['README.md', 'new.txt', 'old.txt']);
});
