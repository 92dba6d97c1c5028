// An MCP server with one tool, which tells what the server can see.
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: { path: { type: 'string' } } };
const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'docs', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'lookUp', description: 'Look up a path.', inputSchema }] }),
  'tools/call': ({ arguments: { path } }) => ({
    content: [
      { type: 'text', text: `${existsSync(path) ? 'found' : 'absent'} with ${process.env.DOCS_TOKEN}` },
    ],
  }),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: RESULTS[method](params) }));
});
