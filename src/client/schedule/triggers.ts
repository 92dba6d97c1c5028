// A loop has one Temporal Schedule, or trigger, for each entry of its timetable. Create the trigger before saving the
// entry, and delete it after removing the entry. A crash can then leave only an orphan trigger, which deletes itself
// when it next fires.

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

/** Hold it while changing a timetable or acting on it. Take it before the lock on any loop's name. */
export const lockTimetable = (loopId: string): Promise<Lock> => lockName(`${loopId} timetable`);

/** The workers' copy is changed first, by compare and swap, because the lock does not reach other machines. */
export async function changeTimetable(loopId: string, change: (now: Timetable) => Timetable): Promise<void> {
  if (existsSync(loopPaths(loopId).repository)) await (await openStorage(loopId)).shareTimetable(change);
  await writeTimetable(loopId, change(await readTimetable(loopId)));
}

function daily(time: TimeOfDay): CalendarSpec {
  return { hour: Math.floor(time / 3600) % 24, minute: Math.floor(time / 60) % 60, second: time % 60 };
}

const every = (ms: number, from: number): ScheduleSpec => ({ intervals: [{ every: ms, offset: from % ms }] });

function specOf(
  { hours, resume, every: recurrence }: Timetable,
  { kind }: ScheduleTrigger,
): ScheduleSpec | undefined {
  switch (kind) {
    case 'hours':
      // Also fires every hour, because a daylight-saving change can skip or repeat a boundary.
      return (
        hours && { timezone: hours.zone, calendars: [daily(hours.at), daily(hours.until), { hour: '*' }] }
      );
    case 'resume':
      // Fires every 10 s until the resume has been delivered.
      return resume && { ...every(10_000, resume.at), startAt: new Date(resume.at) };
    case 'every': {
      if (!recurrence) return undefined;
      if ('everyMs' in recurrence)
        return { ...every(recurrence.everyMs, recurrence.from), startAt: new Date(recurrence.from + 1000) };
      const dayOfWeek = DAYS.filter((_, day) => recurrence.days.includes(day));
      return { timezone: recurrence.zone, calendars: [{ ...daily(recurrence.at), dayOfWeek }] };
    }
  }
}

/** Creates or replaces the trigger for each entry of `timetable`. */
export async function createTriggers(
  { client, taskQueue }: ServiceConnection,
  owner: Omit<ScheduleTrigger, 'kind'>,
  timetable: Timetable,
) {
  for (const kind of SCHEDULE_KINDS) {
    const trigger = { ...owner, kind };
    const spec = specOf(timetable, trigger);
    if (!spec) continue;
    const scheduleId = idOf(trigger);
    const options = {
      spec,
      // The workflow id needs this prefix for its signed input to be accepted: see service/temporal/signing.ts.
      action: {
        type: 'startWorkflow',
        workflowType: 'handoffSchedule',
        workflowId: `schedule-${scheduleId}`,
        taskQueue,
        args: [trigger],
      },
      // Triggers that were missed while the service was down fire once when it is back.
      policies: { catchupWindow: '366d', overlap: kind === 'hours' ? 'BUFFER_ONE' : 'SKIP' },
    } satisfies Partial<ScheduleOptions>;
    await client.schedule.create({ scheduleId, ...options }).catch((error) => {
      if (error.name !== 'ScheduleAlreadyRunning') throw error;
      return client.schedule.getHandle(scheduleId).update(() => ({ ...options, state: {} }));
    });
  }
}

export async function deleteTrigger({ client }: ServiceConnection, trigger: ScheduleTrigger): Promise<void> {
  await client.schedule
    .getHandle(idOf(trigger))
    .delete()
    .catch((error) => {
      if (error.name !== 'ScheduleNotFoundError') throw error;
    });
}

/** Whether the loop may work now. Stores when it next may, for `status`. The caller must hold the timetable's lock. */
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
