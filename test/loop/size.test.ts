import { createHash } from 'node:crypto';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { itemOrder, passOrder } from '../../src/loop/jobs/inputs.ts';
import { MOST_ITEMS } from '../../src/loop/state/graph.ts';
import { compressionCodec } from '../../src/service/temporal/compression.ts';
import { Rehearsal } from './rehearsal.ts';

const TEMPORAL_LIMIT = 2 * 1024 * 1024;

test('the largest plan still fits in a payload when every item has parked', async () => {
  const play = Rehearsal.running({ A: {} }, { agent: {} });
  for (const cause of ['one', 'two', 'three']) {
    play.fails('A', cause);
    if (cause !== 'three')
      play.finish('reflect A', { is: 'reflected', reflection: play.store(`On ${cause}`) });
  }
  const sha = (text) => createHash('sha1').update(text).digest('hex');
  const copies = (value) =>
    Array.from({ length: MOST_ITEMS }, (_, copy) =>
      JSON.parse(JSON.stringify(value).replace(/[0-9a-f]{40}/g, (id) => sha(`${copy} ${id}`))),
    );
  const loop = { ...play.loop, items: copies(play.item('A')), questions: copies(play.loop.questions.at(-1)) };

  const plain = defaultPayloadConverter.toPayload(loop);
  const packed = await compressionCodec.encode([plain]);
  expect(plain.data.length).toBeGreaterThan(TEMPORAL_LIMIT);
  expect(packed[0].data.length).toBeLessThan(TEMPORAL_LIMIT / 2);
  const [unpacked] = await compressionCodec.decode(packed);
  expect(JSON.stringify(defaultPayloadConverter.fromPayload(unpacked))).toBe(JSON.stringify(loop));
});

test('long verdicts share the room in an order, and short ones stay whole', () => {
  const play = Rehearsal.running({ A: {} });
  for (let asked = 1; asked <= 20; asked++)
    play.asks('A').answer(`Q${asked}`, asked === 1 ? 'SQLite' : 'x'.repeat(20_000));
  const order = passOrder(play.loop, 1, 'A', 0);
  expect([order.rulings.length, order.rulings[0].said]).toEqual([20, 'SQLite']);
  expect(64 * JSON.stringify(order).length).toBeLessThan(2 * TEMPORAL_LIMIT);
});

test("a pass is told its own item's answers, and no more notes as the loop grows", () => {
  const ids = Array.from({ length: 30 }, (_, number) => `I${number}`);
  const play = Rehearsal.running(Object.fromEntries(ids.map((id) => [id, {}])), { parallel: 1 });
  play.asks('I0').answer('Q1', 'For I0 alone');
  while (play.running[0] !== 'work I29') play.finish(play.running.at(0));

  const order = itemOrder(play.loop, play.jobs[0], 0);
  expect([order.rulings, order.neighbours.length]).toEqual([[], 10]);
});
