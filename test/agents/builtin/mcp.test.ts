import { once } from 'node:events';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { call, DOCS_SERVER, DONE, inTurn, KEY, openPass, tempFolder } from '../pass.ts';

test("the owner's server runs in the sandbox, with its secret hidden and under the owner's rules", async () => {
  const lookUp = (path) => call('docs__lookup', { path });
  const pass = await openPass({
    script: inTurn(lookUp('a'), lookUp(tempFolder()), call('denied__lookup', { path: 'a' })),
    files: { a: '' },
    settings: {
      mcpServers: { docs: DOCS_SERVER.settings, denied: DOCS_SERVER.settings },
      permissions: { deny: ['other(denied__*)'] },
    },
    sandbox: { paths: DOCS_SERVER.paths },
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()).toEqual([
    'found with [redacted]',
    'absent with [redacted]',
    expect.stringContaining('does not allow'),
  ]);
});

test('a server at a url gets its headers', async () => {
  const http = createServer(async (request, response) => {
    const server = new McpServer({ name: 'remote', version: '1' });
    const text = String(request.headers.authorization === `Bearer ${KEY}`);
    server.registerTool('known', {}, () => ({ content: [{ type: 'text', text }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  const remote = {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    headers: { authorization: `Bearer \${MY_KEY}` },
  };
  const pass = await openPass({
    script: inTurn(call('remote__known')),
    settings: { mcpServers: { remote } },
  });
  expect(await pass.run()).toEqual(DONE);
  expect(pass.results()).toEqual(['true']);
});

test.for([
  [{ command: 'echo No browser >&2; exit 1' }, {}, /"docs" did not start.*No browser/s],
  [{ command: 'true', env: { TOKEN: `\${ABSENT}` } }, {}, /names ABSENT, which is not set/],
  [{ command: `echo \${MY_KEY}` }, { isForeign: true }, /a pool does not allow/],
])('a server that cannot start waits for the owner: %j', async ([docs, more, detail]) => {
  const pass = await openPass({ script: inTurn(), settings: { mcpServers: { docs }, ...more } });
  expect(await pass.run()).toEqual({
    is: 'setback',
    setback: { is: 'owner', detail: expect.stringMatching(detail) },
  });
});
