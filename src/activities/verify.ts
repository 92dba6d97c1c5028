import { appendFile } from 'node:fs/promises';
import { loopPaths } from '../home/paths.ts';
import type { Activities } from '../loop/jobs/activities.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { verifyCandidate } from '../verify/candidate.ts';
import { activity, openRunContext } from './runtime/activity.ts';
import { gateCapacity } from './runtime/capacity.ts';
import { permissionOf, readKnownReds, readSpec } from './runtime/read-inputs.ts';
import { storeFailure, storeMissingPermission } from './runtime/store-results.ts';

/** The score that a search gives to a change that passes the gates but is unproven. */
const UNPROVEN = 0.25;

export const verify: Activities['verify'] = activity(async (input) => {
  const context = await openRunContext(input);
  const { repo } = context;
  const { item, work, parent, checks, parentChecks } = input;
  using _slot = await gateCapacity.claim(input.loop, input.gatesAtOnce, context.signal);
  await appendFile(loopPaths(input.loop).candidates, `${item.id} ${input.commit}\n`);
  const verification = await verifyCandidate(context, {
    ...{ candidate: input.commit, parent, work, checks, parentChecks, bringsGates: input.bringsGates },
    proofBase: item.history.splitAt ?? parent,
    item: item.origin.is === 'merge' ? null : await readSpec(repo, item),
    knownReds: await readKnownReds(repo, input),
    permission: await permissionOf(repo, item, input.signoffs),
    proof: item.latest.proof ? await getText(repo, item.latest.proof) : null,
  });
  // A failure in the owner's own commits goes to a pass, and costs no attempt.
  const isOwners = item.origin.is === 'merge' && item.passes === 0;

  switch (verification.is) {
    case 'green': {
      const violations = [
        ...verification.proof.permissionsUsed,
        ...(work.violations ? await getText(repo, work.violations) : []),
      ];
      const permissionsUsed = [
        ...new Map(
          violations.map((violation) => [`${violation.rule} ${violation.path}`, violation]),
        ).values(),
      ];
      const proof = { ...verification.proof, permissionsUsed };
      const detail = `The gates are green, but nothing proves the change: ${proof.unproven}\nAdd a test that fails without it. If none can be written, say why in your summary.`;
      const unproven =
        proof.unproven === null
          ? null
          : { ...(await storeFailure(context, 'refused', detail)), passing: UNPROVEN };
      return { is: 'green', proof: await putText(repo, proof), unproven };
    }
    case 'red': {
      const { detail, signature, withOthers, passing } = verification;
      const told = withOthers
        ? `The change passed alone, but fails with what has landed since.\n${detail}`
        : detail;
      return {
        is: 'red',
        failure: { ...(await storeFailure(context, 'gate', told, signature)), passing },
        withOthers: withOthers || isOwners,
      };
    }
    case 'refused':
      return {
        is: 'red',
        failure: { ...(await storeFailure(context, 'refused', verification.detail)), passing: UNPROVEN },
        withOthers: false,
      };
    case 'needs':
      return { is: 'needsPermission', missing: await storeMissingPermission(repo, verification.evidence) };
  }
});
