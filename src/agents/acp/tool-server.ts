// Serves a pass's report tools, and the owner's, over MCP. The route is a socket in the pass's private folder, which crosses the
// sandbox's network namespace, and which no other pass or user can see.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { CommandGrants } from '../../sandbox/shell.ts';
import type { AgentPass } from '../pass/agent.ts';
import { callTool, connectServers } from '../pass/mcp-servers.ts';
import { toolDefinition } from '../pass/report-tool.ts';

/** Not "handoff": owners register `handoff mcp` under that name, and Codex drops a second server of one name. */
export const SERVER_NAME = 'engine';

/** Every agent supports stdio MCP servers, so this script relays stdio to the socket. */
const RELAY = `const socket = require('net').connect(process.argv[1]);
process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout);`;

type Answerer = (name: string, input: unknown) => Promise<string>;

type Served = { name: string; tools: Tool[]; call(name: string, input: unknown): Promise<CallToolResult> };

export function serveTools(pass: AgentPass, answer: Answerer, onError: (error: unknown) => void) {
  const tools = pass.reportTools.map(toolDefinition).map(({ parameters, ...tool }) => ({
    ...tool,
    inputSchema: { ...parameters, type: 'object' as const },
    annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
  }));
  async function call(name: string, input: unknown): Promise<CallToolResult> {
    const answering = answer(name, input);
    answering.catch(onError);
    const text = await answering;
    return { content: [{ type: 'text', text }], isError: text.startsWith('Error:') };
  }
  return serve(pass, { name: SERVER_NAME, tools, call });
}

/** The engine starts the owner's servers, because programs start theirs without the sandbox's variables. */
export async function serveOwnersTools(pass: AgentPass, extra: CommandGrants | undefined) {
  const servers = await connectServers(pass, extra);
  const served = await Promise.all(
    servers.all.map((server) =>
      serve(pass, { ...server, call: (name, input) => callTool(server, name, input, pass) }),
    ),
  );
  return {
    entries: served.map(({ entry }) => entry),
    async [Symbol.asyncDispose]() {
      await Promise.all([servers, ...served].map((one) => one[Symbol.asyncDispose]()));
    },
  };
}

async function serve({ shell }: AgentPass, { name, tools, call }: Served) {
  // Without this, Claude Code hides a tool behind its tool search.
  const listed = tools.map((tool) => ({ ...tool, _meta: { 'anthropic/alwaysLoad': true } }));
  const sockets = new Set<Socket>();
  let answered: Promise<unknown> = Promise.resolve();
  const listener = createServer((socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    const server = new Server({ name, version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listed }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
      const answering = call(params.name, params.arguments ?? {});
      answered = Promise.allSettled([answered, answering]);
      return answering;
    });
    server.connect(new StdioServerTransport(socket, socket)).catch(() => socket.destroy());
  });
  const path = join(shell.temp, `${randomBytes(3).toString('hex')}.sock`);
  await once(listener.listen(path), 'listening');
  return {
    entry: { name, command: shell.node, args: ['-e', RELAY, path], env: [] },
    /** Waits for the calls in flight, which may still write to the journal or save the workspace. */
    async [Symbol.asyncDispose]() {
      listener.close();
      for (const socket of sockets) socket.destroy();
      await answered;
    },
  };
}
