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
import { recordingOf } from '../repo/records/state.ts';
import { getText } from '../repo/records/texts.ts';
import { DOCS, NOTES, readRef, SHARED_BRANCH, TIP } from '../repo/refs.ts';
import type { Repository } from '../repo/repository.ts';
import { packHooks } from '../verify/gates/hook-files.ts';
import { mirroredRefs, pullUnlessGone } from './mirror.ts';
import { fetchRefs, loopName, type Mirror, swapRefs, withTransferLock } from './transport.ts';
import { upload } from './uploads.ts';
import { commitNotes } from './worker-notes.ts';

/** Read from the owner's checkout. A worker has none, and gives what it last received. */
export async function ownersNotes({
  author,
  checkout,
  ownerGitDir,
  gitDir,
  gitSettings,
  hooks: laidOut,
}: Repository) {
  const [ignoreRules, hooks] = await Promise.all([
    ownerGitDir ? privateIgnoreRules(checkout) : readFile(join(gitDir, 'info', 'exclude'), 'utf8'),
    packHooks(laidOut ?? checkout, laidOut !== undefined),
  ]);
  return { author, ignoreRules, text: gitSettings.text, hooks, epoch: randomUUID() };
}

/** Fails if a new loop's branches already exist on the remote, or if a restored loop's doc set is behind the remote's. */
export async function publish(repo: Mirror, loop: Loop): Promise<string> {
  const { remote } = repo;
  const parent = await readRef(repo, DOCS);
  const isNew = parent === null;
  const docs = await commitDocs(repo, parent, (await recordingOf(repo, loop)).docs());
  const timetable = await readTimetable(loop.id);
  // The parent is the base commit, so that every push has a commit in common with the remote.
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
        ? `${remote.key} already has a branch ${branch} or ${docsBranch}. Choose another name for the loop.`
        : `${docsBranch} has moved on ${remote.key}. Fetch it, and try again.`,
    );
  });
  // Top up a lost ledger once, here. Otherwise every worker would add the missing amount.
  await raiseLedgerTo(loop.id, loop.usage);
  await upload(repo, [loop, await getText(repo, loop.settings)]).catch(asUserError(`push to ${remote.key}`));
  return docs;
}

/** Stops teammates from reopening a loop that has left the pool. An unreachable remote must not block the move. */
export async function leavePool(repo: Mirror): Promise<void> {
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

/** The branches are deleted only while the loop's notes exist. Otherwise they may belong to a later loop of that name. */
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
