import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { dashboard } from '../../src/cli/follow/dashboard.ts';
import { clipLine, render } from '../../src/cli/terminal/render.ts';
import { NO_USAGE } from '../../src/loop/state/usage.ts';
import { amount, duration } from '../../src/views/format.ts';
import { block, hanging, line } from '../../src/views/lines.ts';
import { notices } from '../../src/views/status.ts';
import { bold, widthOf } from '../../src/views/text.ts';

const shown = (lines, columns?) =>
  lines.map((each) => render(each, columns ? Object.assign(new Writable(), { columns }) : null)).join('\n');

const running = {
  name: 'story',
  branch: 'handoff/story',
  phase: 'running',
  waiting: null,
  task: null,
  serviceRunning: true,
  questions: [],
  gaps: [],
  notifications: { due: null, trouble: null },
  workedMs: 0,
  usage: { ...NO_USAGE, passes: 0 },
  items: Array.from({ length: 40 }, (_, index) => ({
    id: `I${index}`,
    state: 'working',
    step: 'work',
    title: '日本語🙂'.repeat(20),
  })),
};

test('control characters and newlines in text are escaped', () => {
  expect(shown([line(bold('a\nb\x9b2J\r\u2066'))])).toBe('a\\nb\\u009b2J\\u000d\\u2066');
  expect(shown(block('\x1b[31mred\x1b[0m\r\n\tnext\x1b[H'))).toBe('  red\n      next\\u001b[H');
});

test('lines wrap under their lead in a window, and never in a pipe', () => {
  const long = hanging(['Goal  '], 'one two three four five ', bold('six seven'));
  expect(shown([long], 33)).toBe('Goal  one two three four five six\n      seven');
  expect(shown([long], 20)).toBe('Goal\n    one two three\n    four five six\n    seven');
  expect(shown([long])).toBe('Goal  one two three four five six seven');
});

test('a wrapped line hangs after its bullet, and keeps its indent', () => {
  const text = '- one two three four five six seven\n    one two three four five six seven';
  expect(shown(block(text), 31)).toBe(
    '  - one two three four five six\n    seven\n      one two three four five\n      six seven',
  );
});

test('the live view fits a small window, and counts what it leaves out', () => {
  const state = { status: running, passes: [], receivedAt: 0, onLeaving: 'detaches' };
  const lines = dashboard(state, { columns: 30, rows: 8 }, 0).map((each) => clipLine(each, 30));
  expect(lines).toHaveLength(8);
  expect(Math.max(...lines.map(({ body }) => widthOf(body)))).toBeLessThanOrEqual(30);
  expect(shown(lines)).toContain('and 36 more');
});

test('status reports whatever blocks a loop', () => {
  const told = (changes) => shown(notices({ ...running, ...changes }, 0));
  const waiting = { reason: 'limit', until: new Date(720_000).toISOString(), detail: 'Too many requests.' };
  expect(told({})).toBe('');
  expect(told({ phase: 'waiting', waiting })).toMatch(/limit.*\d\d:\d\d:00 \(in 12m\).*Too many requests/);
  expect(told({ serviceRunning: false })).toContain('service is down');
  expect(told({ needsRestore: true })).toContain('must be restored');
  expect(told({ lag: 'it is checked out' })).toBe('handoff/story is behind the loop: it is checked out');
});

test('durations and amounts round up into the next unit', () => {
  expect([340, 9990, 59_600, 3_599_700, 90_061_000].map(duration)).toEqual([
    '0.3s',
    '10s',
    '1m',
    '1h',
    '1d 1h',
  ]);
  expect([999, 1234, 999_900, 2e9].map(amount)).toEqual(['999', '1.23k', '1M', '2B']);
});
