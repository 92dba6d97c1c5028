// What a Schedule does when its time comes. It runs in the worker, and stands in for the owner at the keyboard.
import { randomUUID } from 'node:crypto';
import { loopIds } from '../../home/snapshot.ts';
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

export async function ring(service: ServiceConnection, bell: Bell): Promise<void> {
  const loop = await readIdentity(bell.loop);
  if (!loop) return takeDownBell(service, bell);
  using _held = await holdTimetable(loop.id);
  const { resume, every, ...rest } = await readTimetable(loop.id);
  // A signal is kept once the server has it. A loop that has ended hears of its hours when it is reopened.
  const say = (saying: Saying) =>
    service.client.workflow
      .getHandle(loop.id)
      .signal(saying.is, { ...saying, id: randomUUID(), loop: loop.id })
      .catch(nullIfGone);

  if (bell.kind === 'hours' && rest.hours) {
    await say({ is: 'hours', open: await lookAtHours(loop.id) });
  } else if (bell.kind === 'resume' && resume) {
    if (resume.at > Date.now()) return;
    if ((await loopStatus(loop)).phase === 'waiting') await say({ is: 'resume' });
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

/** Temporal takes some seconds to make up for what it missed, in which a loop would work outside its hours. */
export async function ringHoursNow(service: ServiceConnection): Promise<void> {
  const loops = (await loopIds()).filter(hasTimetable);
  await Promise.allSettled(loops.map((loop) => ring(service, { loop, kind: 'hours' })));
}
