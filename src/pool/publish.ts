// Putting a loop on its pool's remote, and taking it off.

import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { raiseLedgerTo } from '../agents/journal/ledger.ts';
import { UserError } from '../errors.ts';
import { readTimetable } from '../home/loop-files.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { branchOf, docsBranchOf } from '../loop/state/names.ts';
import { asUserError, privateIgnoreRules } from '../repo/checkout/checkout.ts';
import { isAncestor } from '../repo/commits.ts';
import { commitDocs } from '../repo/records/doc-set.ts';
import { recordingOf } from '../repo/records/recording.ts';
import { getText } from '../repo/records/texts.ts';
import { DOCS, readRef, TIP } from '../repo/refs.ts';
import type { Repository } from '../repo/repository.ts';
import { packHooks } from '../verify/gates/hooks.ts';
import { mirroredRefs, pullUnlessGone } from './mirror.ts';
import {
  fetchRefs,
  loopName,
  type Mirror,
  NOTES,
  SHARED_BRANCH,
  swapRefs,
  withTransferLock,
} from './transport.ts';
import { upload } from './uploads.ts';
import { commitNotes } from './worker-notes.ts';

/** As they are now in the owner's checkout, or on a worker, as it was last told. */
export async function ownersNotes({ author, checkout, ownerGitDir, gitDir, hooks: laidOut }: Repository) {
  const [ignoreRules, hooks] = await Promise.all([
    ownerGitDir ? privateIgnoreRules(checkout) : readFile(join(gitDir, 'info', 'exclude'), 'utf8'),
    packHooks(laidOut ?? checkout),
  ]);
  return { author, ignoreRules, hooks, epoch: randomUUID() };
}

/**
 * Of two loops that are started under one name, only one gets the doc set's branch. A restored loop must go on from
 * what that branch holds.
 */
export async function publish(repo: Mirror, loop: Loop): Promise<void> {
  const { remote } = repo;
  const parent = await readRef(repo, DOCS);
  const isNew = parent === null;
  const docs = await commitDocs(repo, parent, (await recordingOf(repo, loop)).docs());
  const timetable = await readTimetable(loop.id);
  // On the base, so that every push has a commit in common with the remote, however its branches have moved.
  const notes = await commitNotes(repo, { ...(await ownersNotes(repo)), timetable }, loop.base.commit);
  const [docsBranch, branch] = [docsBranchOf(loop.name), branchOf(loop.name)];

  await withTransferLock(repo, () =>
    swapRefs(repo, [
      { ref: NOTES, to: notes },
      { ref: TIP, to: loop.tip },
      { ref: DOCS, to: docs, from: isNew ? null : 'ancestor' },
      ...(isNew ? [{ ref: SHARED_BRANCH, to: loop.tip, from: null }] : []),
    ]),
  ).catch((error) => {
    if (!/stale info|fetch first|non-fast-forward/.test(error.message))
      asUserError(`push to ${remote.key}`)(error);
    throw new UserError(
      isNew
        ? `${remote.key} already has a branch ${branch} or ${docsBranch}. Choose another --name.`
        : `${docsBranch} has moved on ${remote.key}. Fetch it, and try again.`,
    );
  });
  // Or each worker would make up for a lost ledger by itself.
  await raiseLedgerTo(loop.id, loop.usage);
  await upload(repo, [loop, await getText(repo, loop.settings)]).catch(asUserError(`push to ${remote.key}`));
}

/** So that no teammate reopens on the pool a loop that now runs elsewhere. A remote that is gone must not hold it there. */
export async function withdraw(repo: Mirror): Promise<void> {
  await withTransferLock(repo, () => swapRefs(repo, [{ ref: NOTES, to: null }])).catch(() => {});
}

/** Commits on the remote's branch that the loop has not merged may be in no other branch. */
export async function assertNothingPushed(repo: Mirror): Promise<void> {
  await pullUnlessGone(repo);
  const [pushed, tip] = await Promise.all([readRef(repo, SHARED_BRANCH), readRef(repo, TIP)]);
  if (!pushed || !tip || (await isAncestor(repo, pushed, tip))) return;
  throw new UserError(
    `${branchOf(loopName(repo))} on ${repo.remote.key} has commits that the loop has not taken in. To delete them too, add --force.`,
  );
}

/** The branches go only with the loop's own refs: without those, they may be a later loop's. */
export function unpublish(repo: Mirror): Promise<void> {
  return withTransferLock(repo, async () => {
    await fetchRefs(repo);
    const refs = await mirroredRefs(repo);
    const swaps = Object.keys(refs).flatMap((ref) =>
      refs[NOTES] || ref.includes('/parcels/') ? [{ ref, to: null }] : [],
    );
    if (swaps.length > 0) await swapRefs(repo, swaps);
  }).catch(asUserError(`delete the loop from ${repo.remote.key}`));
}
