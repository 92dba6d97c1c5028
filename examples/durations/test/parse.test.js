import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseDuration } from '../src/parse.js';

test('reads each unit', () => {
  assert.deepEqual(['250ms', '90s', '5m', '2h'].map(parseDuration), [250, 90_000, 300_000, 7_200_000]);
});

test('reads a fraction', () => {
  assert.equal(parseDuration('1.5h'), 5_400_000);
});
