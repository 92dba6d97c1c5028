// What a Schedule does when its time comes. It runs in the worker, and stands in for the owner at the keyboard.

import { randomUUID } from 'node:crypto';
import {
  changeTimetable,
  checkWorkingHours,
  deleteTrigger,
  lockTimetable,
} from '../client/schedule/triggers.ts';
import { untilReceived } from '../client/workflow/snapshots.ts';
import { UserError } from '../errors.ts';
import { hasTimetable, loopExists, readTimetable } from '../home/loop-files.ts';
import { loopIds, readSnapshot } from '../home/snapshot.ts';
import type { MessageBody } from '../loop/owner/messages.ts';
import type { ScheduleTrigger } from '../loop/state/timetable.ts';
import { type ServiceConnection, signalLoop } from '../service/connection.ts';
import { recur } from './recur.ts';

const RECEIPT_PATIENCE_MS = 5000;

export async function fireTrigger(service: ServiceConnection, bell: ScheduleTrigger): Promise<void> {
  if (!hasTimetable(bell.loop) && !loopExists(bell.loop)) return deleteTrigger(service, bell);
  using _held = await lockTimetable(bell.loop);
  const { resume, every, hours } = await readTimetable(bell.loop);
  // A signal is kept once the server has it. A loop that has ended hears of its hours when it is reopened.
  const say = (saying: MessageBody, id?: string) => signalLoop(service.client, bell.loop, saying, id);

  if (bell.kind === 'hours' && hours) {
    await say({ is: 'hours', open: await checkWorkingHours(bell.loop) });
  } else if (bell.kind === 'resume' && resume) {
    if (resume.at > Date.now()) return;
    const status = (await readSnapshot(bell.loop))?.status;
    if (status?.phase === 'waiting') {
      const id = randomUUID();
      await say({ is: 'resume' }, id);
      // Until the status shows the resume, only the timetable tells a watcher that this wait has an end.
      await untilReceived(status, id, RECEIPT_PATIENCE_MS);
    }
    await changeTimetable(bell.loop, (set) =>
      set.resume?.at === resume.at ? { ...set, resume: undefined } : set,
    );
    await deleteTrigger(service, bell);
  } else if (bell.kind === 'every' && every) {
    const note = (outcome: string) =>
      changeTimetable(bell.loop, (set) => ({
        ...set,
        every: set.every && { ...set.every, last: { at: Date.now(), outcome } },
      }));
    await recur(service, bell.loop, hours).then(note, async (error) => {
      await note(`Failed: ${error.message}`);
      if (!(error instanceof UserError)) throw error;
    });
  } else await deleteTrigger(service, bell);
}

/** Temporal takes some seconds to make up for what it missed, in which a loop would work outside its hours. */
export async function applyWorkingHoursNow(service: ServiceConnection): Promise<void> {
  const ringIfOurs = async (loop: string) =>
    (await readSnapshot(loop))?.status.remote || fireTrigger(service, { loop, kind: 'hours' });
  await Promise.allSettled((await loopIds()).filter(hasTimetable).map(ringIfOurs));
}
