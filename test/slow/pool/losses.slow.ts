import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { passTranscript } from '../../../src/client/monitoring/logs.ts';
import { pull } from '../../../src/pool/mirror.ts';
import { openRepository } from '../../../src/repo/repository.ts';
import { call, inTurn } from '../../agents/pass.ts';
import { eventually, expect, test, waitsFor } from '../../harness/index.ts';
import { makePool } from '../../pool/pool.ts';

const IDS = Array.from({ length: 30 }, (_, index) => `I${index + 1}`);
const [EARLY, HALTING, LATE] = [IDS.slice(0, 12), IDS.slice(12, 15), IDS.slice(15)];
const before = (id) => (LATE.includes(id) ? HALTING : HALTING.includes(id) ? EARLY : []);

test('thirty items land once each, though one worker is lost with its disk and another freezes', {
  timeout: 240_000,
}, async ({ project }) => {
  const pool = await makePool(project);
  const placeOf = (id) => join(project.backstage, `${id}.place`);
  // Three stand still in mid-pass, after a first step that only their worker's disk has seen.
  const requests = await project.model((request) => {
    const id = request.model;
    const halt = HALTING.includes(id) ? project.shell(waitsFor('go')) : 'true';
    return inTurn(
      call('write', { path: `${id}.first`, content: 'first\n' }),
      call('run', { command: `pwd > ${placeOf(id)}; ${halt}` }),
      call('write', { path: `${id}.second`, content: 'second\n' }),
    )(request);
  });
  const endpoints = [{ baseUrl: project.settings().agent.baseUrl }];
  const workers = await Promise.all([1, 2, 3].map(() => pool.addWorker({ passes: 1, endpoints })));
  const workerOf = (id) => workers.find(({ home }) => readFileSync(placeOf(id), 'utf8').startsWith(home));

  const items = Object.fromEntries(IDS.map((id) => [id, { model: id, after: before(id) }]));
  const loop = await project.start(items, { settings: { parallel: 3 } });
  await loop.until(({ items }) => items.slice(0, 12).every(({ state }) => state === 'done'));
  const [lost, frozen, steady] = await eventually(() => {
    const busy = HALTING.map(workerOf);
    expect(new Set(busy)).toEqual(new Set(workers));
    return busy;
  });
  // Their transcripts reach the owner by way of the remote, as their checkpoints do.
  await eventually(async () => {
    await setTimeout(500);
    await pull(await openRepository(loop.id));
    const { passes } = await loop.status();
    const transcripts = await Promise.all(
      passes.map(({ folder }) => passTranscript(loop.ref, parseInt(folder, 10))),
    );
    expect(transcripts.filter((lines) => lines.some(({ text }) => text.includes('.place')))).toHaveLength(3);
  });

  frozen.signal('SIGSTOP');
  await lost.destroy();
  project.cue('go');
  await loop.untilItem(HALTING[1], 'done');
  frozen.signal('SIGCONT');
  const { items: ended, tip } = await loop.untilDelivered();

  expect(pool.landed().sort()).toEqual(IDS.toSorted());
  expect(pool.git('rev-parse', loop.branch, `refs/handoff/${loop.id}/tip`)).toBe(`${tip}\n${tip}`);
  expect(loop.files()).toEqual(expect.arrayContaining(IDS.flatMap((id) => [`${id}.first`, `${id}.second`])));
  expect(ended.filter(({ attempts, passes }) => attempts > 0 || passes > 1)).toEqual([]);
  // Nobody began again: each first step was asked for once.
  expect(requests.filter(({ turn, model }) => turn === 0 && IDS.includes(model))).toHaveLength(30);
  expect(new Set(EARLY.map(workerOf))).toEqual(new Set(workers));
  expect(new Set(LATE.map(workerOf))).toEqual(new Set([frozen, steady]));
  expect(existsSync(join(pool.service.home, 'service', 'worker.lock'))).toBe(false);
});
