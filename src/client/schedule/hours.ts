import { readTimetable } from '../../home/loop-files.ts';
import { isOpen, nextTime } from '../../loop/state/timetable.ts';
import { changeTimetable } from './bells.ts';

/** Whether the loop may work now. Notes when it next may, for `status`. The caller holds the timetable. */
export async function lookAtHours(loopId: string): Promise<boolean> {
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
