import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { reportTool } from '../../../src/agents/pass/report-tool.ts';
import { addUsage, NO_USAGE } from '../../../src/loop/state/usage.ts';
import { call, DONE, inTurn, openPass, stops } from '../pass.ts';

const lastMessage = ({ body }) => body.messages.at(-1).content;
const warned = (pass, words) => pass.requests.findIndex((request) => lastMessage(request).includes(words));

/** A quick tool whose result is `chars` long. */
const withLook = (chars) => ({
  reportTools: [
    reportTool('look', 'Look.', z.object({}), () => ({ reply: 'x'.repeat(chars) })),
    reportTool('stop', 'End.', z.looseObject({}), (report) => ({ report })),
  ],
});

test.for(['chat', 'responses'])('a pass writes, tests and reports through the %s API', async (api) => {
  const script = inTurn(
    { text: 'First the file.', ...call('write', { path: 'a', content: 'hi' }) },
    call('test'),
  );
  const pass = await openPass({ script, settings: { api }, gates: { test: 'cat a' } });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()).toEqual(['Wrote a: 1 lines.', 'test (cat a) passed. Exit code 0.\nhi']);
  expect(pass.journal.lastCheckpoint()).toBe('commit2');

  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests).toHaveLength(3);
});

test('a stop that was sent together with an edit that missed does not end the pass', async () => {
  const together = (old) => ({
    calls: [...call('edit', { path: 'a', old, new: 'ho' }).calls, ...stops.calls],
  });
  const pass = await openPass({ script: inTurn(together('hello'), together('hi')), files: { a: 'hi' } });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()[1]).toContain('stop was not taken');
  expect(pass.read('a')).toBe('ho');
});

test('prose decides nothing: it is corrected three times, and then the pass fails', async () => {
  const pass = await openPass({ script: () => ({ text: '<think>Hm.</think> All done!' }) });
  expect(await pass.run()).toMatchObject({ is: 'failed', said: 'All done!' });
  expect(pass.requests).toHaveLength(4);
});

test('with no tools, the first text is the answer', async () => {
  const pass = await openPass({ script: () => ({ text: 'A summary.' }), access: 'none', reportTools: [] });
  expect(await pass.run()).toMatchObject({ is: 'failed', said: 'A summary.' });
  expect(pass.requests.map(({ body }) => body.tools)).toEqual([undefined]);
});

test.for([
  [1, 3, 5],
  [2, 6, 8],
])('repeating %i call(s) is warned of after %i turns and ended after %i', async ([period, warning, end]) => {
  const pass = await openPass({ script: ({ turn }) => call('look', { at: turn % period }), ...withLook(1) });
  expect(await pass.run()).toMatchObject({ is: 'failed', why: expect.stringContaining('repeating') });
  expect([warned(pass, 'repeating'), pass.requests.length]).toEqual([warning, end]);
});

test('near the cap on turns, or the end of the window, the agent is told to hand off', async () => {
  const script = ({ turn }) => ({ text: `Step ${turn}.`, ...call('look', { turn }) });
  const capped = await openPass({ script, settings: { turns: 6 }, ...withLook(1) });
  expect(await capped.run()).toEqual({ is: 'full', said: 'Step 5.' });
  expect(warned(capped, 'more: true')).toBe(4);

  const crowded = await openPass({
    script: (request) => ({ ...script(request), usage: { inputTokens: 7000, outputTokens: 10 } }),
    settings: { contextWindow: 8192 },
    ...withLook(1),
  });
  expect(await crowded.run()).toMatchObject({ is: 'full' });
  expect([warned(crowded, 'more: true'), crowded.requests.length]).toEqual([1, 5]);
});

test('over 50 turns old output is hidden in batches, so that 90% of the bytes repeat the last request', async () => {
  const script = ({ turn }) => (turn < 49 ? call('look', { turn }) : stops);
  const pass = await openPass({ script, ...withLook(3000) });
  expect(await pass.run()).toEqual(DONE);
  const sent = pass.requests.map(({ body }) => JSON.stringify([body.tools, body.messages]));
  let repeated = 0;
  for (const [index, text] of sent.entries()) {
    for (let at = 0; at < text.length && text[at] === sent[index - 1]?.[at]; at++) repeated++;
  }
  console.info(`Repeated: ${((100 * repeated) / sent.join('').length).toFixed(1)}% of the bytes sent`);
  expect(repeated / sent.join('').length).toBeGreaterThan(0.9);
  expect([pass.results()[0].length < 50, pass.results().at(-1).length]).toEqual([true, 3000]);
});

test('what the owner says in mid-pass comes once, as a message of its own, and holds up a report', async () => {
  const said = ['The item'];
  const script = ({ turn }) => {
    if (turn === 0) said.push('Use tabs');
    if (turn === 2) said.push('No, spaces');
    return turn === 0 ? call('look') : stops;
  };
  const updates = { inBrief: [...said], latest: async () => [...said] };
  const pass = await openPass({ script, updates, ...withLook(1) });
  expect(await pass.run()).toEqual(DONE);
  const fromOwner = pass.requests.at(-1).body.messages.filter(({ role }) => role === 'user');
  expect(fromOwner.map(({ content }) => content.split('\n').at(-1))).toEqual([
    'Greet a stranger.',
    'Use tabs',
    'No, spaces',
  ]);
  expect(pass.results().at(-1)).toContain('stop was not taken');
});

