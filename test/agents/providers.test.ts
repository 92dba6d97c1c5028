// The vendors' APIs, on servers that stream as their SDKs and docs describe.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { chooseAgent } from '../../src/agents/default-agent.ts';
import { endpointOf, onResponses } from '../../src/agents/model/endpoint.ts';
import { openModel } from '../../src/agents/model/model.ts';
import { onModel, setupsOf } from '../../src/agents/model/setups.ts';
import { windowOf } from '../../src/agents/model/window.ts';
import { Settings } from '../../src/loop/schema/settings.ts';
import { DONE, KEY, openPass } from './pass.ts';

const signal = new AbortController().signal;
const refusal = (message, status = 400) => ({ status, body: { error: { message } } });

/** `answer` gives a refusal, or the events of a stream. A function among them is called with the response. */
async function serve(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== 'POST') return void response.writeHead(404).end();
    const request = { url: incoming.url, headers: incoming.headers, body: await json(incoming) };
    const reply = answer(request, requests.push(request) - 1);
    if (reply.status) return void response.writeHead(reply.status).end(JSON.stringify(reply.body));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of reply) {
      if (typeof event === 'function') await event(response);
      else response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

async function complete(settings, silenceMs = 60_000) {
  await using model = openModel({ settings: { model: 'm', ...settings }, environment: { MY_KEY: KEY } });
  const prompt = { instructions: 'Work.', messages: [{ is: 'user', text: 'Go.' }], tools: [] };
  return await model.complete(prompt, { signal, silenceMs });
}

const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });
const STOP = { name: 'stop', arguments: '{"summary":"done"}' };
const chatStops = [delta({ tool_calls: [{ index: 0, id: 's', function: STOP }] }, 'tool_calls')];
const responseStops = [
  { type: 'response.output_item.done', item: { type: 'function_call', call_id: 's', ...STOP } },
  { type: 'response.completed', response: { status: 'completed', output: [] } },
];

function claudeCalls(...calls) {
  const block = (index, content_block, ...deltas) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  const usage = {
    input_tokens: 10,
    cache_read_input_tokens: 900,
    cache_creation_input_tokens: 90,
    output_tokens: 1,
  };
  return [
    { type: 'message_start', message: { role: 'assistant', content: [], usage } },
    { type: 'ping' },
    ...block(
      0,
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: 'Hm.' },
      { type: 'signature_delta', signature: 'signed' },
    ),
    ...calls.flatMap(({ name, arguments: input }, at) =>
      block(
        at + 1,
        { type: 'tool_use', id: `toolu_${name}`, name, input: {} },
        ...[input.slice(0, 1), input.slice(1)].map((partial_json) => ({
          type: 'input_json_delta',
          partial_json,
        })),
      ),
    ),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 100 } },
    { type: 'message_stop' },
  ];
}

const LOOKS = [
  { name: 'ls', arguments: '{}' },
  { name: 'cat', arguments: '{"path":"a"}' },
];

async function claudePass(answer) {
  const { origin, requests } = await serve(answer);
  const environment = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: origin };
  return {
    ...(await openPass({ files: { a: 'text' }, settings: { model: undefined }, environment })),
    requests,
  };
}

test("Anthropic's key alone gives a pass that thinks, is cached and is priced", async () => {
  const pass = await claudePass((_, turn) => claudeCalls(...(turn === 0 ? LOOKS : [STOP])));
  expect(await pass.run()).toEqual(DONE);
  const { url, headers, body } = pass.requests[1];
  expect({ url, ...headers }).toMatchObject({
    url: '/v1/messages',
    'x-api-key': KEY,
    'anthropic-version': '2026-10-21',
  });
  const cached = { cache_control: { type: 'ephemeral' } };
  expect(body).toMatchObject({
    stream: true,
    thinking: { type: 'adaptive' },
    system: [cached],
    messages: [
      { role: 'user', content: [cached] },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: 'Hm.', signature: 'signed' },
          { name: 'ls' },
          { name: 'cat', input: { path: 'a' } },
        ],
      },
      { role: 'user', content: [{ tool_use_id: 'toolu_ls' }, { tool_use_id: 'toolu_cat', ...cached }] },
    ],
  });
  expect(pass.charged[0]).toEqual({
    inputTokens: 1000,
    cachedTokens: 900,
    outputTokens: 100,
    usd: expect.closeTo(0.0014, 3),
  });
});

