import { readDerived } from '../../home/files.ts';
import type { Lock } from '../../home/lock.ts';
import { readTimetable, timetableIfReadable, writeTimetable } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import type { Timetable } from '../../loop/state/timetable.ts';
import { isOpen, nextTime } from '../../loop/state/timetable.ts';
import { openStorage } from '../../storage/open.ts';
import { lockName } from '../names.ts';

/** Hold it while changing a timetable or acting on it. Take it before the lock on any loop's name. */
export const lockTimetable = (loopId: string): Promise<Lock> => lockName(`${loopId} timetable`);

/** The workers' copy is changed first, by compare and swap, because the lock does not reach other machines. */
export async function changeTimetable(loopId: string, change: (now: Timetable) => Timetable): Promise<void> {
  if (await readDerived(loopPaths(loopId).origin)) await (await openStorage(loopId)).shareTimetable(change);
  await writeTimetable(loopId, change(await timetableIfReadable(loopId)));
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
