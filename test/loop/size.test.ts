import { createHash } from 'node:crypto';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, test } from 'vitest';
import { MOST_ITEMS } from '../../src/loop/graph.ts';
import { packingCodec } from '../../src/service/packing.ts';
import { Rehearsal } from './rehearsal.ts';

const TEMPORAL_LIMIT = 2 * 1024 * 1024;

test('the largest plan still fits in a payload when every item has parked', async () => {
  const play = Rehearsal.running({ A: {} }, { agent: {} });
  for (const cause of ['one', 'two', 'three']) {
    play.finish('work A', { is: 'failed', failure: play.failure(cause), misfire: null });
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
  const packed = await packingCodec.encode([plain]);
  expect(plain.data.length).toBeGreaterThan(TEMPORAL_LIMIT);
  expect(packed[0].data.length).toBeLessThan(TEMPORAL_LIMIT / 2);
  const [unpacked] = await packingCodec.decode(packed);
  expect(JSON.stringify(defaultPayloadConverter.fromPayload(unpacked))).toBe(JSON.stringify(loop));
});
