// Serves a pass's report tools over MCP. The route is a socket in the pass's private folder, which crosses the
// sandbox's network namespace, and which no other pass or user can see.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import type { AgentPass } from '../pass/agent.ts';
import { toolDefinition } from '../pass/report-tool.ts';

/** Not "handoff": owners register `handoff mcp` under that name, and Codex drops a second server of one name. */
export const SERVER_NAME = 'engine';

/** Every agent supports stdio MCP servers, so this script relays stdio to the socket. */
const RELAY = `const socket = require('net').connect(process.argv[1]);
process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout);`;

type Answerer = (name: string, input: unknown) => Promise<string>;

export async function serveTools(pass: AgentPass, answer: Answerer, onError: (error: unknown) => void) {
  const { shell, reportTools } = pass;
  const listed = reportTools.map(toolDefinition).map(({ parameters, ...tool }) => ({
    ...tool,
    inputSchema: { ...parameters, type: 'object' },
    annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
    // Without this, Claude Code hides the tool behind its tool search.
    _meta: { 'anthropic/alwaysLoad': true },
  }));
  const sockets = new Set<Socket>();
  let answered: Promise<unknown> = Promise.resolve();
  const listener = createServer((socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    const server = new Server({ name: SERVER_NAME, version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listed }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      const answering = answer(params.name, params.arguments ?? {});
      answered = Promise.allSettled([answered, answering.catch(onError)]);
      const text = await answering;
      return { content: [{ type: 'text', text }], isError: text.startsWith('Error:') };
    });
    server.connect(new StdioServerTransport(socket, socket)).catch(() => socket.destroy());
  });
  const path = join(shell.temp, `${randomBytes(3).toString('hex')}.sock`);
  await once(listener.listen(path), 'listening');
  return {
    entry: { name: SERVER_NAME, command: shell.node, args: ['-e', RELAY, path], env: [] },
    /** Waits for the calls in flight, which may still write to the journal or save the workspace. */
    async [Symbol.asyncDispose]() {
      listener.close();
      for (const socket of sockets) socket.destroy();
      await answered;
    },
  };
}
