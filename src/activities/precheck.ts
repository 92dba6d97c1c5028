// The step between inspection and review: the quick gates, the item's own tests, its same-output command, and then the mutants.
import type { Activities } from '../loop/jobs/activities.ts';
import type { PrecheckInput } from '../loop/jobs/inputs.ts';
import type { Prechecked } from '../loop/schema/outcomes.ts';
import { buildCandidate } from '../repo/landing.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { headlineOf } from '../text.ts';
import { withCurrentCopy } from '../verify/canary/records.ts';
import { compareOutput } from '../verify/comparison/same-output.ts';
import { withQuickGates } from '../verify/full-gates/items.ts';
import { describeFailure, shareOfGates, signatureOf } from '../verify/gates/failure.ts';
import { changeOnParent } from '../verify/gates/gate.ts';
import { GateRunner } from '../verify/gates/runner.ts';
import { mutateChange, precheckChange } from '../verify/precheck.ts';
import { proofContext } from '../verify/proofs/context.ts';
import { reviewerTestFault, subjectForTests } from '../verify/review/reviewer-tests.ts';
import { noteGatedCommit } from '../verify/workbench/logs.ts';
import { activity } from './runtime/activity.ts';
import { precheckCapacity } from './runtime/capacity.ts';
import { permissionOf, readKnownReds, readReviewerTests, readSpec } from './runtime/read-inputs.ts';
import { openRunContext } from './runtime/run-context.ts';
import { storeFailure } from './runtime/store-results.ts';

export const precheck: Activities['precheck'] = activity(async (input) => {
  const context = await openRunContext(input);
  using _slot = await precheckCapacity.claim(input.loop, input.gatesAtOnce, context.signal);
  await using runner = new GateRunner(context, 'gate');
  const { work, tip } = input;
  const first = await checkOn(runner, input, work.commit, work.base);
  if (first.is === 'green' || work.base === tip) return first;

  // The gates may have changed since the item's base, or need what has landed since.
  const candidate = await buildCandidate(context.repo, { parent: tip, commit: work.commit, merge: false });
  if (candidate.is === 'built') return await checkOn(runner, input, candidate.commit, tip);
  return { ...first, withOthers: true };
});

async function checkOn(
  runner: GateRunner,
  input: PrecheckInput,
  commit: string,
  base: string,
): Promise<Prechecked> {
  const { context } = runner;
  const { repo } = context;
  const { item, work } = input;
  await noteGatedCommit(input.loop, item, commit);
  const checks = withCurrentCopy(input.loop, input.checks);
  const knownReds = await readKnownReds(repo, input);
  const spec = await readSpec(repo, item);
  const request = await withQuickGates(runner, {
    ...{ candidate: commit, parent: base, proofBase: base, work, proof: null, checks, knownReds },
    parentChecks: withCurrentCopy(input.loop, input.parentChecks),
    item: spec,
    seenAt: item.seen?.commit,
    permission: await permissionOf(repo, item, input.signoffs),
  });
  const change = changeOnParent(request, commit, base);
  for (const test of await readReviewerTests(repo, item)) {
    const fault = !test.dropped && (await reviewerTestFault(runner, subjectForTests(commit, checks), test));
    if (fault)
      return {
        is: 'red',
        failure: await storeFailure(context, 'review', fault, headlineOf(fault)),
        withOthers: false,
      };
  }
  const failure = await precheckChange(runner, change, input);
  if (failure) {
    const stored = await storeFailure(context, 'gate', describeFailure(failure), signatureOf(failure));
    return { is: 'red', failure: { ...stored, passing: shareOfGates(failure, checks) }, withOthers: false };
  }

  const compared = { ...change, item: spec, gated: [] };
  const output = spec.sameOutput ? await compareOutput(await proofContext(runner, compared)) : null;
  if (output?.is === 'refused')
    return { is: 'red', failure: await storeFailure(context, 'refused', output.text), withOthers: false };

  const before = item.history.fallback?.mutants;
  const earlier = before && (await getText(repo, before)).survivors;
  const commands = { check: spec.check, sameOutput: output?.tester?.gate };
  const found = await mutateChange(runner, request, { kind: item.kind, ...commands, earlier: earlier || [] });
  return {
    is: 'green',
    mutants: await putText(repo, found),
    sendsBack: found.survivors.length > 0,
  };
}
