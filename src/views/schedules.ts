import type { LoopStatus } from '../client/loops.ts';
import type { ScheduleStatus } from '../client/schedule/schedules.ts';
import { dotted, moment } from './figures.ts';
import { commandList } from './next.ts';
import { headline } from './status.ts';
import { dim, gist, type Line, line, type Span, sections, table } from './text.ts';

function rows({ kind, when, next, last }: ScheduleStatus, now: number): Span[][] {
  const then = next && moment(next, now);
  switch (kind) {
    case 'hours':
      return [[dim('Works'), dotted(when, then ? `next at ${then}` : 'open now')]];
    case 'resume':
      return [[dim('Resumes'), `at ${then}`]];
    case 'every':
      return [
        [dim('Recurs'), dotted(`every ${when}`, `next at ${then}`)],
        ...(last
          ? [[dim('Last time'), `${new Date(last.at).toDateString()}: ${gist(last.outcome, 400)}`]]
          : []),
      ];
  }
}

export function scheduleView(status: LoopStatus, schedules: ScheduleStatus[], now: number): Line[] {
  const command = `handoff schedule ${status.name}`;
  if (schedules.length === 0) {
    const ways = commandList([
      [`${command} --hours 22:00-06:00`, 'work only at night'],
      [`${command} --resume 06:00`, 'end a pause or a wait then'],
      [`${command} --every "monday 09:00"`, 'start afresh from its goal'],
    ]);
    return sections([line(`Loop ${status.name} has no schedule.`)], ways);
  }
  return sections(
    [headline(status)],
    table(schedules.flatMap((schedule) => rows(schedule, now))),
    commandList([
      ['handoff service install', 'keep to this after a reboot'],
      [`${command} --clear`, 'clear it'],
    ]),
  );
}
