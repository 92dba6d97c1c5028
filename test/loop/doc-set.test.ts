import { expect, test } from 'vitest';
import { docFiles, parseState, storedState } from '../../src/loop/doc-set/files.ts';
import { Simulation } from './simulation.ts';

test('the doc set gives back the base, every page of items, the questions, the counters and the usage', () => {
  const waiting = Array.from({ length: 120 }, (_, number) => [`I${number}`, { after: ['B'] }]);
  const sim = Simulation.running({ A: {}, B: {}, ...Object.fromEntries(waiting) });
  sim.fails('B', 'red').asks('B').asks('A').answer('Q2', 'SQLite, please');
  sim.lands('A');
  const loop = { ...sim.loop, usage: { inputTokens: 900, cachedTokens: 300, outputTokens: 40, usd: 1.5 } };

  const restored = parseState(storedState(docFiles(loop, sim.read)));
  for (const key of ['base', 'tip', 'items', 'questions', 'counters', 'usage'])
    expect(restored[key], key).toEqual(loop[key]);
});
