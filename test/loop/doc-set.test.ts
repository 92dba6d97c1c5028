import { expect, test } from 'vitest';
import { docFiles, loopFromDocs } from '../../src/loop/doc-set/files.ts';
import { Rehearsal } from './rehearsal.ts';

test('the doc set gives back the base, every page of items, the questions, the counters and the usage', () => {
  const waiting = Array.from({ length: 120 }, (_, number) => [`I${number}`, { after: ['B'] }]);
  const play = Rehearsal.running({ A: {}, B: {}, ...Object.fromEntries(waiting) });
  play.fails('B', 'red').asks('B').asks('A').answer('Q2', 'SQLite, please');
  play.lands('A');
  const loop = { ...play.loop, usage: { inputTokens: 900, cachedTokens: 300, outputTokens: 40, usd: 1.5 } };

  const restored = loopFromDocs(docFiles(loop, play.read));
  for (const key of ['base', 'tip', 'items', 'questions', 'counters', 'usage'])
    expect(restored[key], key).toEqual(loop[key]);
});
