import { TestWorkflowEnvironment } from '@temporalio/testing';
import { connect } from '../../src/service/connection.ts';
import { asks, eventually, expect, passes, test, writes } from '../harness/index.ts';

test('a history that keeps starting anew loses no signal and no work', async ({
  project,
  onTestFinished,
}) => {
  const server = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: process.env.HANDOFF_TEMPORAL },
      extraArgs: ['--dynamic-config-value', 'limit.historyCount.suggestContinueAsNew=40'],
    },
  });
  onTestFinished(() => server.teardown());
  project.ownService();
  project.env('TEMPORAL_ADDRESS', server.address);
  const loop = await project.start({ A: passes(asks('Which?'), writes('a.txt')), B: writes('b.txt') });

  // Each is sent once, unlike a command's, which is sent again until it is confirmed.
  await using service = await connect();
  const workflow = service.client.workflow.getHandle(loop.id);
  const sent = Array.from({ length: 120 }, (_, index) => `signal-${index}`);
  await loop.untilItem('A', 'parked');
  await loop.answer('A', 'That one');
  for (const id of sent) await workflow.signal('look', { is: 'look', id, loop: loop.id });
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
