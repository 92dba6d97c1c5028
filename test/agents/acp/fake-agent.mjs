// An ACP agent that acts out a list of steps, read from the file that FAKE_SCRIPT names: one list for each prompt.
// It speaks plain JSON-RPC, so that it starts at once and shares no code with the client under test.
import { execSync, spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

function connect(input, output, handlers = {}) {
  const waiting = new Map();
  const send = (message) => output.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  createInterface({ input }).on('line', async (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) return waiting.get(id)(result);
    const answer = await handlers[method]?.(params);
    if (id !== undefined) send({ id, ...(answer?.error ? answer : { result: answer ?? {} }) });
  });
  const request = (method, params) =>
    new Promise((resolve) => send({ id: waiting.set(waiting.size + 1, resolve).size, method, params }));
  return { request, notify: (method, params) => send({ method, params }) };
}

const script = process.env.FAKE_SCRIPT;
const turns = JSON.parse(readFileSync(script, 'utf8'));
const note = (line) => appendFileSync(`${script}.log`, `${line}\n`);
const sessionId = 'session';
const update = (update) => client.notify('session/update', { sessionId, update });
let tools;
let cancel = () => {};
let calls = 0;

const STEPS = {
  say: (text) => void update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }),
  usage: (usage) => void update({ sessionUpdate: 'usage_update', size: 200_000, ...usage }),
  /** Each meter in a pool of its own. */
  quota: (meters) =>
    void client.notify('quota/status_update', {
      pools: meters.map((meter) => ({ poolId: meter.meterId, meters: [meter] })),
    }),
  async run(command) {
    const toolCallId = `call${++calls}`;
    update({
      sessionUpdate: 'tool_call',
      toolCallId,
      title: 'Shell',
      kind: 'execute',
      rawInput: { command },
    });
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
      kind,
      name: kind,
      optionId: kind,
    }));
    const { outcome } = await client.request('session/request_permission', {
      sessionId,
      toolCall: { toolCallId },
      options,
    });
    if (outcome.outcome === 'cancelled') note('permission cancelled');
    const rawOutput =
      outcome.optionId === 'allow_once' ? execSync(command, { encoding: 'utf8' }) : 'Refused.';
    update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', rawOutput });
  },
  async tool([name, input]) {
    const { content, isError } = await tools.request('tools/call', { name, arguments: input });
    note(`${isError ? 'error' : 'result'} ${content[0].text}`);
  },
  startTool: (call) => void STEPS.tool(call),
  stall: () =>
    void update({ sessionUpdate: 'tool_call', toolCallId: 'slow', title: 'Wait', status: 'in_progress' }),
  hang: () => new Promise((resolve) => (cancel = () => resolve({ stopReason: 'cancelled' }))),
  /** Ignores everything but SIGKILL. */
  linger() {
    process.stdin.on('end', () => note('input closed'));
    process.on('SIGTERM', () => note('TERM'));
    setInterval(() => {}, 1000);
    note(`child ${spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).pid}`);
    return new Promise((resolve) => (cancel = () => resolve({ stopReason: 'cancelled' })));
  },
  exit: (code) => process.exit(code),
  end: (response) => response,
};

const client = connect(process.stdin, process.stdout, {
  initialize: () => ({ protocolVersion: Number(process.env.FAKE_VERSION ?? 1) }),
  async 'session/new'({ mcpServers: [{ command, args }] }) {
    const server = spawn(command, args);
    tools = connect(server.stdout, server.stdin);
    await tools.request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'fake', version: '1' },
    });
    process.stdin.on('end', () => server.stdin.end());
    return { sessionId };
  },
  async 'session/prompt'({ prompt: [{ text }] }) {
    note(`prompt ${JSON.stringify(text)}`);
    for (const step of turns.shift() ?? []) {
      const [[name, given]] = Object.entries(step);
      const response = await STEPS[name](given);
      if (response) return response;
    }
    return { stopReason: 'end_turn' };
  },
  'session/cancel'() {
    note('cancel');
    cancel();
  },
});
