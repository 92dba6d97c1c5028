// In a loop with no gates, as in an empty folder, the gates for a change are inferred from its own files.
import type { ItemInput } from '../../loop/jobs/inputs.ts';
import type { Work } from '../../loop/schema/loop.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import type { Checks } from '../../loop/schema/texts.ts';
import { KINDS } from '../../loop/state/kinds.ts';
import { listPaths } from '../../repo/diff.ts';
import { checksAt, checksOfBareTests } from '../../verify/project/inferred-checks.ts';
import { testFileMatcher } from '../../verify/project/test-files.ts';
import type { Pass } from '../runtime/pass.ts';

const MANIFESTS =
  'go.mod, Cargo.toml, pyproject.toml, a package.json with a test script, or a Makefile with a test target';

export const NO_GATES = `There are no gates yet. The engine will infer them from what you leave at the root: ${MANIFESTS}.`;

export async function impliedGates(
  { repo }: Pass,
  input: ItemInput,
  tree: string,
): Promise<Checks | undefined> {
  if (!input.infersGates) return undefined;
  const hasSetup = input.checks.setup !== null;
  const byManifest = await checksAt(repo, tree, hasSetup);
  if (Object.keys(byManifest.gates).length > 0) return byManifest;
  // Tests that were there before may need another runner, or be red already.
  if (await checksOfBareTests(repo, input.tip, hasSetup)) return undefined;
  return (await checksOfBareTests(repo, tree, hasSetup)) ?? undefined;
}

/** A new project, or a project's first tests, must come with a way to run them. */
export async function missingGateFaults(
  { repo, settings }: Pass,
  input: ItemInput,
  spec: ItemSpec,
  work: Work,
) {
  if (!input.infersGates || work.inferred || spec.check || !KINDS[spec.kind].bringsTests) return [];
  const isTest = testFileMatcher(settings.tests);
  const [before, after] = [await listPaths(repo, work.base), await listPaths(repo, work.commit)];
  const isFirst = before.length === 0 || (after.some(isTest) && !before.some(isTest));
  return isFirst
    ? [`Nothing says how to test this change. Add tests, and at the root one of: ${MANIFESTS}.`]
    : [];
}
