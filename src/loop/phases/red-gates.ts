// A gate that is red on the base is off until an item mends it, and stays off only on the owner's word.

import type { Loop } from '../schema/loop.ts';
import { addItems, engineItem, isClosed, updateItem } from '../state/items.ts';
import { checksOf } from '../state/limits.ts';
import { APPROVE, ask, DROP, MEND, withdraw } from '../state/questions.ts';

const lastAskedAbout = ({ questions }: Loop, gate: string) =>
  questions.findLast(({ topic }) => 'gate' in topic && topic.gate === gate);

const withGate = (loop: Loop, gate: string, command: string | null): Loop => ({
  ...loop,
  gateChanges: { ...loop.gateChanges, [gate]: command },
});

/** Carries out the verdicts of the sign-off round. */
export function settleRedGates(loop: Loop): Loop {
  let settled = loop;
  const toMend: string[] = [];
  for (const { gate, builtBy } of loop.round?.red ?? []) {
    const asked = lastAskedAbout(loop, gate);
    const choice = asked?.verdict?.choice;
    if (builtBy) settled = deferGate(settled, gate, builtBy);
    else if (choice === DROP) settled = withGate(settled, gate, null);
    else if (choice === APPROVE && asked?.topic.is === 'knownReds') {
      settled = { ...settled, knownReds: { ...settled.knownReds, [gate]: asked.topic.tests } };
    } else toMend.push(gate);
  }
  return mendFirst(settled, toMend);
}

function mendFirst(loop: Loop, gates: string[]): Loop {
  if (gates.length === 0) return loop;
  const mend = engineItem(loop, 'mend', `Make the red gates pass: ${gates.join(', ')}`, { is: 'mend' });
  const items = loop.items.map((item) =>
    isClosed(item) || item.origin.is === 'merge' ? item : { ...item, after: [...item.after, mend.id] },
  );
  return gates.reduce((next, gate) => deferGate(next, gate, mend.id), addItems({ ...loop, items }, [mend]));
}

/** The gate is off until `item` lands, and `item` must pass it. */
function deferGate(loop: Loop, gate: string, item: string): Loop {
  const command = checksOf(loop).gates[gate];
  if (command === undefined) return loop;
  const carried = updateItem(loop, item, ({ gates }) => ({ gates: { [gate]: command, ...gates } }));
  return withGate(carried, gate, null);
}

/** The gates that are off, and that no item is left to turn on. */
export function gatesOff({ gateChanges, items }: Loop): string[] {
  return Object.keys(gateChanges).filter(
    (gate) => gateChanges[gate] === null && !items.some((item) => !isClosed(item) && gate in item.gates),
  );
}

/** As when the item that was to mend one is dropped. The question goes if the gate comes back in another way. */
export function askAboutGatesOff(loop: Loop): Loop {
  if (loop.oldRun) return loop;
  const off = gatesOff(loop);
  return off.reduce(
    (next, gate) => {
      const asked = lastAskedAbout(next, gate);
      const isKnown = asked && (asked.verdict === null || asked.verdict.choice === DROP);
      return isKnown ? next : ask(next, { topic: { is: 'gateOff', gate }, options: [MEND, DROP] });
    },
    withdraw(loop, (topic) => topic.is === 'gateOff' && !off.includes(topic.gate)),
  );
}

export function mendAfterAll(loop: Loop, gate: string): Loop {
  const carried = loop.items.findLast(({ gates }) => gate in gates)?.gates[gate];
  const command = carried ?? checksOf({ ...loop, gateChanges: {} }).gates[gate] ?? null;
  return mendFirst(withGate(loop, gate, command), [gate]);
}
