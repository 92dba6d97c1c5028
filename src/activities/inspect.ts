// Inspection: when a work pass reports "done", its diff is checked before anything is spent on review or gates. A fault
// fails the attempt, and a change that needs a missing permission goes to the owner.

import type { ItemInput } from '../loop/jobs/inputs.ts';
import type { Work } from '../loop/schema/loop.ts';
import type { ItemSpec } from '../loop/schema/plan.ts';
import { allGates } from '../loop/state/checks.ts';
import { mayBeEmpty } from '../loop/state/items.ts';
import { KINDS } from '../loop/state/kinds.ts';
import { permits } from '../loop/state/permissions.ts';
import { changedFiles } from '../repo/diff.ts';
import { listPaths } from '../repo/files.ts';
import { putText } from '../repo/records/texts.ts';
import type { Repository } from '../repo/repository.ts';
import { plainMerge } from '../verify/diff/plain-merge.ts';
import { compareChanges } from '../verify/diff/same-change.ts';
import { checksAt, checksOfBareTests } from '../verify/inference/infer.ts';
import { inspectChange } from '../verify/inspect/inspection.ts';
import { mayBeCode } from '../verify/project/code-files.ts';
import { testFileMatcher } from '../verify/project/test-files.ts';
import type { Pass } from './runtime/pass.ts';
import { permissionOf } from './runtime/read-inputs.ts';
import { storeFailure, storeMissingPermission } from './runtime/store-results.ts';

export async function inspect(pass: Pass, input: ItemInput, spec: ItemSpec, work: Work) {
  const { repo, settings } = pass;
  const { item, checks, signoffs } = input;
  const merge = item.origin.is === 'merge' ? await plainMerge(repo, work, item.origin.commit) : null;
  const { faults, evidence } = await inspectChange(repo, {
    ...{ base: merge?.commit ?? work.base, commit: work.commit },
    ...{ item: spec, settings, checks, mayBeEmpty: mayBeEmpty(item) },
  });
  const ungated = await missingGateFaults(pass, input, spec, work);
  const refusals = [...(merge?.unresolved ?? []), ...faults, ...ungated];
  if (refusals.length > 0) {
    const failure = await storeFailure(pass, 'refused', refusals.join('\n'));
    return { is: 'failed', failure, launchError: null } as const;
  }
  const permission = await permissionOf(repo, item, signoffs);
  const lacking = evidence.filter((violation) => !permits(permission, violation));
  const needed = evidence.map(({ tests: _, ...used }) => used);
  const violations = needed.length > 0 ? await putText(repo, needed) : undefined;
  const missing = lacking.length > 0 ? await storeMissingPermission(repo, lacking) : null;
  const { work: earlier, conflicted } = item.latest;
  const mayBeSame = earlier && !merge && (conflicted || item.history.fallback);
  const against = mayBeSame ? await compareChanges(repo, earlier, work) : undefined;
  const needsPrecheck = (await gainsByPrecheck(repo, input, spec, work)) || undefined;
  return { is: 'done', work: { ...work, violations, needsPrecheck }, missing, against } as const;
}

/** With no review to save and no code to mutate, the merge queue's own run of the gates is just as cheap. */
async function gainsByPrecheck(repo: Repository, input: ItemInput, spec: ItemSpec, work: Work) {
  const { item, isReviewed, checks } = input;
  if (!KINDS[item.kind].lands || item.origin.is === 'merge') return false;
  const hasGates = spec.check !== undefined || Object.keys(allGates(work.inferred ?? checks)).length > 0;
  if ((isReviewed && hasGates) || item.history.reviewerTests) return true;
  const changes = await changedFiles(repo, work.base, work.commit);
  return changes.some(({ path, mode, oldMode }) => mayBeCode({ path, mode: mode || oldMode }));
}

const MANIFESTS =
  'go.mod, Cargo.toml, pyproject.toml, a package.json with a test script, or a Makefile with a test target';

export const NO_GATES = `There are no gates yet. The engine will infer them from what you leave at the root: ${MANIFESTS}.`;

/** In a loop with no gates, as in an empty folder, the gates for a change are inferred from its own files. */
export async function impliedGates({ repo }: Pass, input: ItemInput, tree: string) {
  if (!input.infersGates) return undefined;
  const hasSetup = input.checks.setup !== null;
  const byManifest = await checksAt(repo, tree, { hasSetup });
  if (Object.keys(byManifest.gates).length > 0) return byManifest;
  // Tests that were there before may need another runner, or be red already.
  if (await checksOfBareTests(repo, input.tip, hasSetup)) return undefined;
  return (await checksOfBareTests(repo, tree, hasSetup)) ?? undefined;
}

/** A new project, or a project's first tests, must come with a way to run them. */
async function missingGateFaults({ repo, settings }: Pass, input: ItemInput, spec: ItemSpec, work: Work) {
  if (!input.infersGates || work.inferred || spec.check || !KINDS[spec.kind].bringsTests) return [];
  const isTest = testFileMatcher(settings.tests);
  const [before, after] = [await listPaths(repo, work.base), await listPaths(repo, work.commit)];
  const isFirst = before.length === 0 || (after.some(isTest) && !before.some(isTest));
  if (!isFirst) return [];
  return [`Nothing says how to test this change. Add tests, and at the root one of: ${MANIFESTS}.`];
}
