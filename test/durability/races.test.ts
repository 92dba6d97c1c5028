// The workflow alone on a real server, so that a test can choose the order of events.
import { Worker } from '@temporalio/worker';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { eventually, expect, test } from '../harness/index.ts';
import { inProject } from '../harness/service.ts';
import { Rehearsal } from '../loop/rehearsal.ts';
import { serverThatSuggests } from './server.ts';

async function startWorkflow(loop) {
  const { client, connection, nativeConnection } = await serverThatSuggests(4096);
  const keywords = ['HandoffLoop', 'HandoffPhase', 'HandoffRepository'].map((name) => [name, 2]);
  await connection.operatorService.addSearchAttributes({
    namespace: 'default',
    searchAttributes: Object.fromEntries(keywords),
  });
  const taskQueue = 'races';
  const workflow = await client.workflow.start('handoffLoop', {
    workflowId: loop.id,
    taskQueue,
    args: [loop],
  });
  const workflowBundle = { codePath: inProject('dist/workflows.bundle.js') };
  return {
    say: (saying) => workflow.signal(saying.is, { id: saying.is, loop: loop.id, ...saying }),
    state: () => workflow.query('status'),
    worker: (activities = {}) =>
      Worker.create({ connection: nativeConnection, taskQueue, workflowBundle, activities }),
  };
}

test("signals that come before a run's first task are taken in their order", async () => {
  const { say, state, worker } = await startWorkflow(Rehearsal.running({ A: {} }).loop);
  for (const is of ['resume', 'pause']) await say({ is });
  expect(await (await worker()).runUntil(state)).toMatchObject({ paused: true });
});

test('a pass that reports done just after its item was dropped is paid for, and lands nothing', async () => {
  const play = Rehearsal.running({ A: {}, B: { after: ['A'] } });
  const { say, state, worker } = await startWorkflow(play.loop);
  const activities = {
    record: async () => ({ revision: (await state()).revision, ownerCommit: null }),
    async work({ tip }) {
      await say({ is: 'change', change: { ...NO_CHANGE, drop: ['A'] } });
      const outcome = { is: 'done', wanting: null, work: { base: tip, commit: play.id(), tree: play.id() } };
      return { is: 'ended', outcome, spent: { usage: { ...NO_USAGE, inputTokens: 100 } } };
    },
  };

  const { items, line } = await (await worker(activities)).runUntil(async () => {
    await eventually(async () => expect((await state()).usage.inputTokens).toBe(100));
    return state();
  });
  expect([items[0].stage.is, line]).toEqual(['dropped', []]);
});
