// Decides whether a commit's gates are green enough to land on its parent.

import { among, without } from '../../lists.ts';
import { ownName, testNames } from '../reports/report.ts';
import type { GateFailure } from './failure.ts';
import { excuseFlakes, MIXED_NOTE, passesInARow } from './flakes.ts';
import type { ChangeOnParent, Gate, GateResult, GateRun, KnownReds, Subject } from './gate.ts';
import { CHECK, failuresOf, WHOLE_GATE } from './gate.ts';
import { runHooks } from './hooks.ts';
import { mayLackFile, quickestFirst } from './order.ts';
import type { GateRunner } from './runner.ts';

type Judgement = { is: 'green'; gated: GateRun[]; flakes: string[] } | { is: 'red'; failure: GateFailure };

export const knownRedsOf = (reds: KnownReds, { name }: Gate) =>
  (Object.hasOwn(reds, name) && reds[name]) || [];

/** The failures that count: all except known reds that were still red in `before`, even if they have moved since. */
export function newReds(result: GateResult, known: string[], before: GateResult | null): string[] {
  const failures = failuresOf(result);
  const passed = testNames(before?.report, 'passed');
  if (!before?.report?.complete) return without(failures, without(known, passed));
  const stillRed = among(testNames(before.report, 'failed'), known, ownName);
  const others = without(failures, stillRed);
  const departed = without(stillRed, testNames(result.report));
  const arrived = without(others, testNames(before.report));
  return without(others, among(arrived, departed, ownName));
}

/** The gates and the item's check, with the quickest first. */
export function gatesInOrder(loopId: string, { subject, item }: ChangeOnParent): Gate[] {
  return quickestFirst(loopId, subject.gates, item?.check ? { name: CHECK, command: item.check } : undefined);
}

/** The gates, the item's check and the commit hooks, up to the first that is red. */
export async function judge(runner: GateRunner, change: ChangeOnParent): Promise<Judgement> {
  const { subject, parent, item } = change;
  const judgement = await judgeGates(runner, change, gatesInOrder(runner.context.repo.loopId, change));
  if (judgement.is === 'red' || !item) return judgement;
  const failure = await runHooks(runner, {
    subject,
    parent: parent.commit,
    branch: change.baseBranch ?? null,
  });
  return failure ? { is: 'red', failure } : judgement;
}

/** The gate's result. If it ran ahead of its turn and seems to lack a file, it is run again after those before it. */
async function resultInTurn(runner: GateRunner, subject: Subject, gate: Gate): Promise<GateResult> {
  const result = await runner.result(subject, gate);
  if (result.inTurn || !failuresOf(result).includes(WHOLE_GATE) || !mayLackFile(gate, result)) return result;
  const position = subject.gates.indexOf(gate);
  const earlier = subject.gates.slice(0, position === -1 ? undefined : position);
  if (earlier.every((one) => runner.hasRun(subject, one))) return result;
  for (const one of earlier) {
    const ran = await runner.rerun(subject, one);
    if (!(await runner.stored(subject, one))) await runner.store(subject, one, ran);
  }
  const inTurn = {
    ...(await runner.execute(subject, await runner.workbenchAt(subject), gate)),
    inTurn: true,
  };
  await runner.store(subject, gate, inTurn);
  return inTurn;
}

/** Runs `gates` up to the first that is red. The parent's results are asked for only where they can change the answer. */
export async function judgeGates(
  runner: GateRunner,
  change: ChangeOnParent,
  gates: Gate[],
): Promise<Judgement> {
  const { subject, parent, knownReds } = change;
  const gated: GateRun[] = [];
  const flakes: string[] = [];
  for (const gate of gates) {
    const known = knownRedsOf(knownReds, gate);
    const parentGate = parent.gates.find(({ name }) => name === gate.name);
    // The parent need not have passed a full gate. What fails there too is left to the item that is to mend it.
    const mayBeRed = gate.isFull && change.repairs?.gate !== gate.name && !change.item?.gates?.[gate.name];
    const redsOf = async (result: GateResult): Promise<string[]> => {
      const mayBeKnown = among(failuresOf(result), known, ownName).length > 0 || (mayBeRed && !result.green);
      const before = mayBeKnown && parentGate ? await runner.result(parent, parentGate) : null;
      return newReds(result, mayBeRed ? testNames(before?.report, 'failed') : known, before);
    };
    let result = await resultInTurn(runner, subject, gate);
    const failures = await redsOf(result);
    if (failures.length > 0) {
      const mayBeFlaky = result.end === 'exit' && result.reruns !== 'failed';
      if (!mayBeFlaky || parentGate?.command !== gate.command)
        return { is: 'red', failure: { gate, result, failures } };
      const job = { runner, subject, gate, redsOf };
      const outcome = await (result.reruns === 'mixed'
        ? passesInARow(job)
        : excuseFlakes(job, parent, failures));
      result = outcome.is === 'flaky' ? outcome.result : { ...result, reruns: outcome.is };
      await runner.store(subject, gate, result);
      const note = outcome.is === 'mixed' ? MIXED_NOTE : undefined;
      if (outcome.is !== 'flaky') return { is: 'red', failure: { gate, result, failures, note } };
      flakes.push(...failures.map((test) => (test === WHOLE_GATE ? gate.name : `${gate.name}: ${test}`)));
    }
    gated.push({ gate, result });
  }
  const placeOf = ({ gate }: GateRun) => (gate.name === CHECK ? gates.length : subject.gates.indexOf(gate));
  return { is: 'green', gated: gated.sort((a, b) => placeOf(a) - placeOf(b)), flakes };
}
