// When a loop works, resumes and recurs. Times of day are local times in a named time zone.

/** Seconds after midnight. */
export type TimeOfDay = number;
/** `days` count from Sunday, which is 0. */
export type Weekly = { days: number[]; at: TimeOfDay; zone: string };

/** A window that crosses midnight belongs to the day on which it opens. */
export type Hours = Weekly & { until: TimeOfDay };
export type Recurrence = Weekly | { everyMs: number; from: number };

/** `text` is what the owner asked for, as it is shown back. */
export type Timetable = {
  hours?: Hours & { text: string; opensAt: number | null };
  resume?: { at: number };
  every?: Recurrence & { text: string; last?: { at: number; outcome: string } };
};

export const SCHEDULE_KINDS = ['hours', 'resume', 'every'] as const;
export type ScheduleKind = (typeof SCHEDULE_KINDS)[number];

/** The input of the workflow that a Temporal Schedule starts. What to do then is read from the timetable. */
export type ScheduleTrigger = { loop: string; kind: ScheduleKind; remote?: string | undefined };

const DAY_MS = 86_400_000;

/** The local time in the zone, written as a UTC timestamp. */
export function wallClock(instant: number, timeZone: string): number {
  const parts = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(instant);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(parts) ?? [];
  return instant + (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** The inverse of `wallClock`. Around a clock change, a repeated time is its first instance, and a skipped one shifts forward. */
export function instantOf(wall: number, zone: string): number {
  const byOffsetAt = (probe: number) => wall - (wallClock(probe, zone) - probe);
  const [before, after] = [byOffsetAt(wall - DAY_MS), byOffsetAt(wall + DAY_MS)];
  return wallClock(before, zone) !== wall && wallClock(after, zone) === wall ? after : before;
}

const midnightBefore = (wall: number): number => Math.floor(wall / DAY_MS) * DAY_MS;
const isOneOf = (days: number[], wall: number): boolean => days.includes(new Date(wall).getUTCDay());

export function isOpen({ days, at, until, zone }: Hours, now: number): boolean {
  const wall = wallClock(now, zone);
  const lengthMs = (until - at) * 1000 + (until > at ? 0 : DAY_MS);
  return [midnightBefore(wall), midnightBefore(wall) - DAY_MS].some((midnight) => {
    const openFor = wall - (midnight + at * 1000);
    return isOneOf(days, midnight) && openFor >= 0 && openFor < lengthMs;
  });
}

/** The first time after `now`. */
export function nextTime(recurrence: Recurrence, now: number): number {
  if ('everyMs' in recurrence) {
    const { from, everyMs } = recurrence;
    return from + Math.max(1, Math.floor((now - from) / everyMs) + 1) * everyMs;
  }
  for (let midnight = midnightBefore(wallClock(now, recurrence.zone)); ; midnight += DAY_MS) {
    const time = instantOf(midnight + recurrence.at * 1000, recurrence.zone);
    if (isOneOf(recurrence.days, midnight) && time > now) return time;
  }
}
