import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { acceptLoop } from '../../src/client/delivery/accept.ts';
import { call, inTurn } from '../agents/pass.ts';
import { temporaryFolder } from '../harness/git.ts';
import { eventually, expect, test } from '../harness/index.ts';

test('discovery sets up only to run a command, and a stopped or accepted loop gives its disk back', async ({
  project,
}) => {
  const mark = join(temporaryFolder(), 'set-up');
  const wasSetUp: boolean[] = [];
  const discovery = inTurn(
    call('run', { command: 'cat installed' }),
    call('plan', { report: 'Empty.', items: [{ id: 'A', title: 'Write a', kind: 'chore' }] }),
  );
  const work = inTurn(call('write', { path: 'a.txt', content: 'a\n' }));
  const requests = await project.model((request) => {
    if (request.tools.includes('gaps')) return call('gaps', { items: [] });
    if (!request.tools.includes('plan')) return work(request);
    wasSetUp.push(existsSync(mark));
    return discovery(request);
  });
  const settings = { setup: `echo library > installed; touch '${mark}'` };
  const loop = await project.discover('Write a', { settings, takeDefaults: false });
  const held = () => [
    ...['agent', 'gate'].flatMap((purpose) => readdirSync(join(loop.paths.workspaces, purpose))),
    ...[loop.paths.packageCache].filter(existsSync),
  ];
  await loop.untilSignoff();
  expect(wasSetUp).toEqual([false, true]);
  expect(requests.find(({ results }) => results.length > 0).results[0]).toContain('library');
  expect(held()).not.toEqual([]);

  await loop.stop();
  await eventually(() => expect(held()).toEqual([]));
  await loop.resume();
  while ((await loop.untilAtRest()).phase === 'signoff') await loop.approve((await loop.questions())[0].id);
  await loop.untilDelivered();
  await acceptLoop(loop.ref);
  await eventually(() => expect(held()).toEqual([]));
  expect(project.git('show', 'main:a.txt')).toBe('a');
});
