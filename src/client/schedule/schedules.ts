// Working hours, a timed resume and recurrence: setting, listing and clearing them.

import type { CalendarSpec, ScheduleOptions, ScheduleSpec } from '@temporalio/client';
import { UserError } from '../../errors.ts';
import { storeLogin } from '../../github/login.ts';
import { readDerived } from '../../home/files.ts';
import type { Lock } from '../../home/lock.ts';
import { hasTimetable, readTimetable, timetableIfReadable, writeTimetable } from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import type { OnProgress } from '../../home/tools.ts';
import { isFinished, isOver } from '../../loop/state/phases.ts';
import type { ScheduleKind, ScheduleTrigger, TimeOfDay, Timetable } from '../../loop/state/timetable.ts';
import { isOpen, nextTime, SCHEDULE_KINDS } from '../../loop/state/timetable.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { getText } from '../../repo/records/texts.ts';
import { openRepository } from '../../repo/repository.ts';
import type { ServiceConnection } from '../../service/connection.ts';
import { openStorage } from '../../storage/open.ts';
import { readHours, readMoment, readRecurrence, readZone } from '../input/times.ts';
import { type LoopRef, type LoopStatus, latestSnapshot, loopStatus, mustBeRestored } from '../loops.ts';
import { lockName } from '../names.ts';
import { connectFor } from '../workflow/execution.ts';
import { send } from '../workflow/send.ts';

/** In the owner's words, such as "mon-fri 22:00-06:00", "3h" and "monday 09:00". */
export type ScheduleRequest = Partial<Record<ScheduleKind | 'zone', string>>;

export type ScheduleStatus = {
  kind: ScheduleKind;
  /** Null for a timed resume, which only has `next`. */
  when: string | null;
  /** Null for hours that are open now. */
  next: string | null;
  /** The outcome of the last recurrence. */
  last: { at: string; outcome: string } | null;
};

/** Each kind that is given replaces the one that was set. Working hours are in force when this returns. */
export async function scheduleLoop(loop: LoopRef, request: ScheduleRequest, onProgress?: OnProgress) {
  const wanted = readRequest(request, Date.now());
  const status = await loopStatus(loop);
  assertSchedulable(status, wanted);
  const readsIssues = wanted.every && (await recursByIssues(status));
  await using service = await connectFor(loop.id, onProgress);
  using _lock = await lockTimetable(loop.id);
  await createTriggers(service, { loop: loop.id, remote: status.remote }, wanted);
  await changeTimetable(loop.id, (set) => ({ ...set, ...wanted }));
  // After the timetable, since a finished loop that does not recur forgets its login.
  if (readsIssues) await storeLogin(loop.id);
  if (wanted.hours && !isFinished(status))
    await send(loop, { is: 'hours', open: await checkWorkingHours(loop.id) });
}

function readRequest({ hours, resume, every, ...request }: ScheduleRequest, now: number): Timetable {
  const zone = readZone(request.zone);
  const timetable: Timetable = {};
  if (hours !== undefined)
    timetable.hours = { ...readHours(hours, zone), text: `${hours.trim()} (${zone})`, opensAt: null };
  if (resume !== undefined) timetable.resume = { at: readMoment(resume, zone, now) };
  if (every !== undefined) {
    const recurrence = readRecurrence(every, zone, now);
    const text = 'zone' in recurrence ? `${every.trim()} (${zone})` : every.trim();
    timetable.every = { ...recurrence, text };
  }
  return timetable;
}

function assertSchedulable(status: LoopStatus, { resume, every }: Timetable): void {
  const { name, phase, base } = status;
  if (status.needsRestore) throw mustBeRestored(status);
  if (resume && isOver(status))
    throw new UserError(`Loop ${name} is ${phase}. A timed resume is for a loop that waits or is paused.`);
  if (every && base.branch === null)
    throw new UserError(`Loop ${name} began on a detached HEAD, so it has no branch on which to recur.`);
}

/** Whether each recurrence is to search GitHub for new issues. Throws if it should, and cannot. */
async function recursByIssues({ id, name, remote }: LoopStatus): Promise<boolean> {
  const repo = await openRepository(id);
  const issues = (await recordedLoop(repo))?.issues;
  if (!issues) return false;
  if (remote)
    throw new UserError(
      `Loop ${name} runs on a pool, whose workers have no GitHub login with which to read new issues.`,
    );
  if ((await getText(repo, issues)).search) return true;
  const advice = 'Start one from a search, as in --from "github:label:ready".';
  throw new UserError(
    `Loop ${name} was given a fixed list of issues, so it would never find a new one. ${advice}`,
  );
}

/** Safe to repeat. */
export async function clearSchedules(loop: LoopRef, kinds: readonly ScheduleKind[] = SCHEDULE_KINDS) {
  await using service = await connectFor(loop.id);
  using _lock = await lockTimetable(loop.id);
  const [status, timetable] = [await loopStatus(loop), await timetableIfReadable(loop.id)];
  // Wake the loop first: once its hours are cleared, nothing else would.
  const hasHours = timetable.hours || status.waiting?.reason === 'schedule';
  if (hasHours && kinds.includes('hours') && !isFinished(status) && !status.needsRestore)
    await send(loop, { is: 'hours', open: true });
  const cleared = Object.fromEntries(kinds.map((kind) => [kind, undefined]));
  await changeTimetable(loop.id, (set) => ({ ...set, ...cleared }));
  for (const kind of kinds) await deleteTrigger(service, { loop: loop.id, kind });
}

/** For a loop that is being removed. The caller must hold the timetable's lock. */
export async function dropSchedules(loopId: string): Promise<void> {
  if (!hasTimetable(loopId)) return;
  await using service = await connectFor(loopId);
  await changeTimetable(loopId, () => ({}));
  for (const kind of SCHEDULE_KINDS) await deleteTrigger(service, { loop: loopId, kind });
}

/** Needs no service. */
export async function listSchedules(loop: LoopRef): Promise<ScheduleStatus[]> {
  await latestSnapshot(loop);
  const { hours, resume, every } = await readTimetable(loop.id);
  const now = Date.now();
  const iso = (time: number) => new Date(time).toISOString();
  const listed: ScheduleStatus[] = [];
  if (hours) {
    const next = isOpen(hours, now) ? null : iso(nextTime(hours, now));
    listed.push({ kind: 'hours', when: hours.text, next, last: null });
  }
  if (resume) listed.push({ kind: 'resume', when: null, next: iso(resume.at), last: null });
  if (every) {
    const last = every.last ? { ...every.last, at: iso(every.last.at) } : null;
    listed.push({ kind: 'every', when: every.text, next: iso(nextTime(every, now)), last });
  }
  return listed;
}

// A loop has one Temporal Schedule, or trigger, for each entry of its timetable. Create the trigger before saving the
// entry, and delete it after removing the entry. A crash can then leave only an orphan trigger, which deletes itself
// when it next fires.

const DAYS = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;

const idOf = ({ loop, kind }: ScheduleTrigger): string => `${loop}-${kind}`;

/** Hold it while changing a timetable or acting on it. Take it before the lock on any loop's name. */
export const lockTimetable = (loopId: string): Promise<Lock> => lockName(`${loopId} timetable`);

/** The workers' copy is changed first, by compare and swap, because the lock does not reach other machines. */
export async function changeTimetable(loopId: string, change: (now: Timetable) => Timetable): Promise<void> {
  if (await readDerived(loopPaths(loopId).origin)) await (await openStorage(loopId)).shareTimetable(change);
  await writeTimetable(loopId, change(await timetableIfReadable(loopId)));
}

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
