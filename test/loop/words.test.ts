import { expect, test } from 'vitest';
import { Simulation } from './simulation.ts';

function needsPermission() {
  const sim = Simulation.running({ A: {} });
  return sim.finish('work A', { missing: sim.missing('protected', 'LICENSE') });
}

test.each([
  'No problem, go ahead!',
  'yes, just this once',
  "That's fine, thanks.",
  'Sounds good to me',
  'please do it',
  'Yes, the year was out of date.',
  '1',
])('"%s" approves', (words) => {
  const sim = needsPermission();
  sim.answer('Q1', words);
  expect(sim.running).toEqual(['verify A']);
});

test.each([
  'Go back and use another file',
  'Start over',
  'Fine, leave LICENSE alone',
  'ok? not sure',
  'yes, but keep the old year',
])('"%s" neither lands the work nor undoes it', (words) => {
  const sim = needsPermission();
  expect(sim.answer('Q1', words)).toContain('do not settle Q1');
  expect(sim.states).toEqual({ A: 'parked' });
});

test.each(['Drop it.', 'drop this item', '2'])('"%s" drops an item that is stuck', (words) => {
  const sim = Simulation.running({ A: {} }, { attempts: 1 });
  sim.fails('A', 'No.').answer('Q1', words);
  expect(sim.states).toEqual({ A: 'dropped' });
});

test('a number picks an option from the list, unless the options hold figures', () => {
  const choiceAmong = (options) => {
    const sim = Simulation.running({ A: {} }).asks('A', options);
    sim.answer('Q1', '2');
    return sim.status.questions.at(-1).choice;
  };
  expect(choiceAmong(['SQLite', 'PostgreSQL'])).toBe('PostgreSQL');
  expect(choiceAmong(['3 retries', '5 retries'])).toBeNull();
});
