// The real workflow on a real server, with stub activities, so that a test can choose the order of events.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Context } from '@temporalio/activity';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { onTestFinished } from 'vitest';
import { FORMAT } from '../../src/format.ts';
import { applyPatch } from '../../src/loop/state/patch.ts';
import { workflowBundle } from '../../src/worker/take-events.ts';
import { eventually, expect } from '../harness/index.ts';
import { inProject } from '../harness/service.ts';
import { NOTHING_SPENT } from '../loop/simulation.ts';
import { serverThatSuggests } from './server.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });

const taskQueue = 'stubbed';

/** Starts from the simulation's state. A work pass runs until the test ends it, and all else ends well at once. */
export async function startStubbed(sim) {
  const { client, connection, nativeConnection, address } = await serverThatSuggests(4096);
  const keywords = ['HandoffLoop', 'HandoffPhase', 'HandoffRepository'].map((name) => [name, 2]);
  await connection.operatorService.addSearchAttributes({
    namespace: 'default',
    searchAttributes: Object.fromEntries(keywords),
  });

  const records = [sim.loop];
  const passes = new Map();
  const activities = {
    load: async ({ docs }) => ({ json: JSON.stringify(records[docs]), more: false, offHours: false }),
    record: async ({ docs, patch }) => ({
      docs: `${records.push(applyPatch(records[docs], patch)) - 1}`,
    }),
    async work({ item, tip }) {
      using _beating = setInterval(
        (
          (context) => () =>
            context.heartbeat()
        )(Context.current()),
        500,
      );
      const ended = new Promise((resolve) => passes.set(item.id, resolve));
      const spent = await Promise.race([ended, shutdown]);
      return { is: 'ended', outcome: sim.goodOutcome({ is: 'work', tip }), spent };
    },
    build: async ({ parent }) => sim.goodOutcome({ is: 'build', parent }),
    verify: async () => sim.goodOutcome({ is: 'verify' }),
    land: async ({ to }) => ({ tip: to }),
    deliver: async () => ({ is: 'green' }),
  };
  let endPasses: (spent: unknown) => void;
  const shutdown = new Promise((resolve) => {
    endPasses = resolve;
  });
  const activityWorker = await Worker.create({ connection: nativeConnection, taskQueue, activities });
  const running = activityWorker.run();
  onTestFinished(async () => {
    endPasses(NOTHING_SPENT);
    activityWorker.shutdown();
    await running;
  });

  const { id } = sim.loop;
  const args = [{ version: FORMAT, id, repository: '/repository', docs: '0' }];
  const workflow = await client.workflow.start('handoffLoop', { workflowId: id, taskQueue, args });
  const recorded = () => records.at(-1);
  return {
    workflow,
    recorded,
    say: (body) => workflow.signal(body.is, { id: sim.id(), loopId: id, ...body }),
    untilWorking: (...ids) =>
      eventually(() => expect([...passes.keys()]).toEqual(expect.arrayContaining(ids))),
    endPass: (item, spent = NOTHING_SPENT) => passes.get(item)(spent),
    /** Until the server has nothing for the workflow to do, and only `passCount` activities are running. */
    untilQuiet: (passCount) =>
      eventually(async () => {
        const { raw } = await workflow.describe();
        expect([raw.pendingWorkflowTask ?? null, raw.pendingActivities.length]).toEqual([null, passCount]);
      }),
    /** Throws if today's code would not issue the commands that are in the history. */
    replay: async () => Worker.runReplayHistory({ workflowBundle }, await workflow.fetchHistory(), id),
    async startWorker() {
      const worker = fork(inProject('test/fixtures/service/workflow-worker.js'), [address, taskQueue]);
      onTestFinished(() => void worker.kill('SIGKILL'));
      await once(worker, 'message');
      return { kill: () => worker.kill('SIGKILL') && once(worker, 'exit') };
    },
  };
}
