import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { expect, test } from '../../harness/index.ts';
import { call, KEY } from '../pass.ts';

test('a pass is handed its short files, whole and without secrets', async ({ project }) => {
  project.env('MY_KEY', KEY);
  const requests = await project.model(() => call('ask', { question: 'Why?' }), { apiKeyEnv: 'MY_KEY' });
  project.commit({
    'short.js': `const key = '${KEY}';\n`,
    'long.js': 'a long file\n'.repeat(5000),
    'first.js': 'this fits\n'.repeat(400),
    'logo.png': 'PNG\0',
    'CLAUDE.md': 'Indent with tabs.\n',
  });
  const reads = ['short.js', 'long.js', 'first.js', 'logo.png', 'gone.js', '../outside'];
  await (await project.start({ A: { reads } })).untilWaiting();

  const { brief } = requests.at(-1);
  expect(brief).toContain('Indent with tabs.');
  expect(brief).toContain("const key = '");
  expect(brief).toContain('this fits\n'.repeat(400));
  expect(brief).toContain('"long.js", in part (5000 lines)');
  expect(brief).toContain('Read first: logo.png, gone.js, ../outside');
  for (const unshown of [KEY, '100|a long file', 'PNG']) expect(brief).not.toContain(unshown);
});

test('a brief fits a window that only the server reports', async ({ project }) => {
  const briefs = [];
  const ask = { id: 'a', function: { name: 'ask', arguments: '{"question":"Why?"}' } };
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') briefs.push((await json(request)).messages[1].content);
    const body = {
      data: [{ id: 'small', max_model_len: 4096 }],
      choices: [{ message: { tool_calls: [ask] } }],
    };
    response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const agent = { kind: 'builtin', model: 'small', baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
  project.commit({ 'AGENTS.md': 'Keep it tidy.\n'.repeat(3000) });
  const loop = await project.start({ A: {} }, { settings: { agent } });
  await loop.untilWaiting();

  expect(await loop.states()).toEqual({ A: 'parked' });
  expect(briefs.at(-1)).toContain('Keep it tidy.');
  expect(briefs.at(-1).length).toBeLessThan(4096 * 1.3);
});
