import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { readProgress } from '../../../src/agents/journal/progress.ts';
import { readTranscript } from '../../../src/agents/journal/transcript.ts';
import { reportTool } from '../../../src/agents/pass/report-tool.ts';
import { unlessUnreadable } from '../../../src/home/files.ts';
import { runExclusively } from '../../../src/sandbox/shell.ts';
import { DONE, KEY, openPass } from '../pass.ts';
import { installFake, STOP } from './fake.ts';

async function passWith(turns, { settings, ...more } = {}) {
  const fake = installFake();
  fake.script(...turns);
  const pass = await openPass({
    settings: { kind: 'acp', command: `exec ${fake.program}`, model: undefined, ...settings },
    ...more,
  });
  const transcript = async () => (await readTranscript(pass.folder)).map(({ text }) => text);
  return Object.assign(pass, { fake, transcript });
}

const fails = (error) => ({ end: { error } });
const isRunning = (pid) =>
  unlessUnreadable(() => !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))) ?? false;

test('a program works, fixes a wrong report, and is not run again once it has reported', async () => {
  const pass = await passWith([
    [{ say: 'On it.' }, { run: 'echo hi | tee a' }, { tool: ['stop', {}] }, STOP],
  ]);
  expect(await pass.run()).toEqual(DONE);
  expect(pass.read('a')).toBe('hi\n');
  expect(await pass.transcript()).toEqual(expect.arrayContaining(['On it.', 'run echo hi | tee a', 'hi']));
  const heard = pass.fake.log();
  expect(heard[1]).toMatch(/^error .*wrong arguments/);

  expect(await pass.run()).toEqual(DONE);
  expect(pass.fake.log()).toEqual(heard);
});

test("the owner's words end a program's turn, and start its next in the same session", async () => {
  const updates = { inBrief: [], latest: async () => (pass.fake.log().length > 0 ? ['Use tabs'] : []) };
  const pass = await passWith([[{ hang: true }], [STOP]], { updates });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.fake.log().slice(1, 3)).toEqual(['cancel', expect.stringMatching(/^prompt .*Use tabs/)]);
});

test('prose is not a report, whatever it claims', async () => {
  const pass = await passWith([[{ say: 'All done!' }]]);
  expect(await pass.run()).toMatchObject({ is: 'failed', said: 'All done!' });
  expect(pass.fake.log()).toHaveLength(3);
});

test('a key stays out of the transcript, even when it comes in pieces', async () => {
  const steps = [{ say: KEY.slice(0, 9) }, { say: KEY.slice(9) }, { run: 'echo $MY_KEY' }];
  // Reports travel over MCP, and could overtake the ACP updates of the same turn.
  const pass = await passWith([steps, [STOP]], { settings: { apiKeyEnv: 'MY_KEY' } });
  await pass.run();
  expect((await pass.transcript()).slice(2, 5)).toEqual(['[redacted]', 'run echo $MY_KEY', '[redacted]']);
});

test('refusals that end a turn do not fail the pass, and a call that needs approval ends it without running', async () => {
  const denied = [{ run: 'touch a && git push' }];
  const pass = await passWith([denied, denied, denied, [{ run: 'touch b' }, { hang: true }]], {
    settings: { permissions: { deny: ['run(git push *)'], ask: ['run(touch b)'] } },
  });
  const { report } = await pass.run({ approvals: { given: {}, seek: (question) => question } });
  expect(report).toContain('run touch b');
  expect(['a', 'b'].filter((name) => existsSync(join(pass.workspace, name)))).toEqual([]);
  expect(pass.fake.log().filter((line) => line === 'permission cancelled')).toHaveLength(1);
});

const resetsAt = new Date(Date.now() + 7_200_000).toISOString();
const SPARE = { meterId: 'spare', usedPercent: 100, resetsAt: new Date(Date.now() + 5e8).toISOString() };
const inTwoHours = expect.toSatisfy((ms) => ms > 3_600_000 && ms <= 7_200_000);

