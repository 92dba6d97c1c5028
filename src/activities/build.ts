import type { Activities } from '../loop/jobs/activities.ts';
import { mayBeEmpty } from '../loop/state/items.ts';
import { treeOf } from '../repo/commits.ts';
import { buildCandidate } from '../repo/landing.ts';
import { regenerateLockfiles } from '../verify/lockfiles.ts';
import { activity, openRunContext } from './runtime/activity.ts';
import { storeFailure } from './runtime/store-results.ts';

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
    const regenerated =
      !merge &&
      (await regenerateLockfiles(context, { parent, commit, conflict: candidate, setup: checks.setup }));
    if (regenerated) return { is: 'built', commit: regenerated };
    return conflict(`The change conflicts with what has landed since, in: ${candidate.files.join(', ')}`);
  }
  if (!mayBeEmpty(item) && (await treeOf(repo, candidate.commit)) === (await treeOf(repo, parent))) {
    return conflict('Another item has landed the very same change, so this one would change nothing.');
  }
  return candidate;
});
