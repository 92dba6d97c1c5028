// A loop that runs on this machine. Its worker reads the same files as its owner, so there is nothing to share.

import { readIdentity } from '../home/loop-files.ts';
import { loopIds, readSnapshot, writeSnapshot } from '../home/snapshot.ts';
import type { Loop } from '../loop/schema/loop.ts';
import type { Recorded } from '../loop/schema/outcomes.ts';
import { isOver } from '../loop/state/phases.ts';
import { assertSupported, branchCommit } from '../repo/checkout/checkout.ts';
import { moveTip, replaceTip } from '../repo/landing.ts';
import { syncBranches } from '../repo/owner/branches.ts';
import { writeDocs } from '../repo/records/doc-set.ts';
import { recordingOf } from '../repo/records/state.ts';
import { setRef, TIP } from '../repo/refs.ts';
import { createRepository, type Repository } from '../repo/repository.ts';
import { storeSettings } from '../repo/workspace/siblings.ts';
import type { LoopStorage, Recurrences } from './storage.ts';

const nothing = async () => {};

export const storageOnThisMachine = (repo: Repository): LoopStorage => ({
  repo,
  pull: nothing,
  push: nothing,
  track: () => ({ [Symbol.dispose]() {} }),
  moveTip: (from, to) => moveTip(repo, from, to),
  replaceTip: (from, to) => replaceTip(repo, from, to),
  resetTip: (to) => setRef(repo, TIP, to),
  record: (loop, seenDocs) => record(repo, loop, seenDocs),
  branchHead: async (ownersHead) => ownersHead,
  shareSettings: nothing,
  shareTimetable: nothing,
  publish: async (loop) => writeDocs(repo, (await recordingOf(repo, loop)).docs()),
  afterStart: async () => null,
  withdraw: nothing,
  hasMoved: async () => false,
  assertRemovable: nothing,
  remove: nothing,
  recurrences: () => recurrences(repo),
});

/** The snapshot is written last, so that when `status` says that an item is done, the branch has it. */
async function record(repo: Repository, loop: Loop, seenDocs: string | null): Promise<Recorded> {
  const recording = await recordingOf(repo, loop);
  // A receipt confirms a message, so none is shown until the doc set holds it.
  let receipts: Loop['receipts'] = [];
  try {
    const docs = await writeDocs(repo, recording.docs(), seenDocs);
    receipts = loop.receipts;
    const { lag, ...found } = await syncBranches(repo, { ...loop, docs });
    await writeSnapshot(loop.id, recording.snapshot(lag));
    return { docs, ...found };
  } catch (error) {
    const lag = `the branches could not be written: ${Object(error).message}`;
    await writeSnapshot(loop.id, { ...recording.snapshot(lag, loop.faults.records), receipts });
    throw error;
  }
}

const recurrences = ({ loopId, checkout }: Repository): Recurrences => ({
  async unfinished() {
    for (const id of await loopIds()) {
      if ((await readIdentity(id))?.recursFrom !== loopId) continue;
      const status = (await readSnapshot(id))?.status;
      if (status && !isOver(status)) return status.name;
    }
    return undefined;
  },
  headOf: (branch) => branchCommit(checkout, branch),
  claimName: (_, claimInCheckout) => claimInCheckout(),
  async create(id, commit, settings) {
    await assertSupported({ root: checkout, commit });
    const repo = await createRepository(id, checkout, commit);
    return { repo, stored: await storeSettings(repo, settings) };
  },
});