test.each([
  [[fails({ code: -32003, message: 'No more', data: { resetsAt } })], { is: 'limit', waitMs: inTwoHours }],
  [
    [
      { quota: [{ meterId: 'hours', status: 'exceeded', resetsAt }, SPARE] },
      fails({ code: -32603, message: 'Usage limit' }),
    ],
    { is: 'limit', waitMs: inTwoHours },
  ],
  [
    [{ quota: [SPARE] }, fails({ code: -32003, message: 'No more', data: { poolId: 'hours' } })],
    { is: 'limit', waitMs: null },
  ],
  [[fails({ code: -32004, message: 'Busy' })], { is: 'outage' }],
  [[fails({ code: 429, message: 'Later' })], { is: 'limit', waitMs: null }],
  [[fails({ code: -32000, message: 'Who are you?' })], { is: 'owner' }],
  [[fails({ code: -32603, message: 'API Error: 529' })], { is: 'outage' }],
])('%j is a setback', async (steps, setback) => {
  expect(await (await passWith([steps])).run()).toMatchObject({ is: 'setback', setback });
});

test('a program that does not start waits for the owner, and one that dies has failed', async () => {
  const absent = await passWith([], { settings: { command: 'no-such-agent' } });
  expect((await absent.run()).setback).toEqual({ is: 'owner', detail: expect.stringContaining('not found') });
  const dying = await passWith([[{ exit: 3 }]]);
  expect(await dying.run()).toMatchObject({ is: 'failed', why: expect.stringContaining('code 3') });
});

test('silence is an outage, and a pass that overruns has failed', async () => {
  const pass = await passWith([[{ hang: true }]]);
  expect(await pass.run({ timeouts: { idle: 200 } })).toMatchObject({ setback: { is: 'outage' } });
  expect(await pass.run({ timeouts: { pass: 200 } })).toMatchObject({
    why: expect.stringContaining('out of time'),
  });
});

test('a tool that hangs fails the pass', async () => {
  const pass = await passWith([[{ stall: true }, { hang: true }]]);
  expect(await pass.run({ timeouts: { idle: 3000 } })).toMatchObject({
    why: expect.stringContaining('did nothing'),
  });
});

test('an exclusive gate waits for its turn, and gives it up when it ends', async () => {
  const pass = await passWith([[{ run: 'touch gate' }, { run: 'touch gate again' }, STOP]]);
  const { running } = await runExclusively(async () => {
    const running = pass.run({ exclusive: ['touch gate'] });
    await vi.waitUntil(() => pass.journal?.entries.some(({ is }) => is === 'action'), 60_000);
    expect(existsSync(join(pass.workspace, 'gate'))).toBe(false);
    return { running };
  }, new AbortController().signal);
  expect(await running).toEqual(DONE);
  expect(pass.read('again')).toBe('');
});

test('a pause stops even a stubborn program in order, and the pass goes on from its checkpoint', async () => {
  const pass = await passWith([[{ run: 'touch a' }, { linger: true }]]);
  const pause = new AbortController();
  const running = pass.run({ signal: pause.signal });
  await vi.waitUntil(() => pass.journal?.lastCheckpoint() && pass.fake.log().length > 1, 60_000);
  await pass.journal.flush();
  expect(await readProgress(pass.folder)).toMatchObject({ doing: 'run touch a' });
  pause.abort(new Error('Paused.'));
  await expect(running).rejects.toThrow('Paused.');
  const [, child, ...stopping] = pass.fake.log();
  expect(stopping).toEqual(['cancel', 'input closed', 'TERM']);
  expect(isRunning(child.split(' ')[1])).toBe(false);

  pass.fake.script([STOP]);
  expect(await pass.run()).toEqual(DONE);
  expect(pass.fake.log().at(-2)).toMatch(/was interrupted.*run touch a/);
});

test('a paused pass waits for a tool call that is still writing to the journal', async () => {
  const pass = await passWith([[{ startTool: ['note', {}] }, { hang: true }]]);
  const pause = new AbortController();
  const note = reportTool('note', 'Save a fact.', z.object({}), async () => {
    pause.abort(new Error('Paused.'));
    // Long enough, as a rule, for the program to stop first. A correct pass waits either way.
    await sleep(1500);
    await pass.journal.append({ is: 'fact', text: 'late' });
    return { reply: 'Saved.' };
  });
  await expect(pass.run({ signal: pause.signal, reportTools: [note] })).rejects.toThrow('Paused.');
  expect((await pass.transcript()).slice(-3)).toEqual(['Fact saved: late', 'note', 'Saved.']);
});

