// The activities that move a loop's state between its workflow and its doc set.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, log } from '@temporalio/activity';
import { prunePasses } from '../agents/journal/pruning.ts';
import { UserError } from '../errors.ts';
import { forgetLogin } from '../github/login.ts';
import { writeIfAbsent } from '../home/files.ts';
import { readTimetable, timetableIfReadable } from '../home/loop-files.ts';
import { withMutex } from '../home/mutex.ts';
import { loopPaths } from '../home/paths.ts';
import { readSnapshot } from '../home/snapshot.ts';
import { withWorkUnderWay } from '../loop/doc-set/migration.ts';
import { type Activities, STALE_RUN } from '../loop/jobs/activities.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { checksOf } from '../loop/state/checks.ts';
import { applyPatch } from '../loop/state/patch.ts';
import { isFinished, roundOf } from '../loop/state/phases.ts';
import { isOpen } from '../loop/state/timetable.ts';
import { recordedLoop, rememberState, stateAt } from '../repo/records/state.ts';
import { DOCS, readRef } from '../repo/refs.ts';
import { openRepository } from '../repo/repository.ts';
import { freeWorkspaces } from '../repo/workspace/leases.ts';
import { approveSeed } from '../repo/workspace/seeds.ts';
import { openStorage } from '../storage/open.ts';
import { recoverLoop } from '../storage/recovery.ts';
import type { LoopStorage } from '../storage/storage.ts';
import { checksKey } from '../verify/workbench/warm-start.ts';
import { activity, untilEarlierRunsEnd } from './runtime/activity.ts';

/** In characters. Even at four bytes each, a page fits in a payload. */
const PAGE = 300_000;

export const load: Activities['load'] = activity(async ({ loop, docs, offset }) => {
  const json = JSON.stringify(await stateAt(await openRepository(loop), docs));
  const { hours } = await readTimetable(loop);
  const offHours = hours !== undefined && !isOpen(hours, Date.now());
  return { json: json.slice(offset, offset + PAGE), more: json.length > offset + PAGE, offHours };
});

/** Writes the doc set, the branches and the snapshot, so that the loop can be read and rebuilt without Temporal. */
export const record: Activities['record'] = activity(({ loop: id, docs, patch }) =>
  withDocSet(id, async (storage, head) => {
    const loop = applyPatch(await stateAt(storage.repo, docs), patch);
    // An attempt that timed out, or one of an earlier run, must not replace a newer state.
    if (head && head !== docs && (await stateAt(storage.repo, head)).revision > loop.revision)
      throw ApplicationFailure.nonRetryable('The doc set holds a newer state than this run.', STALE_RUN);
    await tidyDisk(loop).catch((error) => log.warn('Could not free the workspaces', { error }));
    const recorded = await save(storage, loop, head);
    await prunePasses(loop).catch((error) => log.warn('Could not remove old transcripts', { error }));
    return recorded;
  }),
);

const FREEING_MS = 10_000;

/** Before the record, so that the disk is free when `accept` returns. A very large deletion goes on after that. */
async function tidyDisk(loop: Loop): Promise<void> {
  if (roundOf(loop) === null) await approveSeed(loop.id, checksKey(checksOf(loop)));
  if (!isFinished(loop)) return;
  if (!(await timetableIfReadable(loop.id)).every) await forgetLogin(loop.id);
  await Promise.race([freeWorkspaces(loop.id), sleep(FREEING_MS, null, { ref: false })]);
}

export const recover: Activities['recover'] = activity(async ({ loop: id, restart }) => {
  await untilEarlierRunsEnd();
  return withDocSet(id, async (storage, head) => {
    const [recorded, snapshot] = await Promise.all([recordedLoop(storage.repo), readSnapshot(id)]);
    if (!recorded) throw new UserError('The loop has no doc set.');
    // A loop that 0.2.0 started has none.
    writeIfAbsent(loopPaths(id).launched, '');
    const loop = await recoverLoop(
      storage.repo,
      snapshot?.version === 1 ? withWorkUnderWay(recorded, snapshot) : recorded,
    );
    await storage.resetTip(loop.tip);
    const faults = {
      ...loop.faults,
      restart: restart ? { ...restart, at: Date.now() } : loop.faults.restart,
    };
    return save(storage, { ...loop, faults }, head);
  });
});

/** One writer at a time in this process. Between a pool's workers, the doc set moves by compare-and-swap from `head`. */
function withDocSet<Result>(
  id: string,
  body: (storage: LoopStorage, head: string | null) => Promise<Result>,
) {
  return withMutex(`record ${id}`, async () => {
    const storage = await openStorage(id);
    return body(storage, await readRef(storage.repo, DOCS));
  });
}

async function save(storage: LoopStorage, loop: Loop, head: string | null) {
  const recorded = await storage.record(loop, head);
  rememberState(storage.repo, recorded.docs, loop);
  return recorded;
}
