import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endpointOf } from '../../src/agents/model/endpoint.ts';
import { openModel } from '../../src/agents/model/model.ts';
import { priceOf } from '../../src/agents/model/prices.ts';
import { windowOf } from '../../src/agents/model/window.ts';
import { assertAgentReady, probeAgent } from '../../src/agents/run.ts';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { call, DONE, inTurn, KEY, openPass, stops } from './pass.ts';

const signal = new AbortController().signal;
const error = (status, fields, headers = {}) => ({ status, headers, body: { error: fields } });
const completion = (message, rest = {}) => ({
  status: 200,
  body: { choices: [{ message, finish_reason: 'stop' }], ...rest },
});

async function complete(baseUrl, settings = {}, silenceMs = 60_000) {
  const environment = { MY_KEY: KEY };
  await using model = openModel({ settings: { baseUrl, model: 'm', ...settings }, environment });
  return await model.complete(
    { instructions: 'x'.repeat(400), messages: [], tools: [] },
    { signal, silenceMs },
  );
}

/** What a model makes of one reply. The server fails the test if it is asked twice. */
async function outcomeOf(reply, settings = {}) {
  const script = vi.fn(() => reply);
  const server = await serveScript(script);
  onTestFinished(server.close);
  const outcome = await complete(server.baseUrl, settings);
  expect(script).toHaveBeenCalledOnce();
  return outcome;
}

