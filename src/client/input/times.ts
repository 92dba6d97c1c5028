// Parses the times, hours and recurrences that the owner types.
import { UserError } from '../../errors.ts';
import { Duration } from '../../loop/schema/settings.ts';
import { instantOf, nextTime, type Recurrence, type TimeOfDay } from '../../loop/state/timetable.ts';

const DAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const SPANS = new Map([
  ['', 'sun-sat'],
  ['day', 'sun-sat'],
  ['daily', 'sun-sat'],
  ['weekday', 'mon-fri'],
  ['weekend', 'sat-sun'],
]);
const TIME = String.raw`\d\d?:\d\d(?::\d\d)?`;
const MIN_INTERVAL_MS = 60_000;
const MAX_AHEAD_MS = 366 * 86_400_000;

function tidy(text: string): string {
  const words = text.trim().toLowerCase().replace(/\s+/g, ' ');
  return words.replace(/ ?[-–] ?/g, '-');
}

const unreadable = (text: string, what: string, examples: string) =>
  new UserError(`${JSON.stringify(text.slice(0, 80))} is not ${what}. Write it like ${examples}.`);

/** Defaults to this machine's time zone. */
export function readZone(timeZone: string | undefined): string {
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    // Newer Nodes take a bare offset, which Temporal does not.
    if (/^[a-z]/i.test(known)) return known;
  } catch {}
  throw unreadable(timeZone ?? '', 'a time zone', 'Europe/Berlin, America/New_York or UTC');
}

function timeOfDay(text: string): TimeOfDay {
  const [hours = 0, minutes = 0, seconds = 0] = text.split(':').map(Number);
  const time = hours * 3600 + minutes * 60 + seconds;
  if (minutes > 59 || seconds > 59 || time > 86_400)
    throw unreadable(text, 'a time of day', '06:00 or 22:30');
  return time;
}

function weekdays(text: string): number[] {
  const dayOf = (name: string) => {
    const day = DAYS.findIndex((full) => name.length >= 3 && `${full}s`.startsWith(name));
    if (day < 0) throw unreadable(name, 'a day', 'mon, mon-fri or sat,sun');
    return day;
  };
  const days = text.split(/, ?| /).flatMap((part) => {
    const [, from = '', to = from] =
      /^(.*?)(?:-(.*))?$/.exec(SPANS.get(part.replace(/s$/, '')) ?? part) ?? [];
    const [first, last] = [dayOf(from), dayOf(to)];
    return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
  });
  return [...new Set(days)].sort();
}

/** A start of 24:00 is the next day's 00:00. */
function weekly(dayNames: string, time: string, zone: string) {
  const at = timeOfDay(time);
  const days = weekdays(dayNames).map((day) => (day + Math.floor(at / 86_400)) % 7);
  return { days, at: at % 86_400, zone };
}

export function readHours(text: string, zone: string) {
  const [, days = '', from, to] = new RegExp(`^(?:(.+) )?(${TIME})-(${TIME})$`).exec(tidy(text)) ?? [];
  if (!from || !to) throw unreadable(text, 'a span of hours', '22:00-06:00 or "mon-fri 19:00-07:00"');
  if (timeOfDay(from) === timeOfDay(to))
    throw new UserError(`The hours ${from}-${to} end as they begin. For whole days, write 00:00-24:00.`);
  return { ...weekly(days, from, zone), until: timeOfDay(to) };
}

export function readRecurrence(text: string, zone: string, now: number): Recurrence {
  const everyMs = Duration.safeParse(text.trim()).data;
  if (everyMs !== undefined) {
    if (everyMs >= MIN_INTERVAL_MS && everyMs <= MAX_AHEAD_MS)
      return { everyMs: wholeSeconds(everyMs), from: wholeSeconds(now) };
    throw new UserError(`A loop cannot recur every ${text.trim()}. Choose between 1m and 366d.`);
  }
  const [, days = '', time = '00:00'] =
    new RegExp(`^([a-z, -]*?)(?: at)? ?(${TIME})?$`).exec(tidy(text)) ?? [];
  if (days === '' && !/^\s*\d+:[\d:]+\s*$/.test(text))
    throw unreadable(text, 'a time that recurs', '"monday 09:00", "day 03:00" or 12h');
  return weekly(days, time, zone);
}

export function readMoment(text: string, zone: string, now: number): number {
  const moment = wholeSeconds(momentIn(text, zone, now));
  if (moment <= now) throw new UserError(`${text.trim()} has passed in ${zone}. Give a later time.`);
  if (moment > now + MAX_AHEAD_MS)
    throw new UserError(`${text.trim()} is over a year away. Give a nearer time.`);
  return moment;
}

function momentIn(text: string, zone: string, now: number): number {
  const waitMs = Duration.safeParse(text.trim()).data;
  if (waitMs !== undefined) return now + waitMs;
  const shape = new RegExp(String.raw`^(?:(\d{4}-\d\d-\d\d)[ t]|([a-z]+) )?(${TIME})(z)?$`);
  const [, date, day = '', time, inUtc] = shape.exec(tidy(text)) ?? [];
  if (!time) throw unreadable(text, 'a time', '06:00, "monday 06:00", "2030-01-31 06:00" or 3h');
  const where = inUtc ? 'UTC' : zone;
  if (!date) return nextTime(weekly(day, time, where), now);
  const midnight = new Date(date);
  if (!midnight.toJSON()?.startsWith(date)) throw unreadable(date, 'a date', '2030-01-31');
  return instantOf(midnight.getTime() + timeOfDay(time) * 1000, where);
}

/** Temporal Schedules have a resolution of one second. */
const wholeSeconds = (ms: number): number => Math.ceil(ms / 1000) * 1000;
