import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { examineModel } from '../../../src/agents/builtin/probe.ts';
import { loadIndex } from '../../../src/agents/builtin/tools/word-index.ts';
import { call, DONE, inTurn, openPass } from '../pass.ts';

async function using(options, ...calls) {
  const pass = await openPass({
    script: inTurn(...calls.map(([name, input]) => call(name, input))),
    ...options,
  });
  expect(await pass.run()).toEqual(DONE);
  return { ...pass, results: pass.results() };
}

const filler = Object.fromEntries([...'abcdefghijk'].map((name) => [`${name}.txt`, `filler ${name}\n`]));

test('build and lint run their gates, and a tool that could do nothing is not offered', async () => {
  const gates = { typecheck: 'echo typed', lint: 'echo untidy; exit 1', test: 'true' };
  const { results } = await using({ gates }, ['build'], ['lint']);
  expect(results[0]).toBe('typecheck (echo typed) passed. Exit code 0.\ntyped');
  expect(results[1]).toMatch(/^lint .* FAILED. Exit code 1.\nuntidy$/);

  const { requests } = await using({ gates: {}, settings: { permissions: { deny: ['write', 'run'] } } });
  expect(requests[0].tools).toEqual(['ls', 'find', 'grep', 'cat', 'syntax', 'stop']);
});

test("build prefers the project's own, and test puts the counts and the first failure before a long log", async () => {
  const ctest = (verdict) =>
    `seq -f 'x.c:1:1: error-prone %g' 3000; echo '1/1 Test #1: sums ....${verdict} 0.01 sec'; echo 'got 3'; echo '0% tests passed'; seq 300`;
  const gates = {
    types: 'echo typed',
    green: ctest('   Passed'),
    red: `${ctest('***Failed')}; exit 8`,
    piped: ctest('***Failed'),
  };
  const files = { Makefile: 'build:\n\t@echo built\n' };
  const { results } = await using(
    { gates, files },
    ['build'],
    ['test', { gate: 'green' }],
    ['test', { gate: 'red' }],
    ['test', { gate: 'piped' }],
  );

  expect(results[0]).toBe('build (make build) passed.\n\ntypes (echo typed) passed.');
  expect(results[1]).toContain(') passed. Tests: 1 passed.\n');
  expect(results[2]).toContain(') FAILED. Tests: 1 failed.\nFailed: sums\ngot 3\n');
  // The engine takes the report's word over the exit code.
  expect(results[3]).toContain(') FAILED. Tests: 1 failed.');
});

test("test runs one file or one case, with the runner behind the gate's script", async () => {
  const cases = (...names) =>
    names.map((name) => `require('node:test')("${name}", () => console.log("ran:${name}"));`).join('\n');
  const files = {
    'package.json': JSON.stringify({ scripts: { test: 'node --test a.test.js b.test.js' } }),
    'a.test.js': cases("it's (one)", 'two'),
    'b.test.js': cases('three'),
  };
  const { results } = await using(
    { files, gates: { lint: 'false', test: 'npm test' } },
    ['test', { file: 'b.test.js' }],
    ['test', { file: 'a.test.js', case: "it's (one)" }],
    ['test', { gate: 'lint', case: 'two' }],
    ['test', { case: 'two' }],
  );
  expect(results.map((result) => result.match(/ran:.*/g))).toEqual([
    ['ran:three'],
    ["ran:it's (one)"],
    null,
    ['ran:two'],
  ]);
  expect(results[2]).toMatch(/each ran whole.*lint \(false\) FAILED/s);
});

test('syntax names the line that does not parse', async () => {
  const files = {
    'a.py': 'x = 1\ndef f(:\n  pass\n',
    'b.ts': 'if (a) {\n',
    'c.go': 'package c\n',
    'd.rb': '',
  };
  const { results } = await using({ files }, ...Object.keys(files).map((path) => ['syntax', { path }]));
  expect(results[0]).toBe('a.py does not parse, at or after:\n2|def f(:');
  expect(results.slice(1)).toEqual([
    expect.stringContaining('b.ts does not parse'),
    'c.go parses.',
    expect.stringContaining('cannot be checked'),
  ]);
});

test('a job runs in the background, and waiting for it again is no repetition', async () => {
  const { results } = await using(
    {},
    ['run', { command: 'until [ -e go ]; do sleep 0.05; done; echo built; exit 4', background: true }],
    ...Array(5).fill(['wait', { job: 1, seconds: 0 }]),
    ['write', { path: 'go', content: '' }],
    ['wait', { job: 1 }],
    ['run', { command: 'sleep 100', background: true }],
    ['wait', { job: 9, kill: true }],
    ['wait', { job: 2 }],
  );
  expect(results.slice(0, 6)).toEqual(['Started job 1.', ...Array(5).fill('It is still running.')]);
  expect([results[7], results[9]]).toEqual(['Exit code 4.\nbuilt', 'It was killed.']);
  expect(results[10]).toContain('there is no job 2');
});