async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/v1`;
}

const limit = (waitMs) => ({ is: 'limit', waitMs });
const [owner, outage, overflow] = [{ is: 'owner' }, { is: 'outage' }, { is: 'overflow' }];

test.for([
  ['Retry-After', error(429, {}, { 'retry-after': '7' }), limit(7000)],
  ['retry-after-ms', error(429, {}, { 'retry-after': '1', 'retry-after-ms': '250' }), limit(250)],
  ['Retry-After as a date gone by', error(429, {}, { 'retry-after': new Date(0).toUTCString() }), limit(0)],
  ['a 503 with Retry-After', error(503, {}, { 'retry-after': '2' }), { is: 'outage', waitMs: 2000 }],
  ['a delay in words', error(429, { message: 'Please try again in 1m30.5s. See 2 docs.' }), limit(90_500)],
  ['a delay in milliseconds', error(429, { message: 'Please try again in 20ms.' }), limit(20)],
  [
    'a delay in an array',
    { status: 429, body: [{ error: { details: [{ retryDelay: '34s' }] } }] },
    limit(34_000),
  ],
  ['a throttle worded as quota', error(429, { message: 'You exceeded your current quota' }), limit(null)],
  ['empty credit', error(429, { code: 'insufficient_quota' }), owner],
  ['402', error(402, 'pay'), owner],
  [
    'a bad key',
    error(401, { message: `Bad key ${KEY}` }),
    { ...owner, detail: expect.stringMatching(/\[redacted\]$/) },
  ],
  [
    'an unknown model',
    { status: 404, body: { detail: 'No m' } },
    { ...owner, detail: expect.stringMatching(/No m$/) },
  ],
  ["a gateway's page", { status: 502, body: '<html>' }, outage],
  ['an error in a 200', error(200, { message: 'upstream' }), outage],
  ['a limit in a 200', error(200, { code: 429 }), limit(null)],
  ['an array in a 200', { status: 200, body: [{ error: { code: 401 } }] }, owner],
  [
    'an error in a choice',
    { status: 200, body: { choices: [{ message: {}, error: { code: 502 } }] } },
    outage,
  ],
  [
    'an error in a stream',
    { status: 200, body: 'data: {}\n\ndata: {"error":{"code":429}}\n\n' },
    limit(null),
  ],
  ['an empty 200', { status: 200, body: '' }, outage],
  ["llama.cpp's overflow", error(400, { type: 'exceed_context_size_error' }), overflow],
  [
    "vLLM's overflow",
    { status: 400, body: { message: "This model's maximum context length is 8" } },
    overflow,
  ],
  ["Anthropic's overflow", error(400, { message: 'prompt is too long: 9 tokens > 8 maximum' }), overflow],
  ["Gemini's overflow", error(400, { message: 'The input token count (9) exceeds the maximum' }), overflow],
  ['a call that the server could not parse', error(400, { code: 'tool_use_failed' }), { is: 'garbled' }],
  ['a policy in a 200', error(200, { code: 'bio_policy' }), { is: 'filtered' }],
  ['the wrong region in a 200', error(200, { code: 'data_residency_mismatch' }), owner],
  ['x-should-retry', error(400, {}, { 'x-should-retry': 'true' }), outage],
  ['a refusal', completion({ content: null, refusal: 'I will not.' }), { is: 'reply', text: 'I will not.' }],
  ['a reply that only looks like a limit', { text: '429: rate limit, try again in 5s' }, { is: 'reply' }],
])('%s', async ([, reply, outcome]) => {
  expect(await outcomeOf(reply)).toMatchObject(outcome);
});

test('a failed response on the Responses API is an error', async () => {
  const body = { status: 'failed', output: [], error: { code: 'rate_limit_exceeded' } };
  expect(await outcomeOf({ status: 200, body }, { api: 'responses' })).toMatchObject(limit(null));
});

test('silence, a stalled body and a cut connection are outages', async () => {
  const silent = await serve(() => {});
  const stalled = await serve((_, response) => response.write('{"choices":'));
  const cut = await serve((_, response) => response.write('{"choices":', () => response.destroy()));
  expect(
    await Promise.all([complete(silent, {}, 100), complete(stalled, {}, 100), complete(cut)]),
  ).toMatchObject([
    { ...outage, detail: expect.stringContaining('did not answer in time') },
    { ...outage, detail: expect.stringContaining('did not answer in time') },
    { ...outage, detail: expect.stringContaining('broke off its reply') },
  ]);
});

test('usage is counted with its cached tokens, estimated when absent, and never free by default', async () => {
  const prices = { m: { input: 10, cachedInput: 1, output: 100 } };
  const usage = { inputTokens: 1000, cachedTokens: 900, outputTokens: 10 };
  for (const api of ['chat', 'responses']) {
    expect((await outcomeOf({ text: 'hi', usage }, { prices, api })).usage).toEqual({
      ...usage,
      usd: 0.0029,
    });
  }
  const thinking = { usage: { prompt_tokens: 10, completion_tokens: 1, total_tokens: 50 } };
  expect((await outcomeOf(completion({}, thinking))).usage.outputTokens).toBe(40);
  const absent = await outcomeOf(completion({ content: 'y'.repeat(80) }), { model: 'gpt-5' });
  expect(absent.usage).toEqual({
    inputTokens: expect.closeTo(150, -2),
    cachedTokens: 0,
    outputTokens: 22,
    usd: null,
  });

  const baseUrl = 'https://api.openai.com/v1';
  expect(priceOf({ baseUrl, model: 'gpt-5', isHosted: true })).toEqual({
    input: 1.25,
    cachedInput: 0.125,
    output: 10,
  });
  expect(priceOf({ baseUrl, model: 'unheard-of', isHosted: true })).toEqual({
    input: 10,
    cachedInput: 1,
    output: 50,
    isAssumed: true,
  });
});

test('OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL', () => {
  const other = 'https://models.example/v1';
  const endpoint = (settings, more = {}) =>
    endpointOf({ settings, environment: { OPENAI_API_KEY: KEY, ...more } });
  expect(endpoint({})).toMatchObject({ key: KEY, api: 'responses' });
  expect(endpoint({}, { OPENAI_BASE_URL: `${other}/` })).toMatchObject({
    key: KEY,
    api: 'chat',
    baseUrl: other,
  });
  expect(endpoint({ baseUrl: other, model: 'm' }).key).toBeNull();
  expect(() => endpoint({ apiKeyEnv: 'ABSENT' })).toThrow('ABSENT, which is not set');
  expect(() => assertAgentReady({ settings: { kind: 'builtin' }, environment: {} })).toThrow(
    'No model is set up',
  );
});

test("a request holds no field that the owner did not set, and nothing from the worker's environment", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('OPENAI_API_KEY', 'stray');
  vi.stubEnv('OPENAI_ORG_ID', 'stray');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-extra: stray');
  const pass = await openPass({ script: inTurn(), settings: { apiKeyEnv: 'MY_KEY' } });
  expect(await probeAgent(pass.setup, signal)).toMatchObject({
    setback: null,
    model: 'scripted',
    price: null,
  });
  const [{ body, headers }] = pass.requests;
  expect(Object.keys(body)).toEqual(['model', 'messages', 'tools', 'stream', 'stream_options']);
  expect(headers.authorization).toBe(`Bearer ${KEY}`);
  expect(JSON.stringify(headers)).not.toContain('stray');
});

test('reasoning goes back to the model that sent it, and not to the fallback that takes over', async () => {
  const signed = {
    id: 'a',
    type: 'function',
    function: { name: 'ls', arguments: '{}' },
    extra_content: { sig: 1 },
  };
  const message = { role: 'assistant', content: null, reasoning_content: 'Hm.', tool_calls: [signed] };
  const script = ({ model, turn }) => {
    if (model === 'spare') return turn === 1 ? call('absent') : stops;
    return turn === 0 ? completion(message) : error(429, {});
  };
  const pass = await openPass({ script, access: 'none', settings: { fallbackModels: ['spare'] } });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests.map(({ model }) => model)).toEqual(['scripted', 'scripted', 'spare', 'spare']);
  expect(pass.requests[1].body.messages[2]).toEqual(message);
  expect(JSON.stringify(pass.requests[2].body)).not.toMatch(/reasoning_content|extra_content/);
});

test('encrypted reasoning goes back on the Responses API', async () => {
  const output = [
    { type: 'reasoning', id: 'r', summary: [], encrypted_content: 'sealed' },
    { type: 'function_call', id: 'f', call_id: 'a', name: 'absent', arguments: '{}' },
  ];
  const pass = await openPass({
    script: inTurn({ status: 200, body: { output } }),
    settings: { api: 'responses' },
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests[1].body.input.slice(1, 3)).toEqual(output);
});

test('calls are parsed before they run: broken JSON is neither run nor sent back, and ids are made unique', async () => {
  const write = (id, input) => ({ id, function: { name: 'write', arguments: input } });
  const tool_calls = [
    write('same', { path: 'object', content: 'a' }),
    write('same', '{"path":"cut","content":"a'),
    write(undefined, JSON.stringify('{"path":"twice","content":"a"}')),
  ];
  const asText = '<tool_call>\n{"name":"write","arguments":{"path":"text","content":"a"}}\n</tool_call>';
  const quoted = 'I could send {"name":"write","arguments":{"path":"quoted","content":"a"}} next.';
  const script = inTurn(completion({ tool_calls }), { text: asText }, { text: quoted }, call('ls'));
  const pass = await openPass({ script });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()[1]).toContain('nothing was run');
  expect(pass.results().at(-1)).toBe('object\ntext\ntwice');
  const sent = pass.requests.at(-1).body.messages.flatMap((message) => message.tool_calls ?? []);
  expect(new Set(sent.map(({ id }) => id)).size).toBe(4);
  expect(sent[1].function.arguments).toBe('{}');
});

test('a model that only describes a call is shown a form, and then sees its calls as it wrote them', async () => {
  const written = '<tool_call>\n{"name":"ls","arguments":{}}\n</tool_call>';
  const pass = await openPass({ script: inTurn({ text: 'I will call ls.' }, { text: written + written }) });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests.at(-1).body.messages.slice(3)).toEqual([
    { role: 'user', content: expect.stringContaining('<tool_call>') },
    { role: 'assistant', content: `${written}\n${written}` },
    { role: 'user', content: expect.stringMatching(/^(<tool_response>\n.*\n<\/tool_response>\n?){2}$/) },
  ]);
});

test('after a reply with no readable call, the model is told why', async () => {
  const pass = await openPass({
    script: inTurn({ text: '<tool_call>{"name": "ls", arguments' }, call('ls')),
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests[1].body.messages.at(-1).content).toContain('could not be parsed');
  // On llama.cpp, "required" lets prose run on until the context is full.
  for (const { body } of pass.requests) expect(body).not.toHaveProperty('tool_choice');
});

test.for([
  ['in its reply', ({ turn }) => call('write', `{"path":${turn}`)],
  ['at the server', () => error(500, { message: 'Failed to parse tool call arguments as JSON' })],
])('a model whose calls keep breaking %s is corrected three times', async ([, script]) => {
  const pass = await openPass({ script });
  expect(await pass.run()).toMatchObject({ is: 'failed' });
  expect(pass.requests).toHaveLength(4);
});

test('the window is asked of vLLM, llama.cpp and Ollama', async () => {
  const windowFrom = async (routes) => {
    const baseUrl = await serve(({ url }, response) => {
      const body = routes[url]?.();
      response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    });
    return windowOf({ settings: { baseUrl, model: 'm' }, environment: {} }, signal);
  };
  const loaded = [];
  const windows = await Promise.all([
    windowFrom({ '/v1/models': () => ({ data: [{ id: 'm', max_model_len: 9000 }] }) }),
    windowFrom({ '/props': () => ({ default_generation_settings: { n_ctx: 8192 } }) }),
    windowFrom({
      '/api/ps': () => ({ models: loaded }),
      '/api/generate': () => loaded.push({ name: 'm:latest', context_length: 4096 }),
    }),
    windowFrom({}),
  ]);
  expect(windows).toEqual([9000, 8192, 4096, undefined]);
});

/** The same server on loopback, at an address that does not read as one. */
const asRemote = (url) => url.replace('127.0.0.1', '[::ffff:127.0.0.1]');
const answering = (body) => (_, response) =>
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body));

test("a server's own window comes before the one that the model's maker lists", async () => {
  const windowAt = async (body) => {
    const settings = { baseUrl: asRemote(await serve(answering(body))), model: 'gpt-oss-20b' };
    return windowOf({ settings, environment: {} }, signal);
  };
  expect(await windowAt({ default_generation_settings: { n_ctx: 4096 } })).toBe(4096);
  expect(await windowAt({})).toBe(131_072);
});

test("a call goes through the owner's proxy, in whatever form it is given, unless it is exempt", async () => {
  const local = await serve(answering(completion({ content: 'Hi.' }).body));
  let tunnels = 0;
  const proxy = createServer().on('connect', (_, socket) => {
    tunnels++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = connect(new URL(local).port, '127.0.0.1');
    socket
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const address = `127.0.0.1:${proxy.address().port}`;
  async function route(environment, baseUrl = asRemote(local)) {
    tunnels = 0;
    await using model = openModel({ settings: { baseUrl, model: 'm' }, environment });
    const { is } = await model.complete(
      { instructions: '', messages: [], tools: [] },
      { signal, silenceMs: 60_000 },
    );
    return `${is} ${tunnels > 0 ? 'by proxy' : 'direct'}`;
  }

  expect(await route({ HTTP_PROXY: `http://${address}` })).toBe('reply by proxy');
  expect(await route({ http_proxy: '', HTTP_PROXY: address })).toBe('reply by proxy');
  expect(await route({ ALL_PROXY: address })).toBe('reply by proxy');
  // The server speaks no TLS, so the call fails once it is through.
  expect(await route({ HTTPS_PROXY: address }, asRemote(local).replace('http', 'https'))).toBe(
    'outage by proxy',
  );
  expect(await route({ HTTP_PROXY: address, NO_PROXY: new URL(asRemote(local)).hostname })).toBe(
    'reply direct',
  );
  expect(await route({ HTTP_PROXY: address }, local)).toBe('reply direct');
  await expect(route({ HTTP_PROXY: `ftp://${address}` })).rejects.toThrow('HTTP_PROXY is not an http');
});

