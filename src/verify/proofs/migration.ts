// A migration replaces a gate's command, and must keep its tests.

import { without } from '../../lists.ts';
import { listed } from '../../text.ts';
import { CHECK, type GateResult } from '../gates/gate.ts';
import { NAME_SEPARATOR, ownName, testNames } from '../reports/report.ts';
import type { ProofContext, ProofResult } from './context.ts';

const NOT_COMPARED = 'the old and new gates could not be compared, as one does not count its tests';

export function isMigration({ subject, parent }: ProofContext): boolean {
  const commands = new Map(parent.gates.map(({ name, command }) => [name, command]));
  return subject.gates.some(({ name, command }) => commands.has(name) && commands.get(name) !== command);
}

/** A new runner names tests in its own way, so a migration must keep the number that pass. No permission waives this. */
export async function compareMigration({ runner, parent, gated }: ProofContext): Promise<ProofResult> {
  const oldCommands = parent.gates.map(({ command }) => command);
  const fresh = gated.filter(({ gate }) => gate.name !== CHECK && !oldCommands.includes(gate.command));
  const before: GateResult[] = [];
  for (const old of parent.gates)
    if (fresh.some(({ gate }) => gate.name === old.name)) before.push(await runner.result(parent, old));
  const after = fresh.map(({ result }) => result);
  const [had, has] = [passingCount(before), passingCount(after)];
  if (had === null || has === null) return { is: 'found', text: NOT_COMPARED };
  if (has >= had)
    return { is: 'found', text: `${has} tests pass in the new gate, and ${had} did in the old` };

  const missing = without(before.flatMap(passingLeaves), after.flatMap(passingLeaves), ownName);
  const canName = missing.length > 0 && after.some(({ report }) => report);
  const which = canName ? ` Missing: ${listed(missing)}.` : '';
  const text = `The old gate had ${had} passing tests, and the new one has ${has}. A migration must carry every one over.${which}`;
  return { is: 'refused', text };
}

/** Some runners count a test that only holds others, and some do not. */
function passingLeaves({ report }: GateResult): string[] {
  const holderOf = (name: string) => name.split(NAME_SEPARATOR).slice(0, -1).join(NAME_SEPARATOR);
  const holders = new Set(testNames(report).map(holderOf));
  return testNames(report, 'passed').filter((name) => !holders.has(name));
}

const TOTAL = /(?<=^|\s)\d+(?= pass(ed|ing)\b)|(?<=^ℹ pass )\d+/;

/** From the reports, or else from totals such as "12 passed". Null if no gate gives either. */
function passingCount(results: GateResult[]): number | null {
  const counts = results.flatMap((result) => {
    if (result.report) return [passingLeaves(result).length];
    const lines = result.output.split('\n').filter((line) => !/Test (Files|Suites)/.test(line));
    return lines.flatMap((line) => TOTAL.exec(line)?.[0] ?? []).map(Number);
  });
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null;
}