test('a journal write that fails rejects the pass, although nobody awaited it', async () => {
  const pass = await passWith([]);
  pass.fake.script([{ run: `mv ${pass.folder} moved` }, { hang: true }]);
  await expect(pass.run()).rejects.toThrow('ENOENT');
});

test.each([1000, 200])('cached tokens count once, where the input is given as %i', async (inputTokens) => {
  const usage = { inputTokens, cachedReadTokens: 800, outputTokens: 10, totalTokens: 1010 };
  const pass = await passWith([[STOP, { end: { stopReason: 'end_turn', usage } }]]);
  await pass.run();
  expect(pass.journal.runUsage()).toEqual({
    inputTokens: 1000,
    cachedTokens: 800,
    outputTokens: 10,
    usd: null,
  });
});

test('spending is charged as it happens, and a spent budget stops the turn', async () => {
  const pass = await passWith([
    [{ usage: { used: 5000, cost: { amount: 2, currency: 'USD' } } }, { hang: true }],
  ]);
  const spent = { is: 'budget', detail: 'Spent.' };
  const charge = async (usage) => void pass.charged.push(usage);
  const ending = await pass.run({
    meter: { charge, exhausted: () => (pass.charged.length > 0 ? spent : null) },
  });
  expect(ending).toEqual({ is: 'setback', setback: spent });
  expect(pass.journal.runUsage()).toEqual({ inputTokens: 5000, cachedTokens: 0, outputTokens: 0, usd: 2 });
});

test('a key stays out of the report', async () => {
  const steps = [{ tool: ['stop', { summary: `It is ${KEY}` }] }];
  const pass = await passWith([steps], { settings: { apiKeyEnv: 'MY_KEY' } });
  expect(JSON.stringify(await pass.run())).toContain('It is [redacted]');
});

test('a program that speaks another version of the protocol waits for the owner', async () => {
  const pass = await passWith([[STOP]]);
  pass.setup.settings.command = `FAKE_VERSION=2 ${pass.fake.program}`;
  expect((await pass.run()).setback).toEqual({ is: 'owner', detail: expect.stringContaining('version 2') });
});

test('with no tool to report through, the first turn is the answer', async () => {
  const pass = await passWith([[{ say: 'It was the path.' }]], { access: 'none', reportTools: [] });
  expect(await pass.run({ brief: '🙂'.slice(0, 1) })).toMatchObject({ said: 'It was the path.' });
  expect(pass.fake.log()).toEqual([expect.stringMatching(/Answer in plain text.*\uFFFD"$/)]);
});

test('a call that a turn left open does not make a silent server look like a tool that hangs', async () => {
  const pass = await passWith([[{ stall: true }], [{ hang: true }]]);
  expect(await pass.run({ timeouts: { idle: 3000 } })).toMatchObject({ setback: { is: 'outage' } });
});

test.each([
  ['within the output', 'acp', { outputTokens: 50, totalTokens: 1050 }],
  ['beside the output', 'acp', { outputTokens: 10, totalTokens: 1050 }],
  ['in no total', 'gemini', { outputTokens: 10, totalTokens: 1010 }],
])('thoughts count once, where they are given %s', async (_, kind, given) => {
  const fake = installFake(kind);
  fake.script([
    STOP,
    { end: { stopReason: 'end_turn', usage: { inputTokens: 1000, thoughtTokens: 40, ...given } } },
  ]);
  const settings = { kind, command: fake.program, model: undefined, apiKeyEnv: 'MY_KEY' };
  const pass = await openPass({ settings, environment: { PATH: fake.PATH } });
  await pass.run();
  expect(pass.journal.runUsage()).toMatchObject({ inputTokens: 1000, outputTokens: 50 });
});
