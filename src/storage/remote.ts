// A loop that a pool runs. It is stored on a git remote, and pool/ does the work.

import type { Loop } from '../loop/schema/loop.ts';
import { pull, sharedBranchHead, syncSharedBranch } from '../pool/mirror.ts';
import { assertNothingPushed, leavePool, ownersNotes, publish, unpublish } from '../pool/publish.ts';
import { recurrencesOnRemote } from '../pool/recurrence.ts';
import { forgetPoolStatus, hasLeftPool, isServed } from '../pool/status.ts';
import { type Mirror, swapRefOnRemote } from '../pool/transport.ts';
import { track, upload } from '../pool/uploads.ts';
import { changeNotes } from '../pool/worker-notes.ts';
import { asUserError } from '../repo/checkout/checkout.ts';
import { moveTip, replaceTip } from '../repo/landing.ts';
import { branchLag, REPLAYING } from '../repo/owner/branches.ts';
import { writeDocs } from '../repo/records/doc-set.ts';
import { recordingOf } from '../repo/records/state.ts';
import { getText } from '../repo/records/texts.ts';
import { readRef, type SwapRef, TIP } from '../repo/refs.ts';
import type { LoopStorage } from './storage.ts';

export function storageOnRemote(repo: Mirror): LoopStorage {
  const { key } = repo.remote;
  const swap: SwapRef = (_, change) => swapRefOnRemote(repo, change);

  async function record(loop: Loop, seenDocs: string | null) {
    const code = loop.rewrite ? REPLAYING : await syncSharedBranch(repo, loop.tip, loop);
    const { lag, ...found } = branchLag(loop, code);
    const docs = await writeDocs(repo, (await recordingOf(repo, loop)).docs(lag), seenDocs, swap);
    return { docs, ...found };
  }

  return {
    repo,
    pull: () => pull(repo),
    push: async (value) => void (await upload(repo, value).catch(asUserError(`push to ${key}`))),
    track: (path) => track(repo, path),
    moveTip: (from, to) => moveTip(repo, from, to, swap),
    replaceTip: (from, to) => replaceTip(repo, from, to, swap),
    async resetTip(to) {
      const from = await readRef(repo, TIP);
      if (from !== to) await swap(repo, { ref: TIP, from, to });
    },
    record,
    branchHead: (ownersHead) => sharedBranchHead(repo, ownersHead),
    async shareSettings(settings) {
      const notes = await ownersNotes(repo);
      await changeNotes(repo, () => notes);
      await upload(repo, await getText(repo, settings));
    },
    shareTimetable: (change) => changeNotes(repo, ({ timetable }) => ({ timetable: change(timetable) })),
    publish: (loop) => publish(repo, loop),
    async afterStart() {
      forgetPoolStatus(repo.loopId);
      const served = await isServed(key).catch(() => true);
      return served ? null : `No worker serves ${key} now. The loop waits for one.`;
    },
    withdraw: () => leavePool(repo),
    hasMoved: () => hasLeftPool(repo.loopId),
    assertRemovable: () => assertNothingPushed(repo),
    remove: () => unpublish(repo),
    recurrences: (client, prefix) => recurrencesOnRemote(client, repo, prefix),
  };
}
