import { listLoops } from '../../src/client/loops.ts';
import { clearSchedules, listSchedules, scheduleLoop } from '../../src/client/schedule/schedules.ts';
import { connect } from '../../src/service/connection.ts';
import { clockIn } from '../chaos/clock.ts';
import { eventually, expect, passes, reports, steps, test, waitsFor, writes } from '../harness/index.ts';

test('a loop keeps to its hours, and a timed resume ends its pause', async ({ project }) => {
  const loop = await project.start({
    A: passes(steps(writes('day.txt'), waitsFor('never')), writes('night.txt')),
  });
  await project.untilAwaited('never');
  const zone = 'Asia/Tokyo';
  const later = `${clockIn(zone, 7200)}-${clockIn(zone, 3600 * 20)}`;
  const { stdout } = await project.cli('schedule', 'story', '--hours', later, '--zone', zone);
  expect(stdout).toContain(`${later} (Asia/Tokyo) · next at`);
  const { waiting } = await loop.status();
  expect(waiting?.reason).toBe('schedule');
  expect((Date.parse(waiting.until) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);

  await loop.pause();
  await scheduleLoop(loop, { hours: `${clockIn(zone, 2)}-${clockIn(zone, 3600)}`, resume: '1s', zone });
  await loop.untilDelivered();
  expect(loop.files()).toEqual(['README.md', 'day.txt', 'night.txt']);
  expect(await listSchedules(loop)).toMatchObject([{ kind: 'hours', next: null }]);
  await clearSchedules(loop);
  expect(await listSchedules(loop)).toEqual([]);
});

test("a loop recurs on today's base under its standing sign-offs, unless the last is unfinished", async ({
  project,
}) => {
  const loop = await project.start(
    { A: writes('LICENSE', 'first\n') },
    { settings: { protect: ['LICENSE'] } },
  );
  await loop.untilWaiting();
  await scheduleLoop(loop, { every: 'monday 09:00', zone: 'America/New_York' });
  await using service = await connect();
  const monday = service.client.schedule.getHandle(`${loop.id}-every`);
  const [listed] = await listSchedules(loop);
  expect((await monday.describe()).info.nextActionTimes[0]?.toISOString()).toBe(listed?.next);
  const untilOutcome = (outcome: RegExp) =>
    eventually(async () => expect((await listSchedules(loop))[0]?.last?.outcome).toMatch(outcome));

  await monday.trigger();
  await untilOutcome(/^Skipped, since story was unfinished/);

  await loop.approve('A', { always: true });
  await loop.untilDelivered();
  const today = project.commit({ 'new.txt': 'since\n' });
  project.script(
    null,
    reports({ report: 'Stale', items: [{ id: 'N', title: 'Renew', kind: 'chore' }] }),
    'discovery',
  );
  project.script(null, reports({ items: [] }), 'audit');
  project.script('N', writes('LICENSE', 'second\n'));
  await monday.trigger('ALLOW_ALL');
  await untilOutcome(/^Started story-\d{4}-\d\d-\d\d\.$/);
  const next = await project.loop((await listLoops(project.root))[1]?.name);
  expect(await next.untilDelivered()).toMatchObject({ goal: 'Tell a story', base: { commit: today } });
  expect(next.file('LICENSE')).toBe('second');

  await loop.remove();
  await expect(monday.describe()).rejects.toThrow(/not found|completed/i);
});
