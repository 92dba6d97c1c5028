// Working hours, a timed resume and recurrence: setting, listing and clearing them.

import { UserError } from '../../errors.ts';
import { storeLogin } from '../../github/login.ts';
import { hasTimetable, readTimetable, timetableIfReadable } from '../../home/loop-files.ts';
import type { OnProgress } from '../../home/tools.ts';
import { isFinished, isOver } from '../../loop/state/phases.ts';
import type { ScheduleKind, Timetable } from '../../loop/state/timetable.ts';
import { isOpen, nextTime, SCHEDULE_KINDS } from '../../loop/state/timetable.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { getText } from '../../repo/records/texts.ts';
import { openRepository } from '../../repo/repository.ts';
import { readHours, readMoment, readRecurrence, readZone } from '../input/times.ts';
import { type LoopRef, type LoopStatus, latestSnapshot, loopStatus, mustBeRestored } from '../loops.ts';
import { connectFor } from '../workflow/execution.ts';
import { send } from '../workflow/send.ts';
import { changeTimetable, checkWorkingHours, lockTimetable } from './timetable.ts';
import { createTriggers, deleteTrigger } from './triggers.ts';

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