test.for([
  ['goes on from the last conversation, and repeats all of it', 100, true],
  ['starts afresh if the last conversation has no room left', 21_000, false],
])('a pass %s', async ([, chars, continues]) => {
  const updates = (...texts) => ({ inBrief: texts, latest: async () => texts });
  const given = { settings: { contextWindow: 8192 }, ...withLook(chars) };
  const first = await openPass({ script: inTurn(call('look')), updates: updates('The item'), ...given });
  await first.run();
  const earlier = { entries: first.journal.entries, text: 'Go on.' };
  const more = { earlier, brief: 'A fresh brief', updates: updates('The item', 'An objection') };
  const second = await openPass({ script: inTurn(), ...given, ...more });
  expect(await second.run()).toEqual(DONE);

  const [before, after] = [first, second].map(({ requests }) => requests.at(-1).body.messages);
  expect(after.slice(0, before.length)).toEqual(
    continues ? before : [before[0], { role: 'user', content: 'A fresh brief' }],
  );
  expect(/^Go on.*An objection$/s.test(after.at(-1).content)).toBe(continues);
  expect(second.journal.runUsage()).toEqual(second.charged.reduce(addUsage, NO_USAGE));
});

test('an overflow shrinks the conversation, and hands off when that does not help', async () => {
  const overflow = { status: 400, body: { error: { code: 'context_length_exceeded' } } };
  const script = ({ turn }) => (turn < 3 ? call('look', { turn }) : overflow);
  const pass = await openPass({ script, ...withLook(1000) });
  expect(await pass.run()).toMatchObject({ is: 'full' });
  const shown = pass.requests
    .slice(3)
    .map(({ results }) => results.filter((text) => text.length === 1000).length);
  expect(shown).toEqual([3, 1, 0]);
});

test('a brief that is larger than the window is never sent, since a server might cut it', async () => {
  const pass = await openPass({
    script: inTurn(),
    settings: { contextWindow: 2048 },
    brief: 'word '.repeat(3000),
  });
  expect(await pass.run()).toMatchObject({
    setback: { is: 'owner', detail: expect.stringContaining('does not fit') },
  });
  expect(pass.requests).toEqual([]);
});

test('when the budget runs out the pass waits, and then goes on where it was', async () => {
  const pass = await openPass({ script: inTurn(call('write', { path: 'a', content: 'hi' })) });
  const spent = { is: 'budget', detail: 'Spent.' };
  const meter = { exhausted: () => (pass.requests.length > 0 ? spent : null), charge: async () => {} };
  expect(await pass.run({ meter })).toEqual({ is: 'setback', setback: spent });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests.map(({ turn }) => turn)).toEqual([0, 1]);
});

test('a command that was cut short is not repeated, and the calls after it still run', async () => {
  const calls = [
    call('run', { command: 'echo x >> runs; sleep 100' }),
    call('write', { path: 'a', content: '' }),
  ];
  const pass = await openPass({ script: inTurn({ calls: calls.flatMap((one) => one.calls) }) });
  const kill = new AbortController();
  const first = pass.run({ signal: kill.signal });
  await vi.waitUntil(() => existsSync(join(pass.workspace, 'runs')) && pass.read('runs'), 30_000);
  kill.abort(new Error('killed'));
  await expect(first).rejects.toThrow('killed');
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()).toEqual([expect.stringContaining('interrupted'), 'Wrote a: 0 lines.']);
  expect(pass.read('runs')).toBe('x\n');
});

test('a write that was lost with its tree is made again, with no new model call', async () => {
  const pass = await openPass({ script: inTurn(call('write', { path: 'a', content: 'hi' })) });
  await expect(pass.run({ checkpoint: () => Promise.reject(new Error('killed')) })).rejects.toThrow('killed');
  rmSync(join(pass.workspace, 'a'));
  expect(await pass.run()).toEqual(DONE);
  expect([pass.read('a'), pass.requests.length]).toEqual(['hi', 2]);
});

test('the pass timeout ends a command in flight', async () => {
  const pass = await openPass({
    script: () => call('run', { command: 'sleep 100' }),
    timeouts: { pass: 300 },
  });
  expect(await pass.run()).toMatchObject({ is: 'failed', why: expect.stringContaining('ran out of time') });
});

test("a report's arguments are coerced where possible, and other errors go back to the model", async () => {
  const tool = reportTool(
    'plan',
    '',
    z.object({ more: z.boolean(), ids: z.array(z.string()) }),
    (report) => ({ report }),
  );
  expect(await tool.receive({ more: 'False', ids: 'A' })).toEqual({ report: { more: false, ids: ['A'] } });
  expect(await tool.receive({ more: true, ids: '["A", 2]' })).toEqual({
    report: { more: true, ids: ['A', '2'] },
  });
  expect(await tool.receive({ more: 'perhaps', ids: [] })).toEqual({
    reply: expect.stringContaining('- more: '),
  });
});
