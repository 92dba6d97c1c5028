import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { page } from '../../src/mcp/result-size.ts';
import { callTool, tool } from '../../src/mcp/tool.ts';
import { temporaryFolder } from '../harness/git.ts';
import { inProject } from '../harness/service.ts';

async function call(act, client = {}) {
  const trial = tool({ input: z.object({}), act });
  const options = { signal: new AbortController().signal, onProgress() {}, ...client };
  const { content, isError } = await callTool(trial, {}, options);
  return { text: content[0].text, isError };
}

test('a malformed request is a protocol error, and a failed tool is an error result', async () => {
  const server = execa(process.execPath, [inProject('dist/cli/handoff.cjs'), 'mcp'], {
    env: { HANDOFF_HOME: temporaryFolder() },
  });
  const replies = server.iterable();
  async function send(line) {
    server.stdin.write(`${line}\n`);
    return JSON.parse((await replies.next()).value);
  }
  const ask = (method, params) => send(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));

  const hello = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  expect((await ask('initialize', hello)).result.capabilities).toEqual({ tools: {} });
  expect((await send('{')).error.code).toBe(-32_700);
  expect((await send('{"jsonrpc": "2.0"}')).error.code).toBe(-32_600);
  expect((await ask('tools/call', { name: 'accept' })).error.code).toBe(-32_602);
  expect((await ask('tools/call', { name: 'pause' })).result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('at loop') }],
  });

  const { tools } = (await ask('tools/list')).result;
  const hinted = (hint) => tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  expect(hinted('destructiveHint')).toEqual(['answer', 'resume']);
  expect(hinted('idempotentHint')).toEqual(['answer', 'pause']);
  expect(tools.at(-1).inputSchema.properties.budget.properties.time.type).toBe('string');

  server.stdin.end();
  expect((await server).exitCode).toBe(0);
});

test('a slow call is answered before a client gives up, and its progress ends there', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const told = [];
  let options: { signal: AbortSignal; onProgress(text: string): void };
  const never = (_, given) => {
    options = given;
    given.onProgress('Starting');
    return new Promise(() => {});
  };
  const calling = call(never, { onProgress: (text) => told.push(text) });
  await vi.advanceTimersByTimeAsync(45_000);
  expect(JSON.parse((await calling).text).underWay).toBe(true);
  options.onProgress('Too late');
  expect([told, options.signal.aborted]).toEqual([['Starting'], true]);
});

test('a call that was cancelled before it began does nothing', async () => {
  const act = vi.fn();
  await call(act, { signal: AbortSignal.abort() });
  expect(act).not.toHaveBeenCalled();
});

test('long results and errors are cut, and a page stays whole', async () => {
  const ids = Array.from({ length: 150 }, (_, index) => index);
  const long = '🙂'.repeat(15_000);
  const { text } = await call(async () => ({ rules: ids.map(() => long), plan: page(ids, 0) }));
  expect(text.length).toBeLessThanOrEqual(50_000);
  expect(text).toMatch(/more characters are left out.*more are left out/);
  expect(JSON.parse(text).plan.shown).toEqual(ids);

  const failed = await call(() => Promise.reject(new Error(`a${long}`)));
  expect(failed.isError).toBe(true);
  expect(failed.text).toMatch(/^a(🙂){9999}\n\[10002 more characters are left out/u);
});

test('hidden characters reach the assistant as escapes', async () => {
  const sly = 'keep \u202eit\x9b';
  const { text } = await call(async () => ({ sly }));
  expect([text, JSON.parse(text)]).toEqual(['{"sly":"keep \\u202eit\\u009b"}', { sly }]);
  expect((await call(() => Promise.reject(new Error(sly)))).text).toBe('keep \\u202eit\\u009b');
});
