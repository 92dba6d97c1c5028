import { mkdirSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { survivors } from '../chaos/processes.ts';
import { done, eventually, expect, fails, more, steps, test, writes } from '../harness/index.ts';

test('agents that idle, hang, linger or flood are ended, and finished work is kept', async ({ project }) => {
  const hangs = `sh -c 'sleep 600; :' "$BACKSTAGE"`;
  const loop = await project.start(
    {
      idles: more(),
      hangs,
      lingers: steps(writes('kept.txt'), done('Finished'), hangs),
      floods: steps(`${hangs} &`, 'cat; yes | head -c 20000000', writes('flood.txt')),
    },
    { settings: { attempts: 1, timeouts: { idle: '1s' } } },
  );
  await loop.untilWaiting();
  expect(await loop.states()).toEqual({ idles: 'parked', hangs: 'parked', lingers: 'done', floods: 'done' });
  expect((await loop.questions()).find(({ item }) => item === 'hangs')?.text).toContain(
    'did nothing for 1 s',
  );
  expect(project.briefs('idles')).toHaveLength(2);
  await eventually(async () => expect(await survivors(new Set(), [project.backstage])).toEqual([]));
});

test('a broken agent burns no backlog, and old transcripts make room for new ones', async ({ project }) => {
  const ids = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];
  project.script(null, fails('Not logged in'));
  const loop = await project.start(Object.fromEntries(ids.map((id) => [id, { kind: 'study' }])));
  const { waiting, items } = await loop.untilWaiting();
  expect(waiting).toMatchObject({ reason: 'owner', detail: expect.stringContaining('Not logged in') });
  expect(items.filter(({ attempts, state }) => attempts > 0 || state === 'parked')).toEqual([]);

  const huge = join(loop.paths.passes, '000000-work-old');
  mkdirSync(huge);
  writeFileSync(join(huge, '1.jsonl'), '');
  truncateSync(join(huge, '1.jsonl'), 2 ** 30);
  project.script(null, done('Studied'));
  await loop.resume();
  await loop.untilDelivered();
  await eventually(() => expect(readdirSync(loop.paths.passes).sort()[0]).toBe('000001-trial'));
});