test('thinking that no longer fits its conversation is left out', async () => {
  const unbound = refusal('messages.1.content.0: Invalid `signature` in `thinking` block.');
  const pass = await claudePass((_, turn) => [claudeCalls(...LOOKS), unbound, claudeCalls(STOP)][turn]);
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests[2].body.messages[1].content.map(({ type }) => type)).toEqual(['tool_use', 'tool_use']);
});

test.for([
  ['claude-haiku-4-5', 'low', { thinking: { type: 'enabled', budget_tokens: 2048 } }],
  ['claude-opus-4-6', 'max', { thinking: { type: 'adaptive' }, output_config: { effort: 'max' } }],
  ['claude-opus-5', 'none', { thinking: { type: 'disabled' } }],
])('%s with the effort %s', async ([model, effort, fields]) => {
  const { origin, requests } = await serve(() => claudeCalls(STOP));
  await complete({ baseUrl: origin, api: 'messages', model, effort });
  expect(requests).toMatchObject([{ url: '/v1/messages', body: fields }]);
});

test('streamed calls are joined, numbered or not, with their signatures and reasoning', async () => {
  const piece = (fields) => delta({ role: 'assistant', tool_calls: [fields] });
  const signed = { extra_content: { google: { thought_signature: 'signed' } } };
  const thought = (text) => delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, text }] });
  for (const [first, second] of [
    [{ index: 0 }, { index: 1 }],
    [{ index: 0 }, { index: 0 }],
    [{}, {}],
  ]) {
    const { origin } = await serve(() => [
      ...[thought('H'), thought('m.'), delta({ content: 'Lo' }), delta({ content: 'ok.' })],
      piece({ ...first, id: 'a', function: { name: 'cat', arguments: '{"path"' } }),
      piece({ ...first, function: { arguments: ':"a"}' }, ...signed }),
      piece({ ...second, id: 'b', function: { name: 'ls', arguments: '{}' } }),
      delta({}, 'stop'),
      { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } },
    ]);
    expect(await complete({ baseUrl: origin })).toMatchObject({
      text: 'Look.',
      calls: [
        { id: 'a', name: 'cat', input: { path: 'a' } },
        { id: 'b', name: 'ls' },
      ],
      native: { items: [{ reasoning_details: [{ text: 'Hm.' }] }, signed, {}] },
      usage: { inputTokens: 7, outputTokens: 3 },
    });
  }
});

test('Claude is cached through a gateway too', async () => {
  const { origin, requests } = await serve(() => chatStops);
  await complete({ baseUrl: origin, model: 'anthropic/claude-sonnet-5.5' });
  const cached = { content: [{ cache_control: { type: 'ephemeral' } }] };
  expect(requests[0].body.messages).toMatchObject([cached, cached]);
});

test('a reply may take longer than the idle timeout, as long as it keeps coming', async () => {
  const drips = Array.from({ length: 30 }, () => [delta({ content: '.' }), () => sleep(50)]);
  const { origin } = await serve(() => [...drips.flat(), delta({}, 'stop')]);
  expect(await complete({ baseUrl: origin }, 1400)).toMatchObject({ text: '.'.repeat(30) });
});

test.for([
  ['chat', chatStops[0].choices[0].delta],
  ['responses', responseStops.slice(0, -1)],
  ['messages', claudeCalls(STOP).slice(0, -2)],
])('on the %s API, a stream that breaks off runs nothing, and is charged', async ([api, begun]) => {
  const events = Array.isArray(begun) ? begun : [delta(begun)];
  const drop = (response) =>
    new Promise((dropped) => response.write('data: {"cut', () => dropped(response.destroy())));
  for (const ending of [[], [drop]]) {
    const { origin } = await serve(() => [...events, ...ending]);
    const pass = await openPass({
      settings: { baseUrl: origin, api, prices: { scripted: { input: 1, output: 1 } } },
    });
    expect(await pass.run()).toMatchObject({
      setback: { is: 'outage', detail: expect.stringContaining('broke off') },
    });
    expect(pass.charged[0].usd).toBeGreaterThan(0);
    expect(pass.journal.runUsage()).toEqual(pass.charged[0]);
  }
});

