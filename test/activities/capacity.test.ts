import { setImmediate as settle } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { gateCapacity } from '../../src/activities/runtime/capacity.ts';

/** A machine that `atOnce` gates fill. A claim's name begins with its loop's: A1 and A2 are loop A's. */
function machine(atOnce) {
  const claims = new Map();
  const end = async (name) => {
    claims.get(name).cancel.abort();
    claims.get(name).slot?.[Symbol.dispose]();
    claims.delete(name);
    await settle();
  };
  onTestFinished(async () => {
    for (const name of [...claims.keys()]) await end(name);
  });
  return {
    end,
    async ask(...names) {
      for (const name of names) {
        const claim = { cancel: new AbortController(), slot: null };
        claims.set(name, claim);
        gateCapacity.claim(name[0], atOnce[name[0]], claim.cancel.signal).then(
          (slot) => Object.assign(claim, { slot }),
          () => {},
        );
      }
      await settle();
    },
    running: () => [...claims].filter(([, { slot }]) => slot).map(([name]) => name),
  };
}

test('a loop that fills the machine cannot starve a later one, which gets the slots that come free', async () => {
  const { ask, end, running } = machine({ A: 4, B: 4 });
  await ask('A1', 'A2', 'A3', 'A4', 'A5', 'B1', 'B2', 'B3');
  expect(running()).toEqual(['A1', 'A2', 'A3', 'A4', 'B1']);

  await end('A1');
  expect(running()).toEqual(['A2', 'A3', 'A4', 'B1']);
  await end('A2');
  expect(running()).toEqual(['A3', 'A4', 'B1', 'B2']);
  await end('A3');
  expect(running()).toEqual(['A4', 'A5', 'B1', 'B2']);
});

test('a gate that uses every processor leaves no room for a second of its loop', async () => {
  const { ask, end, running } = machine({ A: 1 });
  await ask('A1', 'A2');
  expect(running()).toEqual(['A1']);
  await end('A1');
  expect(running()).toEqual(['A2']);
});

test('a claim that is cancelled while it waits takes no slot', async () => {
  const { ask, end, running } = machine({ A: 1 });
  await ask('A1', 'A2', 'A3');
  await end('A2');
  await end('A1');
  expect(running()).toEqual(['A3']);
});
