// The four real programs, in the sandbox, against a scripted model. Run it with `npm run test:agents`.
import { readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, vi } from 'vitest';
import { readTranscript } from '../../src/agents/journal/transcript.ts';
import { unlessUnreadable } from '../../src/home/files.ts';
import { stopService } from '../../src/service/control.ts';
import { DOCS_SERVER, openPass } from '../agents/pass.ts';
import { serveModel } from '../agents/streaming-model.ts';
import { expect, test } from '../harness/index.ts';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('Run this suite with "npm run test:agents".');

afterAll(() => stopService());

const KEY = 'dummy-key-0123456789';
const STRAY = 'stray-key-9876543210';
const MODELS = {
  claude: 'claude-sonnet-4-5',
  codex: 'scripted',
  gemini: 'gemini-2.5-pro',
  opencode: 'scripted',
};
const BYE = { text: 'Bye.' };
const STOP = { tool: 'stop', input: { summary: 'Done as asked.' } };
const inTurn =
  (...replies) =>
  ({ turn }) =>
    replies[turn] ?? BYE;
const failing =
  (status, error, headers = {}) =>
  () => ({ status, headers, body: { type: 'error', error: error } });

const PLAN = {
  report: 'There is no greeting.',
  gates: { test: 'true' },
  items: [{ id: 'A', title: 'Add a greeting', kind: 'chore' }],
};

function story(request) {
  const { has, text } = request;
  if (has('ready')) return inTurn({ tool: 'ready' })(request);
  if (has('plan')) return inTurn({ run: 'cat README.md' }, { tool: 'plan', input: PLAN })(request);
  if (has('review')) return inTurn({ tool: 'review', input: { approve: true } })(request);
  if (has('gaps')) return inTurn({ tool: 'gaps', input: { items: [] } })(request);
  if (has('change')) return inTurn({ tool: 'change', input: { summary: 'Nothing need change.' } })(request);
  if (!text.includes('In Dutch, please'))
    return inTurn({ tool: 'ask', input: { question: 'Which language?' } })(request);
  return inTurn({ run: 'echo hallo > greeting.txt' }, STOP)(request);
}