test.for([
  ['responses', { type: 'error', code: 'rate_limit_exceeded', message: 'Slow down' }, 'limit'],
  ['messages', { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }, 'outage'],
])('an error inside a stream of the %s API', async ([api, event, is]) => {
  const outcome = await complete({ baseUrl: (await serve(() => [event])).origin, api });
  expect(outcome.is).toBe(is);
  expect(outcome).not.toHaveProperty('usage');
});

test("fields that a server refuses are left out from then on, except for the owner's effort", async () => {
  const { origin, requests } = await serve(({ body }) => {
    const unknown = Object.keys(body).find((key) => !['model', 'messages', 'stream'].includes(key));
    return unknown ? refusal(`Unrecognized request argument supplied: ${unknown}`) : chatStops;
  });
  const settings = { baseUrl: origin, model: 'gpt-5.4' };
  expect(await complete(settings)).toMatchObject({ is: 'reply' });
  expect(requests[0].body).toMatchObject({
    reasoning_effort: 'medium',
    prompt_cache_key: expect.any(String),
  });
  expect(await complete(settings)).toMatchObject({ is: 'reply' });
  expect(requests).toHaveLength(5);
  expect(await complete({ ...settings, effort: 'high' })).toMatchObject({ is: 'owner' });
});

test("Azure's address keeps its query, and a refusal of tools moves the pass to Responses", async () => {
  const noTools = refusal(
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
  );
  const { origin, requests } = await serve(({ url }) =>
    url.includes('/responses') ? responseStops : noTools,
  );
  const query = '?api-version=2025-04-01-preview';
  const baseUrl = `${origin}/openai/deployments/ours/chat/completions${query}`;
  const pass = await openPass({ settings: { baseUrl, model: 'gpt-5.6-sol', apiKeyEnv: 'MY_KEY' } });
  expect(await pass.run()).toEqual(DONE);
  expect(requests).toMatchObject([
    { url: `/openai/deployments/ours/chat/completions${query}`, headers: { 'api-key': KEY } },
    { url: `/openai/responses${query}`, body: { model: 'ours', reasoning: { effort: 'medium' } } },
  ]);
  const old = { baseUrl: 'https://x.openai.azure.com/openai/deployments/ours?api-version=2024-10-21' };
  const moved = onResponses(endpointOf({ settings: old, environment: {} }));
  expect([moved.baseUrl, moved.query]).toEqual(['https://x.openai.azure.com/openai/v1', {}]);
});

test("a fallback on another vendor's API goes on with the conversation", async () => {
  const looks = [
    delta({ reasoning_content: 'Mine.', tool_calls: [{ id: 'functions.ls:0', function: LOOKS[0] }] }, 'stop'),
  ];
  const first = await serve((_, turn) => (turn === 0 ? looks : refusal('Slow down', 429)));
  const second = await serve(() => claudeCalls(STOP));
  const fallbackModels = [{ baseUrl: second.origin, api: 'messages', model: 'other' }];
  const pass = await openPass({ settings: { baseUrl: first.origin, apiKeyEnv: 'MY_KEY', fallbackModels } });
  expect(await pass.run()).toEqual(DONE);
  expect(second.requests[0].body.messages[1].content).toEqual([
    { type: 'tool_use', id: 'functions_ls_0', name: 'ls', input: {} },
  ]);
  expect(JSON.stringify(second.requests)).not.toContain(KEY);
});

const KEYS = { OPENAI_API_KEY: 'o', ANTHROPIC_API_KEY: 'a', GEMINI_API_KEY: 'g', MY_KEY: 'm' };
const [OPENAI, ANTHROPIC, GOOGLE] = [
  'https://api.openai.com/v1',
  'https://api.anthropic.com/v1',
  'https://generativelanguage.googleapis.com/v1beta/openai',
];
const GATEWAY = 'https://gateway.example/v1';
const whereTo = (setup) => `${endpointOf(setup).key} to ${endpointOf(setup).baseUrl}`;

