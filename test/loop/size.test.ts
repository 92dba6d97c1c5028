import { expect, test } from 'vitest';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { diff } from '../../src/loop/state/patch.ts';
import { bytesOf } from '../../src/loop/state/sizes.ts';
import { Simulation } from './simulation.ts';

test('a record of a large plan sends only what changed', () => {
  const sim = Simulation.running(Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`I${at}`, {}])));
  const before = sim.loop;
  expect(bytesOf(diff(before, sim.lands('I0').loop))).toBeLessThan(4000);
});

test("the owner's words are in neither the state nor a job's input", () => {
  const sim = Simulation.running({ A: {} }, { agent: {} });
  const words = (number) => `${number}${'密'.repeat(19_900)}`;
  for (let asked = 1; asked <= 60; asked++) {
    sim.say({ is: 'resume', budget: { passes: 100 } });
    sim.asks('A').answer(`Q${asked}`, words(asked));
  }
  sim.say({ is: 'steer', words: words(0) });
  expect(sim.status.questions.at(-1).answer).toBe(words(60));
  expect(JSON.stringify([sim.loop, sim.inputOf('work A'), sim.inputOf('steer')])).not.toContain('密');
  expect(bytesOf(sim.inputOf('work A'))).toBeLessThan(10_000);
});

test('a change that would make the plan too large is refused, and the loop goes on', () => {
  const sim = Simulation.running({ A: {} });
  const allow = { tests: ['x'.repeat(600_000)] };
  const add = (id) =>
    sim.say({ is: 'change', change: { ...NO_CHANGE, add: sim.summaries({ [id]: { allow } }) } });
  expect([add('B'), add('C')]).toEqual([null, expect.stringContaining('over 1 MB')]);
  expect(sim.finishAll().states).toEqual({ A: 'done', B: 'done' });
});

test("a pass is told its own item's answers, and no more notes as the loop grows", () => {
  const ids = Array.from({ length: 30 }, (_, number) => `I${number}`);
  const sim = Simulation.running(Object.fromEntries(ids.map((id) => [id, {}])), { parallel: 1 });
  sim.asks('I0').answer('Q1', 'For I0 alone');
  while (sim.running[0] !== 'work I29') sim.finish(sim.running.at(0));

  const input = sim.inputOf('work I29');
  expect([input.verdicts, input.neighbours.length]).toEqual([[], 10]);
});
