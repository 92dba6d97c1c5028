import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readTranscript } from '../../src/agents/journal/transcript.ts';
import { KEY, openPass } from './pass.ts';

const program = (command, { settings = {}, ...options } = {}) =>
  openPass({ settings: { kind: 'command', command, ...settings }, ...options });
const reports = (json) => `printf '${json}' > "$HANDOFF_REPORT"`;

test('a program gets its brief and variables, and exit 0 with no report counts as a report', async () => {
  const pass = await program('cat > told; echo "$HANDOFF_ROLE $HANDOFF_ITEM [$MY_KEY]" >> told');
  expect(await pass.run()).toEqual({ is: 'reported', report: 'none' });
  expect(pass.read('told')).toBe('You are a programmer.\n\nGreet a stranger.\nwork G1 []\n');
});

test('a key that is configured reaches the program, but not its report or transcript', async () => {
  const command = `echo "$MY_KEY" | tee key; printf '{"summary":"%s"}' "$MY_KEY" > "$HANDOFF_REPORT"`;
  const pass = await program(command, { settings: { apiKeyEnv: 'MY_KEY' } });
  expect(await pass.run()).toEqual({ is: 'reported', report: { summary: '[redacted]' } });
  expect(pass.read('key')).toContain(KEY);
  expect(JSON.stringify(await readTranscript(pass.folder))).not.toContain(KEY);
});

test.for([
  [`${reports('\\357\\273\\277{"a":1}\\r\\n')}; exit 1`, { is: 'reported', report: { a: 1 } }],
  [reports('{"a":'), { is: 'failed', why: expect.stringContaining('not valid JSON') }],
  [reports('{"wrong":1}'), { is: 'failed', why: 'Not a report.' }],
  ['echo {} > a; ln -s "$PWD/a" "$HANDOFF_REPORT"', { is: 'failed', why: expect.stringContaining('link') }],
  ['mkfifo "$HANDOFF_REPORT"', { is: 'failed', why: expect.stringContaining('not a regular file') }],
  ['head -c 9000000 /dev/zero > "$HANDOFF_REPORT"', { is: 'failed', why: expect.stringContaining('8 MB') }],
  ['echo "not logged in" >&2; exit 2', { is: 'failed', said: 'not logged in', atOnce: true }],
  [
    './absent.sh',
    { is: 'setback', setback: { is: 'owner', detail: expect.stringMatching(/not found|No such/) } },
  ],
])('%s', async ([command, ending]) => {
  expect(await (await program(command)).run()).toMatchObject(ending);
});

test('a silent program and a slow one are ended, and one that lingers after its report is believed', async () => {
  const chatter = 'while :; do echo .; sleep 0.05; done';
  const passes = await Promise.all([
    program('sleep 100', { timeouts: { idle: 300 } }),
    program(chatter, { timeouts: { pass: 300 } }),
    program(`${reports('{"a":1}')}; ${chatter}`, { timeouts: { idle: 3000 } }),
  ]);
  expect(await Promise.all(passes.map((pass) => pass.run()))).toMatchObject([
    { is: 'failed', why: expect.stringContaining('did nothing') },
    { is: 'failed', why: expect.stringContaining('ran out of time') },
    { is: 'reported', report: { a: 1 } },
  ]);
});

test('a program that had reported is not run again, even if it had not yet exited', async () => {
  const pass = await program(`echo ran >> runs; ${reports('{"a":1}')}; sleep 100`);
  const crash = new AbortController();
  const first = pass.run({ signal: crash.signal });
  await vi.waitUntil(() => pass.journal?.lastCheckpoint(), 30_000);
  crash.abort(new Error('fenced off'));
  await expect(first).rejects.toThrow('fenced off');
  expect(await pass.run()).toEqual({ is: 'reported', report: { a: 1 } });
  expect(pass.read('runs')).toBe('ran\n');
});

test('after a pause the program is told that its work is in the tree', async () => {
  const pass = await program('cat > told; test -e begun || { touch begun; sleep 100; }');
  const pause = new AbortController();
  const first = pass.run({ signal: pause.signal });
  await vi.waitUntil(() => existsSync(join(pass.workspace, 'begun')), 30_000);
  pause.abort(new Error('paused'));
  await expect(first).rejects.toThrow('paused');
  await pass.journal.append({ is: 'checkpoint', commit: 'partial' });
  await pass.run();
  expect(pass.read('told')).toContain('partial work is already in the working tree');
});

test('of a flood of output, the journal keeps the head and the tail', async () => {
  const pass = await program('echo first; yes | head -c 8000000; echo last; exit 1');
  expect((await pass.run()).said).toMatch(/last$/);
  const lines = (await readTranscript(pass.folder)).filter(({ who }) => who === 'agent');
  const kept = lines.map(({ text }) => text).join('');
  expect([kept.slice(0, 5), kept.slice(-4), kept.length < 1_100_000]).toEqual(['first', 'last', true]);
});