test.for([
  [{}, KEYS, [`o to ${OPENAI}`]],
  [{}, { ...KEYS, OPENAI_API_KEY: '' }, [`a to ${ANTHROPIC}`]],
  [{}, { GEMINI_API_KEY: 'g' }, [`g to ${GOOGLE}`]],
  [{}, { ANTHROPIC_API_KEY: 'a', ANTHROPIC_BASE_URL: 'https://gateway.example/' }, [`a to ${GATEWAY}`]],
  [{ agent: { model: 'claude-opus-5' } }, { ...KEYS, OPENAI_BASE_URL: GATEWAY }, [`o to ${GATEWAY}`]],
  [{ agent: { model: 'claude-opus-5', baseUrl: GATEWAY, api: 'messages' } }, KEYS, [`null to ${GATEWAY}`]],
  [{ agent: { baseUrl: 'https://api.anthropic.com' } }, KEYS, [`a to ${ANTHROPIC}`]],
  [{ reviewer: { model: 'gemini-3.8-flash' } }, KEYS, [`o to ${OPENAI}`, `g to ${GOOGLE}`]],
  [
    { agent: { apiKeyEnv: 'MY_KEY', fallbackModels: ['gpt-5', 'claude-opus-5'] } },
    KEYS,
    [`m to ${OPENAI}`, `m to ${OPENAI}`, `a to ${ANTHROPIC}`],
  ],
  [
    { agent: { model: 'claude-opus-5', apiKeyEnv: 'MY_KEY', fallbackModels: ['opus'] } },
    KEYS,
    [`m to ${ANTHROPIC}`, `m to ${ANTHROPIC}`],
  ],
  [
    { agent: { baseUrl: GATEWAY, model: 'a', apiKeyEnv: 'MY_KEY' }, reviewer: { model: 'claude-opus-5' } },
    KEYS,
    [`m to ${GATEWAY}`, `m to ${GATEWAY}`],
  ],
  [
    { agent: { apiKeyEnv: 'MY_KEY' }, reviewer: { baseUrl: GATEWAY, model: 'a' } },
    KEYS,
    [`m to ${OPENAI}`, `null to ${GATEWAY}`],
  ],
])('each key goes only where it belongs: %j', ([written, variables, expected]) => {
  const { settings, environment } = chooseAgent(Settings.parse(written), variables);
  expect(setupsOf(settings, environment).map(whereTo)).toEqual(expected);
});

test("a loop stays on its vendor when it is resumed from a shell with another's key", () => {
  const started = chooseAgent(Settings.parse({}), { GEMINI_API_KEY: 'g' });
  const { settings, environment } = chooseAgent(Settings.parse({}), KEYS, started.environment);
  expect(whereTo({ settings: settings.agent, environment })).toBe(`g to ${GOOGLE}`);
  expect(whereTo(onModel({ settings: settings.agent, environment }, 'gpt-5'))).toBe(`o to ${OPENAI}`);
});

test('each default model is in the price list, and a newer one gets a cautious price and a large window', async () => {
  for (const [name, key] of Object.entries(KEYS).slice(0, 3)) {
    await using model = openModel({ settings: {}, environment: { [name]: key } });
    expect(Object.keys(model.price)).toEqual(['input', 'cachedInput', 'output']);
  }
  const { origin } = await serve(() => chatStops);
  const settings = { baseUrl: origin, model: 'gpt-9-new', apiKeyEnv: 'MY_KEY' };
  expect((await complete(settings)).usage).toMatchObject({ usd: expect.any(Number), isAssumed: true });
  expect(await windowOf({ settings, environment: { MY_KEY: KEY } }, signal)).toBe(200_000);
  const onLan = { settings: { baseUrl: 'http://192.168.1.5:8000/v1', model: 'qwen' }, environment: {} };
  expect(endpointOf(onLan).isHosted).toBe(false);
});
