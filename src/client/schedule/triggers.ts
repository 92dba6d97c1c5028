// The Temporal Schedules of a loop: one for each entry of its timetable. A bell is hung before its entry is written
// and taken down after it is gone, so a kill can leave only a spare one, which takes itself down when it rings.

import { existsSync } from 'node:fs';
import type { CalendarSpec, ScheduleOptions, ScheduleSpec } from '@temporalio/client';
import type { Lock } from '../../home/lock.ts';
import { readTimetable, writeTimetable } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import {
  isOpen,
  nextTime,
  SCHEDULE_KINDS,
  type ScheduleTrigger,
  type TimeOfDay,
  type Timetable,
} from '../../loop/state/timetable.ts';
import type { ServiceConnection } from '../../service/connection.ts';
import { openStorage } from '../../storage/open.ts';
import { lockName } from '../names.ts';

const DAYS = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;

const idOf = ({ loop, kind }: ScheduleTrigger): string => `${loop}-${kind}`;

/** Held by whoever changes a timetable, or acts on it. It is taken before any loop's name. */
export const lockTimetable = (loopId: string): Promise<Lock> => lockName(`${loopId} timetable`);

/** On a pool, the remote comes first, and `change` is given what that holds: no lock reaches other machines. */
export async function changeTimetable(loopId: string, change: (now: Timetable) => Timetable): Promise<void> {
  if (existsSync(loopPaths(loopId).repository)) await (await openStorage(loopId)).shareTimetable(change);
  await writeTimetable(loopId, change(await readTimetable(loopId)));
}

function daily(time: TimeOfDay): CalendarSpec {
  return { hour: Math.floor(time / 3600) % 24, minute: Math.floor(time / 60) % 60, second: time % 60 };
}

const every = (ms: number, from: number): ScheduleSpec => ({ intervals: [{ every: ms, offset: from % ms }] });

function specOf(
  { hours, resume, every: rhythm }: Timetable,
  { kind }: ScheduleTrigger,
): ScheduleSpec | undefined {
  switch (kind) {
    case 'hours':
      // Each full hour too, since a change of the clocks can skip a boundary or go back over one.
      return (
        hours && { timezone: hours.zone, calendars: [daily(hours.at), daily(hours.until), { hour: '*' }] }
      );
    case 'resume':
      // It goes on ringing until it has been heard.
      return resume && { ...every(10_000, resume.at), startAt: new Date(resume.at) };
    case 'every': {
      if (!rhythm) return undefined;
      if ('everyMs' in rhythm)
        return { ...every(rhythm.everyMs, rhythm.from), startAt: new Date(rhythm.from + 1000) };
      const dayOfWeek = DAYS.filter((_, day) => rhythm.days.includes(day));
      return { timezone: rhythm.zone, calendars: [{ ...daily(rhythm.at), dayOfWeek }] };
    }
  }
}

/** Hangs a bell for each entry of `timetable`, in place of any that is there. */
export async function createTriggers(
  { client, taskQueue }: ServiceConnection,
  owner: Omit<ScheduleTrigger, 'kind'>,
  timetable: Timetable,
) {
  for (const kind of SCHEDULE_KINDS) {
    const bell = { ...owner, kind };
    const spec = specOf(timetable, bell);
    if (!spec) continue;
    const scheduleId = idOf(bell);
    const options = {
      spec,
      // The prefix is what lets the signed input be read: see service/temporal/signing.ts.
      action: {
        type: 'startWorkflow',
        workflowType: 'handoffSchedule',
        workflowId: `schedule-${scheduleId}`,
        taskQueue,
        args: [bell],
      },
      // However long the service was down, what it missed is made up for, and only once.
      policies: { catchupWindow: '366d', overlap: kind === 'hours' ? 'BUFFER_ONE' : 'SKIP' },
    } satisfies Partial<ScheduleOptions>;
    await client.schedule.create({ scheduleId, ...options }).catch((error) => {
      if (error.name !== 'ScheduleAlreadyRunning') throw error;
      return client.schedule.getHandle(scheduleId).update(() => ({ ...options, state: {} }));
    });
  }
}

export async function deleteTrigger({ client }: ServiceConnection, bell: ScheduleTrigger): Promise<void> {
  await client.schedule
    .getHandle(idOf(bell))
    .delete()
    .catch((error) => {
      if (error.name !== 'ScheduleNotFoundError') throw error;
    });
}

/** Whether the loop may work now. Notes when it next may, for `status`. The caller holds the timetable. */
export async function checkWorkingHours(loopId: string): Promise<boolean> {
  const { hours } = await readTimetable(loopId);
  if (!hours) return true;
  const now = Date.now();
  const opensAt = isOpen(hours, now) ? null : nextTime(hours, now);
  if (opensAt !== hours.opensAt)
    await changeTimetable(loopId, (set) =>
      set.hours?.text === hours.text ? { ...set, hours: { ...hours, opensAt } } : set,
    );
  return opensAt === null;
}
