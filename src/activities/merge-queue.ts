// The steps of the merge queue (build, verify and land), and the last run of the gates before delivery.

import type { Activities } from '../loop/jobs/activities.ts';
import { ItemSpec, LONGEST_TITLE } from '../loop/schema/plan.ts';
import { mayBeEmpty } from '../loop/state/items.ts';
import { withMutants } from '../loop/state/mutants.ts';
import { treeOf } from '../repo/commits.ts';
import { rewriteTip } from '../repo/history.ts';
import { buildCandidate } from '../repo/landing.ts';
import { getText, putText, readerOf } from '../repo/records/texts.ts';
import { openStorage } from '../storage/open.ts';
import { truncated } from '../text.ts';
import { verifyCandidate } from '../verify/candidate.ts';
import { changesSince } from '../verify/culprit.ts';
import { verifyDelivery } from '../verify/delivery.ts';
import { regenerateLockfiles } from '../verify/lockfiles.ts';
import { relocated } from '../verify/review/survivors.ts';
import { noteGatedCommit } from '../verify/workbench/logs.ts';
import { activity } from './runtime/activity.ts';
import { gateCapacity } from './runtime/capacity.ts';
import { permissionOf, readKnownReds, readSpec } from './runtime/read-inputs.ts';
import { openRunContext } from './runtime/run-context.ts';
import { storeFailure, storeMissingPermission, storeText } from './runtime/store-results.ts';

export const build: Activities['build'] = activity(async (input) => {
  const context = await openRunContext(input);
  const { repo } = context;
  const { item, parent, checks } = input;
  const { commit } = input.work;
  const merge = item.origin.is === 'merge';
  const conflict = async (detail: string) => ({
    is: 'conflict' as const,
    failure: await storeFailure(context, 'conflict', detail),
  });

  const candidate = await buildCandidate(repo, { parent, commit, merge });
  if (candidate.is === 'conflict') {
    const clash = { parent, commit, conflict: candidate, setup: checks.setup };
    const regenerated = !merge && (await regenerateLockfiles(context, clash));
    if (regenerated) return { is: 'built', commit: regenerated };
    const files = `The change conflicts with what has landed since, in: ${candidate.files.join(', ')}`;
    const others = !merge && (await changesSince(repo, input.work.base, parent, candidate.files));
    return conflict(others ? `${files}\nIt conflicts with ${others}.` : files);
  }
  if (!mayBeEmpty(item) && (await treeOf(repo, candidate.commit)) === (await treeOf(repo, parent))) {
    return conflict('Another item has landed the very same change, so this one would change nothing.');
  }
  return candidate;
});

/** The score that a search gives to a change that passes the gates but is unproven. */
const UNPROVEN = 0.25;

