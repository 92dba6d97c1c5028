import { grouped } from '../lists.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import type { Checks } from '../loop/schema/texts.ts';
import { listed, paragraphs } from '../text.ts';
import { describeFailure } from './gates/failure.ts';
import { despiteKnownFlakes } from './gates/flakes.ts';
import { CHECK, failuresOf, type GateResult, type KnownReds, subjectOf } from './gates/gate.ts';
import { knownRedsOf, newReds } from './gates/judgement.ts';
import { GateRunner } from './gates/runner.ts';
import type { RunContext } from './workbench/workbench.ts';

type Delivery = { commit: string; checks: Checks; knownReds: KnownReds; items?: ItemSpec[] };

/**
 * Runs the gates on the tip in a fresh workspace, to show that it needs nothing that was left in a reused one.
 * The checks of `items` follow, since a later item may have broken one.
 */
export async function verifyDelivery(
  context: RunContext,
  { commit, checks, knownReds, items = [] }: Delivery,
) {
  await using runner = new GateRunner(context, 'fresh');
  const subject = subjectOf(commit, checks);
  for (const gate of subject.gates) {
    const warm = await runner.stored(subject, gate);
    const redsOf = (result: GateResult) => newReds(result, knownRedsOf(knownReds, gate), warm);
    const result = await runner.rerun(subject, gate);
    // Only a known flake is rerun: another test might pass the second time only because of what the first run left.
    const failure = await despiteKnownFlakes({ runner, subject, gate, redsOf }, result, commit);
    if (failure.failures.length > 0) return { is: 'red', detail: describeFailure(failure) } as const;
  }
  const broken: { ids: string[]; command: string; detail: string }[] = [];
  for (const [command, owners] of grouped(items, ({ check }) => check)) {
    if (!command) continue;
    const gate = { name: CHECK, command };
    const result = await runner.rerun(subject, gate);
    if (result.green) continue;
    const note = `It is the check of ${owners[0].id} (${owners[0].title}), and passed when that landed.`;
    const detail = describeFailure({ gate, result, failures: failuresOf(result), note });
    broken.push({ ids: owners.map(({ id }) => id), command, detail });
  }
  if (broken.length === 0) return { is: 'green' } as const;
  // One repair must pass them all, since a second red goes to the owner.
  const command = broken.map((one) => (broken.length > 1 ? `(${one.command}\n)` : one.command)).join(' && ');
  const ids = listed(
    broken.flatMap(({ ids }) => ids),
    3,
  );
  return {
    is: 'red',
    detail: paragraphs(...broken.map(({ detail }) => detail)),
    broken: { ids, command },
  } as const;
}