test('retrieve finds code by its words, follows edits, and keeps to what may be read', async () => {
  const files = { ...filler, 'http.js': 'function parseHTTPHeader() {}', 'private/key.js': 'parse header' };
  const { results } = await using(
    { files, settings: { permissions: { deny: ['read(private/**)'] } } },
    ['retrieve', { query: 'parse_header' }],
    ['write', { path: 'http.js', content: 'gone' }],
    ['retrieve', { query: 'parse_header' }],
  );
  expect([results[0], results[2]]).toEqual([
    'http.js:1\nfunction parseHTTPHeader() {}',
    'Nothing is like that.',
  ]);
});

test('retrieve puts the code before the tests and docs that repeat its words', async () => {
  const mention = 'unused import, unused import\n'.repeat(100);
  const files = {
    ...filler,
    'docs/rules.md': mention,
    'tests/test_rules.py': mention,
    'lint/imports.py': 'def report_unused_imports(): pass',
  };
  const { results } = await using({ files }, ['retrieve', { query: 'Where is an unused import reported?' }]);
  expect(results[0]).toMatch(/^lint\/imports.py:1\n/);
});

test('where the endpoint has embeddings, retrieve goes by meaning and pays once for each text', async () => {
  const embedded = [];
  const pass = await openPass({
    files: { ...filler, 'pets.js': 'kitten' },
    script: inTurn(
      call('retrieve', { query: 'cat' }),
      call('write', { path: 'a.txt', content: 'changed' }),
      call('retrieve', { query: 'cat' }),
    ),
    settings: { prices: { 'an-embedder': { input: 1000, output: 0 } } },
  });
  const scripted = pass.setup.settings.baseUrl.replace('/v1', '');
  const server = createServer(async (request, response) => {
    const body = request.method === 'POST' ? await json(request) : null;
    const send = (reply) => response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
    if (!body) return send({ data: [{ id: 'scripted' }, { id: 'an-embedder' }] });
    if (body.model === 'scripted') {
      return send(
        await (await fetch(scripted + request.url, { method: 'POST', body: JSON.stringify(body) })).json(),
      );
    }
    embedded.push(body.input);
    const data = body.input.map((text, index) => ({
      index,
      embedding: /cat|kitten/.test(text) ? [3, 0] : [1, 9],
    }));
    send({ data, usage: { prompt_tokens: 1000 } });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  pass.setup.settings.baseUrl = `http://127.0.0.1:${server.address().port}/v1`;

  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()[2]).toMatch(/^pets.js:1\nkitten/);
  expect([embedded[0].length, embedded.slice(1)]).toEqual([13, [['changed']]]);
  expect(pass.charged.filter(({ usd }) => usd === 1)).toHaveLength(2);
  const charged = pass.charged.reduce((sum, usage) => sum + usage.inputTokens, 0);
  expect(pass.journal.runUsage().inputTokens).toBe(charged);
});

test('a pass ends at its cap of tokens', async () => {
  const usage = { inputTokens: 1000, outputTokens: 0 };
  const script = ({ turn }) => ({ ...call('ls', { turn }), usage });
  const pass = await openPass({ script, settings: { tokens: 3000 } });
  expect([(await pass.run()).is, pass.requests.length]).toEqual(['full', 3]);
  expect(pass.results().join()).toContain('nearly out of room');
});

test('doctor finds a model that calls no tool, and a server that cuts a long prompt', async () => {
  const examine = async (script) =>
    examineModel((await openPass({ script })).setup, AbortSignal.timeout(60_000));
  await expect(examine(() => ({ text: 'Ready!' }))).rejects.toThrow('did not call the tool');
  const cutting = () => ({ ...call('ready'), usage: { inputTokens: 4096, outputTokens: 5 } });
  await expect(examine(cutting)).rejects.toThrow('silently cut a prompt of 24000 to 4096');
  expect(await examine(() => call('ready'))).toContain('took a prompt of 24000 tokens');
});

test('old versions of files do not count towards the size limit of the index', async () => {
  const texts = async (blobs) => new Map(blobs.map((blob) => [blob, `${blob} `.padEnd(190_000)]));
  const context = {
    engine: { indexFolder: 'long loop', texts },
    redact: String,
    signal: AbortSignal.timeout(60_000),
  };
  const versions = Array.from({ length: 200 }, (_, number) => ({ path: `${number}.js`, blob: `v${number}` }));
  for (const file of versions) expect((await loadIndex([file], context)).passages).toHaveLength(1);
  await expect(loadIndex(versions, context)).rejects.toThrow('over 32 MB');
});