const isSleeping = () =>
  readdirSync('/proc').some((pid) =>
    unlessUnreadable(() => /^sleep.4321/.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8'))),
  );

describe.each(Object.entries(MODELS))('%s', (kind, model) => {
  async function passOn(script, { settings, ...more } = {}) {
    const { baseUrl, requests } = await serveModel(script);
    const pass = await openPass({
      sandbox: 'auto',
      settings: { kind, model, baseUrl, apiKeyEnv: 'MY_KEY', ...settings },
      timeouts: { pass: 240_000, idle: 120_000 },
      ...more,
    });
    const transcript = async () => (await readTranscript(pass.folder)).map(({ text }) => text).join('\n');
    return { ...pass, requests, transcript };
  }

  test('completes a loop with discovery, a parked question, steering, a review and a landing', async ({
    project,
  }) => {
    const { baseUrl, requests } = await serveModel(story);
    project.env('MY_KEY', KEY);
    for (const name of ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'GEMINI_API_KEY']) project.env(name, STRAY);
    project.configure({
      agent: { kind, model, baseUrl, apiKeyEnv: 'MY_KEY' },
      sandbox: 'auto',
      gates: undefined,
    });

    const started = await project.cli('start', 'Greet people', '--name', 'story', '--yes');
    expect(started.stdout).toContain('Which language?');
    expect(started.exitCode).toBe(2);
    expect((await project.cli('steer', 'story', 'Keep it short')).stdout).toContain('Nothing need change.');
    const loop = await project.loop();
    await loop.approve('Q2');
    await loop.answer('A', 'In Dutch, please');
    expect((await project.cli('watch')).exitCode).toBe(0);

    expect(loop.landed()).toEqual(['A']);
    expect(loop.files()).toEqual(['README.md', 'greeting.txt']);
    expect(loop.file('greeting.txt')).toBe('hallo');
    const { usage, items, passLog } = await loop.status();
    expect(items[0].attempts).toBe(0);
    expect(passLog).toContainEqual(expect.objectContaining({ role: 'review', outcome: 'approved' }));
    expect(usage.inputTokens).toBe(1000 * requests.length);
    expect((await project.cli('logs', '--item', 'A')).stdout).toContain('echo hallo > greeting.txt');
    const headers = JSON.stringify(requests.map((request) => request.headers));
    expect(headers).toContain(KEY);
    expect(headers).not.toContain(STRAY);
  });

  test('obeys the rules: a denied call does not run, and one to be asked about ends the pass', async () => {
    const permissions = { deny: ['write(denied.txt)'], ask: ['run(touch asked*)'] };
    const escalated =
      kind === 'codex' ? { sandbox_permissions: 'require_escalated', justification: 'It writes.' } : {};
    const replies = () => [
      { write: [join(pass.workspace, 'allowed.txt'), 'yes\n'] },
      { run: 'rev allowed.txt', more: escalated },
      { write: [join(pass.workspace, 'denied.txt'), 'no\n'] },
      { run: 'true && touch asked.txt', more: escalated },
    ];
    const pass = await passOn((request) => inTurn(...replies(), STOP)(request), {
      settings: { permissions },
    });
    const seek = (question, call) => ({ question, call });
    const { report } = await pass.run({ approvals: { given: {}, seek } });
    expect(report?.question, await pass.transcript()).toContain('true && touch asked.txt');
    const made = () => readdirSync(pass.workspace).filter((name) => name.endsWith('.txt'));
    expect(made()).toEqual(['allowed.txt']);
    expect(await pass.transcript()).toContain('sey');

    const again = await pass.run({ approvals: { given: { [report.call]: true }, seek } });
    expect(again, await pass.transcript()).toEqual({ is: 'reported', report: STOP.input });
    expect(made()).toEqual(['allowed.txt', 'asked.txt']);
  });

  test('a limit is a setback', async () => {
    const resetsAt = Math.round(Date.now() / 1000) + 7200;
    const error = {
      type: kind === 'codex' ? 'usage_limit_reached' : 'rate_limit_error',
      message: 'The limit is reached.',
      resets_at: resetsAt,
      ...(kind === 'gemini' && { code: 429 }),
    };
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': resetsAt,
      'x-codex-primary-used-percent': 100,
      'x-codex-primary-window-minutes': 300,
      'x-codex-primary-reset-at': resetsAt,
      ...(kind === 'opencode' && { 'retry-after': 7200 }),
    };
    const environment = kind === 'claude' ? { MY_KEY: `sk-ant-oat01-${KEY}` } : {};
    const ending = await (await passOn(failing(429, error, headers), { environment })).run();
    expect(ending).toMatchObject({ is: 'setback', setback: { is: 'limit' } });
    // Codex tells the reset only some of the time, and the others never do.
    const { waitMs } = ending.setback;
    if (kind === 'claude' || waitMs !== null) expect(waitMs).toBeGreaterThan(3_600_000);
  });

  test('a server that is down is an outage', async () => {
    const pass = await passOn(failing(503, { type: 'overloaded_error', message: 'Overloaded' }));
    expect(await pass.run()).toMatchObject({ is: 'setback', setback: { is: 'outage' } });
  });

  test("uses a tool of the owner's MCP server", async () => {
    const pass = await passOn(inTurn({ tool: 'lookUp', input: { path: '.git' } }, STOP), {
      settings: { mcpServers: { docs: DOCS_SERVER.settings } },
      sandbox: { paths: DOCS_SERVER.paths },
    });
    expect(await pass.run(), await pass.transcript()).toMatchObject({ is: 'reported' });
    expect(pass.requests.at(-1).results[0]).toContain('found with');
  });

  test('a 401 waits for the owner', async () => {
    const ending = await (
      await passOn(failing(401, { type: 'authentication_error', message: 'Who are you?' }))
    ).run();
    expect(ending).toMatchObject({
      is: 'setback',
      setback: { is: 'owner', detail: expect.stringContaining('MY_KEY') },
    });
  });

  test('a model that hangs is an outage', async () => {
    const pass = await passOn(() => new Promise(() => {}));
    const ending = await pass.run({ timeouts: { idle: 30_000 } });
    expect(ending).toMatchObject({ is: 'setback', setback: { is: 'outage' } });
    expect(pass.requests).not.toEqual([]);
  });

  test('a cancel ends the program and the command that it was running', async () => {
    const pass = await passOn(inTurn({ run: 'sleep 4321' }));
    const pause = new AbortController();
    const running = pass.run({ signal: pause.signal });
    await vi.waitUntil(isSleeping, { timeout: 120_000, interval: 250 });
    pause.abort(new Error('Paused.'));
    await expect(running).rejects.toThrow('Paused.');
    expect(isSleeping()).toBe(false);
  });
});
