// What a Schedule does when its time comes. It runs in the worker, and stands in for the owner at the keyboard.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { loopIds, readSnapshot } from '../../home/snapshot.ts';
import { hasTimetable, readTimetable, writeTimetable } from '../../home/timetable.ts';
import type { Saying } from '../../loop/messages.ts';
import { Mistake } from '../../loop/mistake.ts';
import type { Bell } from '../../loop/timetable.ts';
import type { ServiceConnection } from '../../service/connection.ts';
import { loopStatus, readIdentity } from '../loops.ts';
import { nullIfGone } from '../workflow.ts';
import { holdTimetable, takeDownBell } from './bells.ts';
import { lookAtHours } from './hours.ts';
import { recur } from './recur.ts';

const RECEIPT_PATIENCE_MS = 5000;
const POLL_MS = 100;

export async function ring(service: ServiceConnection, bell: Bell): Promise<void> {
  const loop = await readIdentity(bell.loop);
  if (!loop) return takeDownBell(service, bell);
  using _held = await holdTimetable(loop.id);
  const { resume, every, ...rest } = await readTimetable(loop.id);
  // A signal is kept once the server has it. A loop that has ended hears of its hours when it is reopened.
  const say = (saying: Saying, id = randomUUID()) =>
    service.client.workflow
      .getHandle(loop.id)
      .signal(saying.is, { ...saying, id, loop: loop.id })
      .catch(nullIfGone);

  if (bell.kind === 'hours' && rest.hours) {
    await say({ is: 'hours', open: await lookAtHours(loop.id) });
  } else if (bell.kind === 'resume' && resume) {
    if (resume.at > Date.now()) return;
    if ((await loopStatus(loop)).phase === 'waiting') {
      const id = randomUUID();
      await say({ is: 'resume' }, id);
      // Until the status shows the resume, only the timetable tells a watcher that this wait has an end.
      await untilReceived(loop.id, id);
    }
    await writeTimetable(loop.id, { ...rest, every });
    await takeDownBell(service, bell);
  } else if (bell.kind === 'every' && every) {
    const note = (outcome: string) =>
      writeTimetable(loop.id, { ...rest, resume, every: { ...every, last: { at: Date.now(), outcome } } });
    await recur(service, loop, rest.hours).then(note, async (error) => {
      await note(`Failed: ${error.message}`);
      if (!(error instanceof Mistake)) throw error;
    });
  } else await takeDownBell(service, bell);
}

async function untilReceived(loopId: string, id: string): Promise<void> {
  const received = async () => (await readSnapshot(loopId))?.receipts.some(({ message }) => message === id);
  for (let waited = 0; waited < RECEIPT_PATIENCE_MS && !(await received()); waited += POLL_MS)
    await sleep(POLL_MS);
}

/** Temporal takes some seconds to make up for what it missed, in which a loop would work outside its hours. */
export async function ringHoursNow(service: ServiceConnection): Promise<void> {
  const loops = (await loopIds()).filter(hasTimetable);
  await Promise.allSettled(loops.map((loop) => ring(service, { loop, kind: 'hours' })));
}
