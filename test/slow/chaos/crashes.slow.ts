import { followLoop } from '../../../src/client/monitoring/follow.ts';
import { expect, passes, test, waitsFor, writes } from '../../harness/index.ts';

const TRIES = [1, 2, 3, 4, 5];

test('a step that loses its worker on every try shows as a wait, and costs no attempt', async ({
  project,
}) => {
  const service = project.ownService();
  const loop = await project.start({
    A: passes(...TRIES.map((run) => waitsFor(`run-${run}`)), writes('a.txt')),
  });
  for (const run of TRIES) {
    await project.untilAwaited(`run-${run}`);
    await service.kill('worker');
  }
  const waits = [];
  for await (const { waiting, phase } of followLoop(loop.ref)) {
    if (waiting) waits.push(waiting.detail);
    if (phase === 'delivered') break;
  }
  expect(waits[0]).toMatch(/The work step failed, and will be tried again: Its worker keeps dying/);
  expect(await loop.item('A')).toMatchObject({ state: 'done', attempts: 0 });
});
