// The order in which gates run: the quick ones first, but none before a gate whose output it may need.

import type { Gate, GateResult } from './gate.ts';
import { isMuchSlower, measureOf } from './measures.ts';
import { mayBuild, namesTests, onlyReads } from './purpose.ts';

/** Whether `later` may use what `earlier` leaves in the workspace. */
function mayNeed(loopId: string, later: Gate, earlier: Gate): boolean {
  const leaves = measureOf(loopId, earlier)?.leaves;
  return mayBuild(earlier) || leaves === 'files' || (leaves === 'reports' && !onlyReads(later));
}

/** The gates that must have run in a workspace before `gate` does. Only a whole gate is worth a rerun of a suite. */
export function buildersOf(loopId: string, gates: Gate[], gate: Gate): Gate[] {
  const position = gates.findIndex(({ command }) => command === (gate.whole ?? gate.command));
  const isSlowSuite = (one: Gate) => one.isFull && namesTests(loopId, one);
  const earlier = gates.slice(0, position === -1 ? undefined : position).filter((one) => !isSlowSuite(one));
  const isWholeGate = position !== -1 && !gate.whole;
  return earlier.filter(
    (one) => mayNeed(loopId, gate, one) && (isWholeGate || mayBuild(one) || !namesTests(loopId, one)),
  );
}

/** By measured time. A gate that was never measured keeps its place, and the item's `check` counts as instant. */
export function quickestFirst(loopId: string, gates: Gate[], check?: Gate): Gate[] {
  const msOf = (gate: Gate) => measureOf(loopId, gate)?.ms ?? (gate === check ? 0 : Number.NaN);
  const ordered: Gate[] = [];
  for (const gate of check ? [...gates, check] : gates) {
    const barrier = ordered.findLastIndex((one) => Number.isNaN(msOf(one)) || mayNeed(loopId, gate, one));
    const slower = ordered.findIndex((one, index) => index > barrier && isMuchSlower(msOf(one), msOf(gate)));
    ordered.splice(slower === -1 ? ordered.length : slower, 0, gate);
  }
  return ordered;
}

const MISSING =
  /ENOENT|no such file|not found|cannot (find|open|access)|could not (find|open)|does not exist/i;

/** Whether a red gate that ran ahead of its turn may only have lacked a file, which a change can have a gate write. */
export const mayLackFile = (gate: Gate, { output, end }: GateResult): boolean =>
  end === 'exit' && (MISSING.test(output) || (output.trim() === '' && !onlyReads(gate)));
