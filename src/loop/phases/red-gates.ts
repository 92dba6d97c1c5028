// A gate that is red on the base is off until an item fixes it. It stays off only if the owner says so.
import type { Loop, Round } from '../schema/loop.ts';
import { allGates, checksOf, overrideGates, updateChecks } from '../state/checks.ts';
import { addItems, engineItem, isClosed, updateItem } from '../state/items.ts';
import { APPROVE, ask, DROP, MEND, withdraw } from '../state/questions.ts';

const lastAskedAbout = ({ questions }: Loop, gate: string) =>
  questions.findLast(({ topic }) => 'gate' in topic && topic.is !== 'slowGate' && topic.gate === gate);

/** Carries out the verdicts of the sign-off round. */
export function settleRedGates(loop: Loop, red: Round['red']): Loop {
  let settled = loop;
  const toFix: string[] = [];
  for (const { gate, builtBy } of red) {
    const asked = lastAskedAbout(loop, gate);
    const choice = asked?.verdict?.choice;
    if (builtBy) settled = deferGate(settled, gate, builtBy);
    else if (choice === DROP) settled = overrideGates(settled, { [gate]: null });
    else if (choice === APPROVE && asked?.topic.is === 'knownReds')
      settled = updateChecks(settled, {
        knownReds: { ...settled.checks.knownReds, [gate]: asked.topic.tests },
      });
    else toFix.push(gate);
  }
  return fixFirst(settled, toFix);
}

/** Adds an item that makes these gates pass, and has every other item wait for it. */
function fixFirst(loop: Loop, gates: string[]): Loop {
  if (gates.length === 0) return loop;
  const fix = engineItem(loop, 'mend', `Make the red gates pass: ${gates.join(', ')}`, { is: 'mend' });
  const items = loop.items.map((item) =>
    isClosed(item) || item.origin.is === 'merge' ? item : { ...item, after: [...item.after, fix.id] },
  );
  return gates.reduce((next, gate) => deferGate(next, gate, fix.id), addItems({ ...loop, items }, [fix]));
}

/** The gate is off until `item` lands, and `item` must pass it. */
function deferGate(loop: Loop, gate: string, item: string): Loop {
  const command = allGates(checksOf(loop))[gate];
  if (command === undefined) return loop;
  const carried = updateItem(loop, item, ({ gates }) => ({ gates: { [gate]: command, ...gates } }));
  return overrideGates(carried, { [gate]: null });
}

/** The gates that are off, and that no remaining item will turn on. */
export function gatesOff({ checks: { overrides }, items }: Loop): string[] {
  return Object.keys(overrides).filter(
    (gate) => overrides[gate] === null && !items.some((item) => !isClosed(item) && gate in item.gates),
  );
}

/** This happens when the item that was to fix a gate is dropped. The question is withdrawn if the gate comes back. */
export function askAboutGatesOff(loop: Loop): Loop {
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

export function fixGateThatIsOff(loop: Loop, gate: string): Loop {
  const carried = loop.items.findLast(({ gates }) => gate in gates)?.gates[gate];
  const command = carried ?? allGates(checksOf(updateChecks(loop, { overrides: {} })))[gate] ?? null;
  return fixFirst(overrideGates(loop, { [gate]: command }), [gate]);
}
