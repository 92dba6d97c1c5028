// Decides whether a commit's gates are green enough to land on its parent.
import { among, namesOf, ownName, without } from '../reports/report.ts';
import type { Failure } from './failure.ts';
import { excuseFlakes, flakeLabel, MIXED_NOTE, passesInARow } from './flakes.ts';
import { failuresOf, type Gate, type GateResult, type Subject } from './gate.ts';
import type { GateRunner } from './runner.ts';

/** Test names, by gate. */
export type KnownReds = Record<string, string[]>;

export type Gated = { gate: Gate; result: GateResult };

export type Judgement = { is: 'green'; gated: Gated[]; flakes: string[] } | { is: 'red'; failure: Failure };

export function knownRedsOf(knownReds: KnownReds, gate: Gate): string[] {
  return Object.hasOwn(knownReds, gate.name) ? (knownReds[gate.name] ?? []) : [];
}

/** The failures that count: all but the known reds that were still red `before`, moved or not. */
export function newReds(result: GateResult, known: string[], before: GateResult | null): string[] {
  const failures = failuresOf(result);
  if (!before?.report?.complete)
    return without(failures, without(known, namesOf(before?.report ?? null, 'passed')));
  const stillRed = among(namesOf(before.report, 'failed'), known, ownName);
  const others = without(failures, stillRed);
  const departed = without(stillRed, namesOf(result.report));
  const arrived = without(others, namesOf(before.report));
  return without(others, among(arrived, departed, ownName));
}

/** Stops at the first red gate. The parent's results are asked for only where they can change the answer. */
export async function judgeGates(
  runner: GateRunner,
  { subject, parent, knownReds }: { subject: Subject; parent: Subject; knownReds: KnownReds },
): Promise<Judgement> {
  const gated: Gated[] = [];
  const flakes: string[] = [];
  for (const gate of subject.gates) {
    const known = knownRedsOf(knownReds, gate);
    const parentGate = parent.gates.find(({ name }) => name === gate.name);
    const redsOf = async (result: GateResult): Promise<string[]> => {
      const mayBeKnown = among(failuresOf(result), known, ownName).length > 0;
      return newReds(
        result,
        known,
        mayBeKnown && parentGate ? await runner.result(parent, parentGate) : null,
      );
    };
    let result = await runner.result(subject, gate);
    const failures = await redsOf(result);
    if (failures.length > 0) {
      const mayBeFlaky =
        result.end === 'exit' && result.reruns !== 'failed' && parentGate?.command === gate.command;
      if (!mayBeFlaky) return { is: 'red', failure: { gate, result, failures } };
      const isAcceptable = async (rerun: GateResult) => (await redsOf(rerun)).length === 0;
      const investigate = result.reruns === 'mixed' ? passesInARow : excuseFlakes;
      const excuse = await investigate(runner, { subject, parent, gate, suspects: failures, isAcceptable });
      result = excuse.is === 'flaky' ? excuse.result : { ...result, reruns: excuse.is };
      await runner.store(subject, gate, result);
      const note = excuse.is === 'mixed' ? MIXED_NOTE : undefined;
      if (excuse.is !== 'flaky') return { is: 'red', failure: { gate, result, failures, note } };
      flakes.push(...failures.map((test) => flakeLabel(gate, test)));
    }
    gated.push({ gate, result });
  }
  return { is: 'green', gated, flakes };
}
