import type { ScheduleTrigger } from '../loop/state/timetable.ts';
import { activities } from './activities.ts';

/** What a Temporal Schedule starts. A trigger that this home did not sign arrives as null. */
export async function handoffSchedule(trigger: ScheduleTrigger | null): Promise<void> {
  if (trigger) await activities(trigger, `Fire the schedule: ${trigger.kind}`).ring(trigger);
}