export const verify: Activities['verify'] = activity(async (input) => {
  const context = await openRunContext(input);
  const { repo } = context;
  const { item, work, parent, checks, parentChecks } = input;
  using _slot = await gateCapacity.claim(input.loop, input.gatesAtOnce, context.signal);
  await noteGatedCommit(input.loop, item, input.commit, input.ahead);
  // If it is red there, it is also gated on its own base.
  if (work.commit !== input.commit) await noteGatedCommit(input.loop, item, work.commit);
  const full = item.origin.is === 'repair' ? item.origin.full : undefined;
  const verification = await verifyCandidate(context, {
    ...{ candidate: input.commit, parent, work, checks, parentChecks, bringsGates: input.bringsGates },
    baseBranch: input.baseBranch,
    mayLandUnproven: item.history.mayLandUnproven,
    seenAt: item.seen?.commit,
    hasRoom: input.gatesAtOnce >= 4,
    repairs: full && { gate: full.gate, tests: await getText(repo, full.tests) },
    proofBase: item.history.splitAt ?? parent,
    item: item.origin.is === 'merge' ? null : await readSpec(repo, item),
    knownReds: await readKnownReds(repo, input),
    permission: await permissionOf(repo, item, input.signoffs),
    proof: item.latest.proof ? await getText(repo, item.latest.proof) : null,
  });
  // A failure in the owner's own commits goes to a pass, and costs no attempt.
  const isOwners = item.origin.is === 'merge' && item.passes === 0;
  const refusal = async (why: string, unproven?: boolean) => ({
    ...(await storeFailure(context, 'refused', why)),
    passing: UNPROVEN,
    unproven,
  });

  switch (verification.is) {
    case 'green': {
      const inspected = work.violations ? await getText(repo, work.violations) : [];
      const violations = [...verification.proof.permissionsUsed, ...inspected];
      const distinct = new Map(violations.map((used) => [`${used.rule} ${used.path}`, used]));
      const gated = { ...verification.proof, permissionsUsed: [...distinct.values()] };
      // A proof that was made on another parent has them already.
      // The tests that a repair makes pass are its proof, although it is a chore.
      const mutants =
        !full && !gated.mutants && item.latest.mutants && (await getText(repo, item.latest.mutants));
      const proof = mutants ? withMutants(gated, await relocated(repo, mutants, input.commit)) : gated;
      const detail = `Nothing proves the change: ${proof.unproven}\nAdd a test that fails without it. If none can be written, say why in your summary.`;
      // Code that the gates do not run or pin only marks a change. It costs an attempt only where a test was due.
      const marks = [proof.unseen, proof.unpinned].filter(Boolean).join(' ') || null;
      const unproven = proof.unproven === marks ? null : await refusal(detail, true);
      return {
        is: 'green',
        proof: await putText(repo, proof),
        unproven,
        unseen: proof.unseen !== undefined,
        unpinned: proof.unpinned !== undefined,
        needsOwner: proof.needsOwner,
        isEmpty: mayBeEmpty(item) && (await treeOf(repo, input.commit)) === (await treeOf(repo, parent)),
      };
    }
    case 'red': {
      const { detail, signature, withOthers, passing } = verification;
      const culprit = withOthers && (verification.culprit ?? (await changesSince(repo, work.base, parent)));
      const preface = culprit
        ? `The change passed alone, but fails with what has landed since: ${culprit}.\n`
        : '';
      const failure = await storeFailure(context, 'gate', preface + detail, signature);
      return { is: 'red', failure: { ...failure, passing }, withOthers: withOthers || isOwners };
    }
    case 'refused':
      return {
        is: 'red',
        failure: await refusal(verification.detail, verification.unproven),
        withOthers: false,
      };
    case 'needs':
      return { is: 'needsPermission', missing: await storeMissingPermission(repo, verification.evidence) };
  }
});

export const land: Activities['land'] = activity(async ({ loop, from, to }) => {
  await (await openStorage(loop)).moveTip(from, to);
  return { tip: to };
});

export const replay: Activities['replay'] = activity(async (input) => {
  const storage = await openStorage(input.loop);
  const replayed = await rewriteTip(storage.repo, input);
  await storage.replaceTip(input.tip, replayed.tip);
  return replayed;
});

export const deliver: Activities['deliver'] = activity(async (input) => {
  const context = await openRunContext(input);
  using _slot = await gateCapacity.claim(input.loop, input.gatesAtOnce, context.signal);
  const knownReds = await readKnownReds(context.repo, input);
  const read = await readerOf(context.repo, input.specs);
  const result = await verifyDelivery(context, {
    ...input,
    knownReds,
    items: input.specs.map((spec) => read(spec)),
  });
  if (result.is === 'green') return result;
  const detail = await storeText(context, result.detail);
  if (!result.broken) return { is: 'red', detail };
  const title = truncated(`Make the check of ${result.broken.ids} pass again`, LONGEST_TITLE - 1);
  const spec = await putText(
    context.repo,
    ItemSpec.parse({ id: 'repair', title, check: result.broken.command }),
  );
  return { is: 'red', detail, repair: { title, spec } };
});
