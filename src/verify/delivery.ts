import type { Checks } from '../loop/texts.ts';
import { describeFailure } from './gates/failure.ts';
import { knownFlakes, RERUNS, rerunUntil } from './gates/flakes.ts';
import { type GateResult, subjectOf } from './gates/gate.ts';
import { type KnownReds, knownRedsOf, newReds } from './gates/judgement.ts';
import { GateRunner } from './gates/runner.ts';
import type { Site } from './workbench.ts';

/** Gates the tip in a fresh workspace, to show that it does not lean on anything that a warm one held. */
export async function verifyDelivery(
  site: Site,
  { commit, checks, knownReds }: { commit: string; checks: Checks; knownReds: KnownReds },
): Promise<{ is: 'green' } | { is: 'red'; detail: string }> {
  await using runner = new GateRunner(site, 'fresh');
  const subject = subjectOf(commit, checks);
  for (const gate of subject.gates) {
    const warm = await runner.stored(subject, gate);
    const redsOf = (result: GateResult) => newReds(result, knownRedsOf(knownReds, gate), warm);
    const result = await runner.rerun(subject, gate);
    const failures = redsOf(result);
    if (failures.length === 0) continue;
    // Only a known flake gets a rerun: a test that passes the second time may be living off the first.
    const flakes = await knownFlakes(site.repo, gate, commit);
    const reruns =
      result.end === 'exit' && failures.every((name) => flakes.includes(name)) ? RERUNS.knownFlake : 0;
    const isAcceptable = async (rerun: GateResult) => redsOf(rerun).length === 0;
    if (await rerunUntil(runner, { subject, gate, reruns, isAcceptable })) continue;
    return { is: 'red', detail: describeFailure({ gate, result, failures }) };
  }
  return { is: 'green' };
}
