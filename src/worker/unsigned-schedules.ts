// Takes over the Temporal Schedules that 0.2.0 made on an external server, whose input is not signed.
import { createTriggers } from '../client/schedule/triggers.ts';
import { readTimetable } from '../home/loop-files.ts';
import { nameIn } from '../loop/state/names.ts';
import { SCHEDULE_KINDS } from '../loop/state/timetable.ts';
import type { ServiceConnection } from '../service/connection.ts';

/** Gives where a loop of this worker's is stored, with its files up to date. Null for any other loop. */
type FindLoop = (id: string) => Promise<{ remote?: string } | null>;

/** Only a Schedule's id is read from the server. It is made anew from the loop's own timetable. */
export async function signSchedules(service: ServiceConnection, findLoop: FindLoop): Promise<void> {
  const { client, taskQueue } = service;
  for await (const { scheduleId } of client.schedule.list()) {
    const kind = SCHEDULE_KINDS.find((name) => scheduleId.endsWith(`-${name}`));
    const loop = scheduleId.slice(0, scheduleId.lastIndexOf('-'));
    if (!kind || !nameIn(loop)) continue;
    const handle = client.schedule.getHandle(scheduleId);
    const found = await handle.describe().catch(() => null);
    if (found?.action.taskQueue !== taskQueue || found.action.args?.[0]) continue;
    const place = await findLoop(loop);
    const entry = place && (await readTimetable(loop).catch(() => null))?.[kind];
    if (!entry) continue;
    await createTriggers(service, { loop, ...place }, { [kind]: entry });
    // It fired while no worker was running, with an input that will be ignored.
    if (found.info.runningActions.length > 0) await handle.trigger('TERMINATE_OTHER');
  }
}
