import { connect } from '../../src/service/connection.ts';
import { asks, eventually, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';
import { serverThatSuggests } from './server.ts';

test('a history that keeps starting anew loses no signal and no work', async ({ project }) => {
  project.ownService();
  project.env('TEMPORAL_ADDRESS', (await serverThatSuggests(40)).address);
  const loop = await project.start({ A: passes(asks('Which?'), writes('a.txt')), B: writes('b.txt') });

  // Each is sent once, unlike a command's, which is sent again until it is confirmed.
  await using service = await connect();
  const workflow = service.client.workflow.getHandle(loop.id);
  const sent = Array.from({ length: 120 }, (_, index) => `signal-${index}`);
  await loop.untilItem('A', 'parked');
  await loop.answer('A', 'That one');
  for (const id of sent) await workflow.signal('look', { is: 'look', id, loopId: loop.id });
  await loop.untilDelivered();

  const { receipts } = await workflow.query('status');
  expect(receipts.slice(1).map(({ message }) => message)).toEqual(sent);
  expect(loop.landed().sort()).toEqual(['A', 'B']);
  expect([project.briefs('A').length, project.briefs('B').length]).toEqual([2, 1]);
  await eventually(async () => {
    const { count } = await service.client.workflow.count("ExecutionStatus = 'ContinuedAsNew'");
    expect(count).toBeGreaterThanOrEqual(3);
  });
});

test('a long pass holds up neither the other slots nor the next run, and keeps its work', async ({
  project,
}) => {
  project.ownService();
  project.env('TEMPORAL_ADDRESS', (await serverThatSuggests(150)).address);
  const loop = await project.start({
    A: passes(steps(writes('early.txt'), waitsFor('ever')), writes('late.txt')),
    B: passes(asks('Which?'), writes('b.txt')),
  });
  await project.untilAwaited('ever');
  await loop.untilItem('B', 'parked');
  await using service = await connect();
  const workflow = service.client.workflow.getHandle(loop.id);
  async function growTo(events) {
    const { runId } = await workflow.describe();
    const run = service.client.workflow.getHandle(loop.id, runId);
    while ((await run.describe()).historyLength < events) await loop.send({ is: 'look' });
  }

  await growTo(160);
  await loop.answer('B', 'That one');
  await loop.untilItem('B', 'done');
  expect(project.briefs('A')).toHaveLength(1);

  await growTo(340);
  await loop.untilDelivered();
  expect(await loop.item('A')).toMatchObject({ attempts: 0, passes: 1 });
  const { raw } = await workflow.describe();
  expect(raw.executionConfig.defaultWorkflowTaskTimeout.nanos).toBe(2 * 25e6);
  expect(loop.files()).toEqual(expect.arrayContaining(['early.txt', 'late.txt']));
});
