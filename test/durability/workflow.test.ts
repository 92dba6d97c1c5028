import { setTimeout as sleep } from 'node:timers/promises';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { eventually, expect, test } from '../harness/index.ts';
import { NOTHING_SPENT, Simulation } from '../loop/simulation.ts';
import { startStubbed } from './stubbed-workflow.ts';

const stages = ({ items }) => items.map(({ stage }) => stage.is);

// A query waits a second for the dead worker. The next worker then applies the event that came meanwhile, outside any
// workflow task, and the second event in the task after that. A replay gets both at once, with any signal first.
test.for([
  ['two passes end', (run) => run.endPass('A'), (run) => run.endPass('B')],
  ['a pass ends and the owner pauses', (run) => run.endPass('A'), (run) => run.say({ is: 'pause' })],
  ['the owner pauses and a pass ends', (run) => run.say({ is: 'pause' }), (run) => run.endPass('A')],
])('a run replays when %s on either side of a query', async ([, first, second]) => {
  const run = await startStubbed(Simulation.running({ A: {}, B: {}, C: {}, D: {} }, { parallel: 2 }));
  const worker = await run.startWorker();
  await run.untilWorking('A', 'B');
  await run.untilQuiet(2);
  await run.startWorker();
  await worker.kill();

  // The server may hand the query to the dead worker's last poll, and then cancel it.
  const query = eventually(() => run.workflow.query('status'));
  await sleep(700);
  await first(run);
  await query;
  await second(run);

  await run.say({ is: 'look', id: 'last' });
  await eventually(() => expect(run.recorded().receipts.at(-1)?.message).toBe('last'));
  await run.replay();
  const failures = (await run.workflow.fetchHistory()).events.filter(
    (event) => event.workflowTaskFailedEventAttributes,
  );
  expect(failures).toEqual([]);
});

test("signals that come before a run's first task are taken in their order, and malformed ones are refused", async () => {
  const run = await startStubbed(Simulation.running({ A: {} }));
  for (const is of ['resume', 'pause']) await run.say({ is });
  for (const junk of [null, 'pause', { is: 'change' }]) await run.workflow.signal('change', junk);
  for (const body of [{ is: 'change' }, { is: 'answer', question: 7 }, { is: 'explode' }])
    await run.say(body);
  await run.startWorker();

  const refused = expect.stringContaining('cannot read that message');
  await eventually(() =>
    expect(run.recorded().receipts.map(({ refusal }) => refusal)).toEqual([
      null,
      null,
      refused,
      refused,
      refused,
    ]),
  );
  expect((await run.workflow.query('status')).waits).toContainEqual({ is: 'paused' });
});

test('a pass that reports done just after its item was dropped is paid for, and lands nothing', async () => {
  const run = await startStubbed(Simulation.running({ A: {}, B: { after: ['A'] } }));
  await run.startWorker();
  await run.untilWorking('A');
  await run.say({ is: 'change', change: { ...NO_CHANGE, drop: ['A'] } });
  run.endPass('A', { ...NOTHING_SPENT, usage: { ...NO_USAGE, inputTokens: 100 } });

  await eventually(() => expect(run.recorded().usage.inputTokens).toBe(100));
  expect([stages(run.recorded()), run.recorded().mergeQueue]).toEqual([['dropped', 'parked'], []]);
});

test('passes whose inputs come to more than one workflow task may send all start', async () => {
  const ids = Array.from({ length: 40 }, (_, number) => `I${number}`);
  const settings = { parallel: 40, gates: { test: `true # ${'密'.repeat(50_000)}` } };
  const run = await startStubbed(Simulation.running(Object.fromEntries(ids.map((id) => [id, {}])), settings));
  await run.startWorker();
  await run.untilWorking(...ids);
  expect((await run.workflow.describe()).historySize).toBeGreaterThan(4 * 2 ** 20);
});

test('working hours that change while the state is loading are not undone by what was loaded', async () => {
  const run = await startStubbed(Simulation.running({ A: {} }));
  await run.say({ is: 'hours', open: false });
  await run.startWorker();
  await eventually(() => expect(run.recorded().receipts).toHaveLength(1));
  expect(run.recorded().waits).toContainEqual({ is: 'offHours' });
});
