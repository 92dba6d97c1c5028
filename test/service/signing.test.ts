import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, install, linesOf } from './installation.ts';

let service: Awaited<ReturnType<typeof install>>;
let home: string;
let connection: Awaited<ReturnType<typeof service.connect>>;
let owner: Client;
/** Reaches the server's port, but cannot read the home. */
let stranger: Client;

beforeAll(async () => {
  service = await install();
  home = service.newHome();
  connection = await service.connect();
  owner = connection.client;
  stranger = new Client({ connection: owner.connection });
});
afterAll(async () => {
  await connection[Symbol.asyncDispose]();
  await service.remove();
});

const start = (client, type, workflowId, args, more = {}) =>
  client.workflow.start(type, { workflowId, taskQueue: connection.taskQueue, args, ...more });

async function recorded(workflowId, attributes) {
  const { events } = await stranger.workflow.getHandle(workflowId).fetchHistory();
  return events.find((event) => event[attributes])[attributes];
}

const signalWith = (workflowId, input) =>
  stranger.workflowService.signalWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId },
    signalName: 'note',
    input,
  });

test('signed payloads pass through starts, signals, queries, activities and continue-as-new', async () => {
  const handle = await start(owner, 'gather', 'honest', [['first']], { memo: { goal: 'Gather' } });
  await (await start(owner, 'call', 'messenger', ['sendNote', 'honest', 'from an activity'])).result();
  expect(await handle.query('notes')).toEqual(['first', 'from an activity']);

  await handle.signal('note', 'again');
  await eventually(async () => expect((await handle.describe()).runId).not.toBe(handle.firstExecutionRunId));
  await handle.signal('note', 'end');

  expect(await handle.result()).toEqual(['first', 'from an activity', 'end']);
  expect((await handle.describe()).memo).toEqual({ goal: 'Gather' });
});

test('without the key, as in the Temporal UI, everything can still be read', async () => {
  await start(owner, 'gather', 'read', [['a note']], {
    memo: { goal: 'Gather' },
    staticSummary: 'A summary',
  });
  const handle = stranger.workflow.getHandle('read');

  const description = await handle.describe();
  expect([description.memo, await description.staticSummary()]).toEqual([{ goal: 'Gather' }, 'A summary']);
  expect(await handle.query('notes')).toEqual(['a note']);
  expect(await handle.query('__temporal_workflow_metadata')).toMatchObject({
    currentDetails: 'Gathering **notes**',
  });
});

test('a signal that is unsigned, altered or copied from another workflow arrives as null', async () => {
  const handle = await start(owner, 'gather', 'target', [[]]);
  await handle.signal('note', 'reject');
  await (await start(owner, 'gather', 'other', [[]])).signal('note', 'approve');
  const [own] = (await recorded('target', 'workflowExecutionSignaledEventAttributes')).input.payloads;

  await stranger.workflow.getHandle('target').signal('note', 'approve');
  await signalWith('target', { payloads: [{ ...own, data: Buffer.from('"approve"') }] });
  await signalWith('target', { payloads: [{ metadata: { encoding: Buffer.from('unheard/of') } }] });
  await signalWith('target', (await recorded('other', 'workflowExecutionSignaledEventAttributes')).input);
  await handle.signal('note', 'end');

  expect(await handle.result()).toEqual(['reject', null, null, null, null, 'end']);
});

test.each(['copy', 'original-2027-01-01T00:00:00Z'])(
  "a workflow's input cannot start %s",
  async (workflowId) => {
    await start(owner, 'gather', 'original', [['end']]).then((handle) => handle.result());
    await stranger.workflowService.startWorkflowExecution({
      namespace: 'default',
      workflowId,
      requestId: workflowId,
      workflowType: { name: 'gather' },
      taskQueue: { name: connection.taskQueue },
      input: (await recorded('original', 'workflowExecutionStartedEventAttributes')).input,
    });
    await expect(owner.workflow.getHandle(workflowId).result()).rejects.toMatchObject({
      cause: { message: 'no input' },
    });
  },
);

test("a forged result of an activity is null, and an activity's payload cannot be replayed as a signal", async () => {
  const journal = join(home, 'journal');
  const toil = await start(owner, 'call', 'forged', ['toil', journal]);
  await eventually(() => linesOf(journal));
  await stranger.activity.complete({ workflowId: 'forged', activityId: '1' }, 'green');
  expect(await toil.result()).toBeNull();

  const { input } = await recorded('forged', 'activityTaskScheduledEventAttributes');
  const sameId = await start(owner, 'gather', 'forged', [[]]);
  await signalWith('forged', input);
  expect(await sameId.query('notes')).toEqual([null]);
});

test("a Schedule's input reaches the workflows that it starts", async () => {
  const schedule = await owner.schedule.create({
    scheduleId: 'weekly',
    spec: {},
    state: { triggerImmediately: true },
    action: {
      type: 'startWorkflow',
      workflowId: 'schedule-weekly',
      workflowType: 'call',
      taskQueue: connection.taskQueue,
      args: ['echo', 'Monday'],
    },
  });
  const { workflowId } = await eventually(
    async () => (await schedule.describe()).info.recentActions[0].action.workflow,
  );
  expect(await owner.workflow.getHandle(workflowId).result()).toBe('Monday');
});
