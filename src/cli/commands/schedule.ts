import { findLoop, type LoopStatus, loopStatus } from '../../client/loops.ts';
import type { ScheduleRequest, ScheduleStatus } from '../../client/schedule/schedules.ts';
import { clearSchedules, listSchedules, scheduleLoop } from '../../client/schedule/schedules.ts';
import { UserError } from '../../errors.ts';
import { SCHEDULE_KINDS, type ScheduleKind } from '../../loop/state/timetable.ts';
import { dotted, timeWithCountdown } from '../../views/format.ts';
import { facts, type Line, line, sections } from '../../views/lines.ts';
import { commandList } from '../../views/next-steps.ts';
import { headline } from '../../views/status.ts';
import { gist } from '../../views/text.ts';
import { print, printJson, showProgress } from '../terminal/output.ts';

function scheduleFacts({ kind, when, next, last }: ScheduleStatus): Parameters<typeof facts> {
  const then = next && timeWithCountdown(next, Date.now());
  switch (kind) {
    case 'hours':
      return [['Works', dotted(when, then ? `next at ${then}` : 'open now')]];
    case 'resume':
      return [['Resumes', `at ${then}`]];
    case 'every':
      return [
        ['Recurs', dotted(`every ${when}`, `next at ${then}`)],
        ['Last time', !!last && `${new Date(last.at).toDateString()}: ${gist(last.outcome, 400)}`],
      ];
  }
}

function scheduleView(status: LoopStatus, schedules: ScheduleStatus[]): Line[] {
  const command = `handoff schedule ${status.name}`;
  if (schedules.length === 0) {
    const ways = commandList([
      [`${command} --hours 22:00-06:00`, 'work only at night'],
      [`${command} --resume 06:00`, 'resume at that time'],
      [`${command} --every "monday 09:00"`, 'repeat its goal in a new loop'],
    ]);
    return sections([line(`Loop ${status.name} has no schedule.`)], ways);
  }
  const next = commandList([
    ['handoff service install', 'keep the schedule running after a reboot'],
    [`${command} --clear`, 'clear it'],
  ]);
  return sections([headline(status)], facts(...schedules.flatMap(scheduleFacts)), next);
}

type ScheduleFlags = ScheduleRequest & { clear?: true | ScheduleKind; json?: true };

export async function schedule(name: string | undefined, { clear, json, ...request }: ScheduleFlags) {
  const sets = SCHEDULE_KINDS.some((kind) => request[kind] !== undefined);
  if (!sets && request.zone !== undefined)
    throw new UserError('--zone goes with --hours, --resume or --every.');
  const loop = await findLoop(process.cwd(), name);
  if (clear) await clearSchedules(loop, clear === true ? SCHEDULE_KINDS : [clear]);
  if (sets) await scheduleLoop(loop, request, showProgress);
  const schedules = await listSchedules(loop);
  if (json) printJson(schedules);
  else print(scheduleView(await loopStatus(loop), schedules));
}