const WRITE = { name: 'write', arguments: '{"path":"a","content":"half"}' };
const ENDED_BY = {
  chat: (reason) => ({
    choices: [{ message: { tool_calls: [{ function: WRITE }] }, finish_reason: reason }],
  }),
  responses: (reason) => ({
    status: 'incomplete',
    incomplete_details: { reason: reason === 'length' ? 'max_output_tokens' : reason },
    output: [{ type: 'function_call', ...WRITE }],
  }),
};

test.for(['chat', 'responses'])(
  'on the %s API, a call that a limit or a filter cut short is not run',
  async (api) => {
    const passEndedBy = (reason) =>
      openPass({ script: inTurn({ status: 200, body: ENDED_BY[api](reason) }), settings: { api } });
    const long = await passEndedBy('length');
    expect(await long.run()).toEqual(DONE);
    expect(long.results()).toEqual([expect.stringContaining('cut short')]);
    const filtered = await passEndedBy('content_filter');
    expect(await filtered.run()).toMatchObject({ is: 'failed', why: expect.stringContaining('filter') });
    expect(filtered.charged).toHaveLength(1);
    for (const pass of [long, filtered]) expect(() => pass.read('a')).toThrow('ENOENT');
  },
);

test('reasoning that is only an id is not sent back, since nothing was stored', async () => {
  const output = [
    { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: null },
    { type: 'function_call', id: 'fc_1', call_id: 'a', name: 'ls', arguments: '{}' },
  ];
  const pass = await openPass({
    script: inTurn({ status: 200, body: { output } }),
    settings: { api: 'responses' },
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.requests[1].body.input[1]).toEqual({
    type: 'function_call',
    call_id: 'a',
    name: 'ls',
    arguments: '{}',
  });
});

test('half an emoji, left by a cut, is never sent', async () => {
  const pass = await openPass({ script: inTurn(), brief: '🙂🙂'.slice(0, 3) });
  await pass.run();
  expect(pass.requests[0].brief).toBe('🙂\uFFFD');
});
