// Inspection: when a work pass reports "done", its diff is checked before anything is spent on review or gates. A fault
// fails the attempt, and a change that needs a missing permission goes to the owner.

import type { ItemInput } from '../loop/jobs/inputs.ts';
import type { Work } from '../loop/schema/loop.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import { mayBeEmpty } from '../loop/state/items.ts';
import { permits } from '../loop/state/permissions.ts';
import { commitTree, mergeTrees } from '../repo/commits.ts';
import { readFileAt } from '../repo/diff.ts';
import { putText } from '../repo/records/texts.ts';
import type { Repository } from '../repo/repository.ts';
import { inspectChange } from '../verify/inspect/inspection.ts';
import type { Pass } from './runtime/pass.ts';
import { permissionOf } from './runtime/read-inputs.ts';
import { storeFailure, storeMissingPermission } from './runtime/store-results.ts';
import { missingGateFaults } from './work/inferred-gates.ts';

export async function inspect(pass: Pass, input: ItemInput, spec: ItemSpec, work: Work) {
  const { repo, settings } = pass;
  const { item, checks, signoffs } = input;
  const merge = item.origin.is === 'merge' ? await plainMerge(repo, work, item.origin.commit) : null;
  const { faults, evidence } = await inspectChange(repo, {
    ...{ base: merge?.commit ?? work.base, commit: work.commit },
    ...{ item: spec, settings, checks, mayBeEmpty: mayBeEmpty(item) },
  });
  const refusals = [
    ...(merge?.unresolved ?? []),
    ...faults,
    ...(await missingGateFaults(pass, input, spec, work)),
  ];
  if (refusals.length > 0) {
    return {
      is: 'failed',
      failure: await storeFailure(pass, 'refused', refusals.join('\n')),
      launchError: null,
    } as const;
  }
  const permission = await permissionOf(repo, item, signoffs);
  const lacking = evidence.filter((violation) => !permits(permission, violation));
  const needed = evidence.map(({ rule, path, version }) => ({ rule, path, version }));
  const violations = needed.length > 0 ? await putText(repo, needed) : undefined;
  return {
    is: 'done',
    work: { ...work, violations },
    missing: lacking.length > 0 ? await storeMissingPermission(repo, lacking) : null,
  } as const;
}

/** In a merge, the agent answers only for how its tree differs from git's own. The rest is the owner's work. */
async function plainMerge(repo: Repository, work: Work, theirs: string) {
  const { tree, conflicts } = await mergeTrees(repo, work.base, theirs);
  const texts = await Promise.all(conflicts.map((path) => readFileAt(repo, work.commit, path)));
  const marked = conflicts.filter((_, index) => /^(<{7}|>{7}) /m.test(texts[index] ?? ''));
  return {
    commit: await commitTree(repo, { tree, parents: [work.base], message: 'Merge, as git alone does it' }),
    unresolved: marked.map((path) => `${path} still has conflict markers. Resolve them.`),
  };
}
