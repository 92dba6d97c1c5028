import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FORMAT } from '../../src/format.ts';
import { DOCS } from '../../src/repo/refs.ts';
import { openRepository } from '../../src/repo/repository.ts';
import { connect } from '../../src/service/connection.ts';
import { healthOf } from '../../src/service/workflow-state.ts';
import { asks, eventually, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';

const SIGNALS = 1;

/** Ends the loop's run as the server does one that has broken a limit. */
async function breakRun(loop) {
  await using service = await connect();
  const { client } = service;
  await client.workflowService.terminateWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId: loop.id },
    reason: 'GrpcMessageTooLarge',
    identity: 'history-service',
  });
}

test('a run that fails is restored by the worker, with its answers and the work of its pass', async ({
  project,
}) => {
  const loop = await project.start({
    A: passes(steps(writes('early.txt'), waitsFor('ever')), writes('late.txt')),
    B: passes(asks('Which?'), asks('And then?'), writes('b.txt')),
  });
  await Promise.all([project.untilAwaited('ever'), loop.untilItem('B', 'parked')]);
  await loop.answer('B', 'That one');
  await loop.untilItem('B', 'parked');
  await breakRun(loop);

  await eventually(async () => expect((await loop.status()).restarted?.cause).toBe('failure'));
  expect((await project.cli('status')).stdout).toContain('restored from its doc set: GrpcMessageTooLarge');
  await loop.answer('B', 'This one');
  const { items, questions } = await loop.untilDelivered();
  expect(items).toMatchObject([{ attempts: 0, passes: 1 }, { attempts: 0 }]);
  expect(questions.flatMap(({ item, answer }) => (item ? [answer] : []))).toEqual(['That one', 'This one']);
  expect(loop.files()).toEqual(expect.arrayContaining(['early.txt', 'late.txt', 'b.txt']));
});

test('a run that keeps failing is restarted three times, and then needs its owner', async ({ project }) => {
  const loop = await project.start({ A: asks('Which?') });
  await loop.untilWaiting();
  for (let failures = 1; failures <= 3; failures++) {
    await breakRun(loop);
    // A command does not wait for the worker to notice.
    await loop.send({ is: 'look' });
  }
  await breakRun(loop);
  await expect(loop.pause()).rejects.toThrow(/handoff restore story/);
  await eventually(async () => expect((await loop.status()).needsRestore).toBe(true));
  expect((await (await project.restore()).status()).questions.at(-1).text).toBe('Which?');
});

test('the longest words, over and over, fill no payload and stay out of the history', async ({ project }) => {
  const words = (number) => `${number}${'密'.repeat(19_900)}`;
  const loop = await project.start({ A: passes(asks('Which?'), writes('a.txt')) });
  await loop.untilWaiting();
  for (let steers = 1; steers <= 2; steers++) {
    await project.cli('steer', 'story', words(steers));
    await loop.approve((await loop.questions()).at(-1).id);
  }
  await loop.answer('A', words(3));
  const { questions } = await loop.untilDelivered();
  expect(questions.find(({ item }) => item === 'A').answer).toBe(words(3));
  expect(project.briefs('A').at(-1)).toContain('密密密');

  await using service = await connect();
  const history = await service.client.workflow.getHandle(loop.id).fetchHistory();
  const bytes = Buffer.from(history.constructor.encode(history).finish());
  expect([bytes.includes('Item A'), bytes.includes('密')]).toEqual([true, false]);
  expect(bytes.length).toBeLessThan(200_000);
});

test('a run that is reset to before an answer is restored with that answer', async ({ project }) => {
  const loop = await project.start({ A: passes(asks('Which?'), asks('And then?')) });
  await loop.untilWaiting();
  await using service = await connect();
  const { client } = service;
  const { events } = await client.workflow.getHandle(loop.id).fetchHistory();
  await loop.answer('A', 'That one');
  await loop.untilWaiting();
  await client.workflowService.resetWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId: loop.id },
    workflowTaskFinishEventId: events.findLast((event) => event.workflowTaskCompletedEventAttributes).eventId,
    resetReapplyExcludeTypes: [SIGNALS],
    requestId: 'reset',
  });

  const { questions, restarted } = await loop.send({ is: 'look' });
  expect([restarted.cause, ...questions.slice(-2).map(({ answer }) => answer)]).toEqual([
    'failure',
    'That one',
    null,
  ]);
});

test('an answer is not confirmed while the doc set cannot be written, so a restart cannot lose it', async ({
  project,
}) => {
  const loop = await project.start({ A: asks('Which?') });
  await loop.untilWaiting();
  const { gitDir } = await openRepository(loop.id);
  // A folder, because a stale lock file would be removed.
  const lock = join(gitDir, `${DOCS}.lock`);
  mkdirSync(join(lock, 'held'), { recursive: true });
  const answering = loop.answer('A', 'That one');
  await loop.until(({ lag }) => lag);
  await breakRun(loop);
  await sleep(3000);
  rmSync(lock, { recursive: true });

  await answering;
  await loop.until(({ restarted }) => restarted);
  expect((await loop.status()).questions.find(({ id }) => id === 'Q1').answer).toBe('That one');
});

test('what a pass spent before its run failed still counts', async ({ project }) => {
  let calls = 0;
  await project.model(async ({ brief, turn }) => {
    if (!brief.includes('## Item A')) return { text: 'Ready.', usage: { inputTokens: 1, outputTokens: 0 } };
    if (++calls === 2) await new Promise(() => {});
    const write = { name: 'write', arguments: { path: 'a.txt', content: 'a\n' } };
    const call = turn === 0 ? write : { name: 'stop', arguments: { summary: 'Done' } };
    return { calls: [call], usage: { inputTokens: 800, outputTokens: 200 } };
  });
  const loop = await project.start({ A: {} });
  await eventually(() => expect(calls).toBe(2));
  await loop.until(({ items }) => items[0].step === 'work');
  await breakRun(loop);
  expect((await loop.untilDelivered()).usage).toMatchObject({ inputTokens: 1601, outputTokens: 400 });
  expect(calls).toBe(3);
});

test('the count of restarts starts over after a healthy hour, even one that continued as new', async () => {
  const client = { options: {}, workflowService: { getWorkflowExecutionHistory: async () => ({}) } };
  const memo = { format: FORMAT, failures: 3, startedAt: Date.now() - 2 * 3_600_000 };
  const run = { status: { name: 'FAILED' }, raw: {}, memo, startTime: new Date() };
  expect(await healthOf(client, run)).toMatchObject({ is: 'restartable', failures: 1 });
});
