import { expect, test } from 'vitest';
import { NO_CHANGE } from '../../src/loop/items/plan-changes.ts';
import { Simulation } from './simulation.ts';

test('the check of an item that is added later is tried on the tip, even in a pause', () => {
  const sim = Simulation.running({ A: {} });
  sim.say({ is: 'pause' });
  sim.say({ is: 'change', change: { ...NO_CHANGE, add: sim.summaries({ B: { check: 'true' } }) } });
  expect(sim.inputOf('itemTrial')).toMatchObject({ id: 'B', commit: sim.loop.tip });
  sim.finish('itemTrial', { trial: sim.store({ warnings: ['It passes already.'], inputs: [] }) });
  expect(sim.running).toEqual([]);
  expect(sim.status.items[1].tried.warnings).toEqual(['It passes already.']);
});

test('the checks of landed items run at delivery, and a broken one gets a repair that must pass it', () => {
  const sim = Simulation.running({ A: { check: 'test -e a' }, B: { check: 'test -e b' } })
    .drop('B')
    .lands('A');
  const { specs } = sim.inputOf('delivery');
  expect(specs.map((spec) => sim.read(spec).check)).toEqual(['test -e a']);
  sim.finish('delivery', {
    is: 'red',
    detail: sim.store('Red.'),
    repair: { title: 'Mend it', spec: specs[0] },
  });
  expect(sim.status.items.at(-1)).toMatchObject({ id: 'repair-1', check: 'test -e a', state: 'working' });
  expect(sim.finishAll().status.phase).toBe('delivered');
});

test('a benchmark that cannot be measured parks its item, at no attempt', () => {
  const sim = Simulation.running({ A: { kind: 'perf', benchmark: 'sh bench.sh', gain: 2 } }).finish('work A');
  sim.finish('verify A', { unproven: sim.failure('Not measured.'), needsOwner: true });
  expect(sim.status.items[0]).toMatchObject({ state: 'parked', attempts: 0 });
});
