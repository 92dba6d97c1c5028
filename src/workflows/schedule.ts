import type { ScheduleTrigger } from '../loop/state/timetable.ts';
import { ring } from './activities.ts';

/** What a Temporal Schedule starts. A bell that this home did not sign arrives as null. */
export async function handoffSchedule(bell: ScheduleTrigger | null): Promise<void> {
  if (bell) await ring(bell);
}
