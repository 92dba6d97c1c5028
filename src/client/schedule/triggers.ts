// A loop has one Temporal Schedule, or trigger, for each entry of its timetable. Create the trigger before saving the
// entry, and delete it after removing the entry. A crash can then leave only an orphan trigger, which deletes itself
// when it next fires.
import type { CalendarSpec, ScheduleOptions, ScheduleSpec } from '@temporalio/client';
import type { ScheduleKind, ScheduleTrigger, TimeOfDay, Timetable } from '../../loop/state/timetable.ts';
import { SCHEDULE_KINDS } from '../../loop/state/timetable.ts';
import type { ServiceConnection } from '../../service/connection.ts';

const DAYS = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;

const idOf = ({ loop, kind }: ScheduleTrigger): string => `${loop}-${kind}`;

function daily(time: TimeOfDay): CalendarSpec {
  return { hour: Math.floor(time / 3600) % 24, minute: Math.floor(time / 60) % 60, second: time % 60 };
}

const interval = (ms: number, from: number) => ({ intervals: [{ every: ms, offset: from % ms }] });

function specOf({ hours, resume, every }: Timetable, kind: ScheduleKind): ScheduleSpec | undefined {
  // Also fires every hour, because a daylight-saving change can skip or repeat a boundary.
  if (kind === 'hours')
    return hours && { timezone: hours.zone, calendars: [daily(hours.at), daily(hours.until), { hour: '*' }] };
  // Fires every 10 s until the resume has been delivered.
  if (kind === 'resume') return resume && { ...interval(10_000, resume.at), startAt: new Date(resume.at) };
  if (!every) return undefined;
  if ('everyMs' in every)
    return { ...interval(every.everyMs, every.from), startAt: new Date(every.from + 1000) };
  const dayOfWeek = DAYS.filter((_, day) => every.days.includes(day));
  return { timezone: every.zone, calendars: [{ ...daily(every.at), dayOfWeek }] };
}

/** Creates or replaces the trigger for each entry of `timetable`. */
export async function createTriggers(
  { client, taskQueue }: ServiceConnection,
  owner: Omit<ScheduleTrigger, 'kind'>,
  timetable: Timetable,
) {
  for (const kind of SCHEDULE_KINDS) {
    const trigger = { ...owner, kind };
    const spec = specOf(timetable, kind);
    if (!spec) continue;
    const scheduleId = idOf(trigger);
    const options = {
      spec,
      // The workflow id needs this prefix for its signed input to be accepted: see service/temporal/codecs.ts.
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
  const schedule = client.schedule.getHandle(idOf(trigger));
  await schedule.delete().catch((error) => {
    if (error.name !== 'ScheduleNotFoundError') throw error;
  });
}
