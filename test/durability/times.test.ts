import { expect, test } from 'vitest';
import { readHours, readMoment, readRecurrence, readZone } from '../../src/client/input/times.ts';
import { isOpen, nextTime } from '../../src/loop/state/timetable.ts';

const BERLIN = 'Europe/Berlin';
const iso = (time: number) => new Date(time).toISOString().replace(':00.000', '');
/** A Friday, 13:00 in Berlin. The clocks there go forward that Sunday, from 02:00 to 03:00. */
const NOW = Date.parse('2030-03-29T12:00Z');

test.for([
  ['22:00-06:00', '2030-03-29T21:00Z', true],
  ['22:00-06:00', '2030-03-29T20:59Z', false],
  ['22:00 – 6:00', '2030-03-30T04:59Z', true],
  ['22:00-06:00', '2030-03-30T05:00Z', false],
  ['22:00-06:00', '2030-03-31T04:00Z', false],
  ['Mon-Fri 22:00-06:00', '2030-03-30T03:00Z', true],
  ['weekdays 22:00-06:00', '2030-04-01T03:00Z', false],
  ['sat, sun 00:00-24:00', '2030-03-31T21:59Z', true],
  ['fri-sun 00:00-24:00', '2030-03-31T22:00Z', false],
  ['02:30-04:00', '2030-03-31T01:00Z', true],
] as const)('the hours %s in Berlin, at %s: open is %s', ([hours, time, open]) => {
  expect(isOpen(readHours(hours, BERLIN), Date.parse(time))).toBe(open);
});

test.for([
  ['06:00', '2030-03-30T05:00Z'],
  ['13:00', '2030-03-30T12:00Z'],
  ['Monday 06:00', '2030-04-01T04:00Z'],
  ['2030-10-27 02:30', '2030-10-27T00:30Z'],
  ['2030-04-01T06:00Z', '2030-04-01T06:00Z'],
  ['90m', '2030-03-29T13:30Z'],
])('a resume at %s in Berlin is at %s', ([text, time]) => {
  expect(iso(readMoment(text, BERLIN, NOW))).toBe(time);
});

test.for([
  ['monday 09:00', '2030-04-01T03:30Z'],
  ['Tuesdays', '2030-04-01T18:30Z'],
  ['day at 03:00', '2030-03-29T21:30Z'],
  ['23:00', '2030-03-29T17:30Z'],
  ['12h', '2030-03-30T00:00Z'],
])('every %s in Kolkata is next at %s', ([text, time]) => {
  expect(iso(nextTime(readRecurrence(text, 'Asia/Kolkata', NOW), NOW))).toBe(time);
});

test.for([
  [() => readZone('Mars/Olympus'), 'is not a time zone'],
  [() => readHours('nights', BERLIN), 'Write it like 22:00-06:00'],
  [() => readHours('22:00-25:00', BERLIN), '"25:00" is not a time of day'],
  [() => readHours('06:00-6:00', BERLIN), 'end as they begin'],
  [() => readRecurrence('mondai 09:00', BERLIN, NOW), '"mondai" is not a day'],
  [() => readRecurrence('', BERLIN, NOW), 'is not a time that recurs'],
  [() => readRecurrence('5s', BERLIN, NOW), 'between 1m and 366d'],
  [() => readMoment('2030-02-30 06:00', BERLIN, NOW), 'is not a date'],
  [() => readMoment('2030-03-29 12:59', BERLIN, NOW), 'has passed in Europe/Berlin'],
] as const)('%s is refused', ([read, why]) => {
  expect(read).toThrow(why);
});
