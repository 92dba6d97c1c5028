import { setTimeout as sleep } from 'node:timers/promises';
import { listSchedules, scheduleLoop } from '../../../src/client/schedule/schedules.ts';
import { startService } from '../../../src/service/control.ts';
import { clockIn } from '../../chaos/clock.ts';
import { eventually, expect, test, waitsFor, writes } from '../../harness/index.ts';

const zone = 'UTC';

test('schedules that were due while the service was down fire when it is back', async ({ project }) => {
  const service = project.ownService();
  const items = { A: `${waitsFor('go')}\n${writes('a.txt')}` };
  const [opens, closes, resumes] = [
    await project.start(items, { name: 'opens' }),
    await project.start({ B: waitsFor('never') }, { name: 'closes' }),
    await project.start(items, { name: 'resumes' }),
  ];
  await resumes.pause();
  await scheduleLoop(opens, { hours: `${clockIn(zone, 15)}-${clockIn(zone, 3600)}`, zone });
  await scheduleLoop(closes, { hours: `${clockIn(zone, -3600)}-${clockIn(zone, 15)}`, zone });
  await scheduleLoop(resumes, { resume: '15s' });
  await service.kill();
  expect((await opens.status()).waiting?.reason).toBe('schedule');
  expect((await closes.status()).waiting).toBeNull();

  project.cue('go');
  await sleep(17_000);
  await startService();
  await closes.until(({ waiting }) => waiting?.reason === 'schedule');
  await opens.untilDelivered();
  await resumes.untilDelivered();
});

test('schedules outlive the database, and keep the service running only while a loop waits for them', async ({
  project,
}) => {
  const service = project.ownService();
  project.env('HANDOFF_IDLE_SECONDS', '2');
  const loop = await project.start({ A: `${waitsFor('go')}\n${writes('a.txt')}` });
  await project.untilAwaited('go');
  await scheduleLoop(loop, { hours: `${clockIn(zone, 20)}-${clockIn(zone, 3600)}`, zone });
  await service.deleteDatabase();

  project.cue('go');
  await project.restore();
  expect((await loop.status()).waiting?.reason).toBe('schedule');
  await loop.untilDelivered();
  await eventually(async () => expect((await service.status()).pids.supervisor).toBeNull());
  expect(await listSchedules(loop)).toMatchObject([{ kind: 'hours' }]);
});
