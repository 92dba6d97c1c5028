// What happens when a schedule trigger fires. It runs in the worker, and acts for the owner.

import { randomUUID } from 'node:crypto';
import { changeTimetable, checkWorkingHours, lockTimetable } from '../client/schedule/timetable.ts';
import { deleteTrigger } from '../client/schedule/triggers.ts';
import { untilReceived } from '../client/workflow/execution.ts';
import { UserError } from '../errors.ts';
import { hasTimetable, loopExists, readTimetable } from '../home/loop-files.ts';
import { loopIds, readSnapshot } from '../home/snapshot.ts';
import type { MessageBody } from '../loop/schema/message.ts';
import type { ScheduleTrigger } from '../loop/state/timetable.ts';
import { type ServiceConnection, signalLoop } from '../service/connection.ts';
import { recur } from './recurrence.ts';

const RECEIPT_TIMEOUT_MS = 5000;

export async function fireTrigger(service: ServiceConnection, trigger: ScheduleTrigger): Promise<void> {
  const { loop } = trigger;
  if (!hasTimetable(loop) && !loopExists(loop)) return deleteTrigger(service, trigger);
  using _lock = await lockTimetable(loop);
  const { resume, every, hours } = await readTimetable(loop);
  // The server stores a signal, so it needs no receipt. A finished loop reads its hours when it is reopened.
  const signal = (body: MessageBody, id?: string) => signalLoop(service.client, loop, body, id);

  if (trigger.kind === 'hours') {
    // With its timetable lost, nothing else would wake the loop.
    await signal({ is: 'hours', open: await checkWorkingHours(loop) });
    if (!hours) await deleteTrigger(service, trigger);
  } else if (trigger.kind === 'resume' && resume) {
    if (resume.at > Date.now()) return;
    const status = (await readSnapshot(loop))?.status;
    if (status?.phase === 'waiting') {
      const id = randomUUID();
      await signal({ is: 'resume' }, id);
      // Keep the timetable's entry until the status shows the resume, or a watcher would see a wait with no end.
      const last = await untilReceived(status, id, RECEIPT_TIMEOUT_MS);
      // A run that has just failed loses the signal, so the activity is tried again.
      if (last?.status.phase === 'waiting' && !last.receipts.some(({ message }) => message === id))
        throw new Error('The loop has not confirmed its scheduled resume.');
    }
    await changeTimetable(loop, (set) =>
      set.resume?.at === resume.at ? { ...set, resume: undefined } : set,
    );
    await deleteTrigger(service, trigger);
  } else if (trigger.kind === 'every' && every) {
    const note = (outcome: string) =>
      changeTimetable(loop, (set) => ({
        ...set,
        every: set.every && { ...set.every, last: { at: Date.now(), outcome } },
      }));
    await recur(service, loop, hours).then(note, async (error) => {
      await note(`Failed: ${error.message}`);
      if (!(error instanceof UserError)) throw error;
    });
  } else await deleteTrigger(service, trigger);
}

/** Temporal takes some seconds to fire missed triggers, during which a loop would work outside its hours. */
export async function applyWorkingHoursNow(service: ServiceConnection): Promise<void> {
  const fireIfLocal = async (loop: string) =>
    (await readSnapshot(loop))?.status.remote || fireTrigger(service, { loop, kind: 'hours' });
  await Promise.allSettled((await loopIds()).filter(hasTimetable).map(fireIfLocal));
}
