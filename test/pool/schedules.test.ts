import { scheduleLoop } from '../../src/client/schedule/schedules.ts';
import { eventually, expect, reports, steps, test, waitsFor, writes } from '../harness/index.ts';
import { makePool } from './pool.ts';

test("a pool's loop recurs on the remote's base, with its owner's machine off", async ({ project }) => {
  const pool = await makePool(project);
  await pool.addWorker();
  const loop = await project.start({ A: writes('a.txt') });
  await loop.untilDelivered();
  await scheduleLoop(loop, { every: 'monday 09:00' });
  const today = project.commit({ 'new.txt': 'since\n' });
  project.git('push', '--quiet', 'origin', 'main');
  project.script(
    null,
    reports({ report: 'Stale', items: [{ id: 'N', title: 'Renew', kind: 'chore' }] }),
    'discovery',
  );
  project.script(null, reports({ items: [] }), 'audit');
  project.script('N', steps(waitsFor('go'), writes('n.txt')));

  const monday = pool.server.client.schedule.getHandle(`${loop.id}-every`);
  async function fire(expected: RegExp) {
    await monday.trigger('ALLOW_ALL');
    // A change of the timetable leaves no trace in the loop's history, so only a new command is sure to fetch it.
    return eventually(async () => {
      const [{ last }] = JSON.parse((await project.cli('schedule', 'story', '--json')).stdout);
      return last.outcome.match(expected)[1];
    });
  }
  const name = await fire(/^Started (story-\d{4}-\d\d-\d\d)\.$/);
  expect(await fire(/^Skipped, since (\S+) was unfinished/)).toBe(name);

  project.cue('go');
  const next = await project.loop(name);
  expect(await next.untilDelivered()).toMatchObject({ goal: 'Tell a story', base: { commit: today } });
  expect(pool.git('log', '-1', '--format=%an %s', next.branch)).toBe('Owner Renew');
});
