// Connects to the owner's MCP servers. One that is a command runs in the pass's sandbox.

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { type CallToolResult, CallToolResultSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import { proxyFor } from '../../http-proxy.ts';
import type { CommandGrants } from '../../sandbox/shell.ts';
import { shellQuote } from '../../text.ts';
import type { AgentPass } from './agent.ts';
import { type NamedServer, ServerDidNotStart, serversOf } from './mcp-settings.ts';

/** `npx` may have to fetch the server first. */
const STARTING_MS = 180_000;
const MAX_PAGES = 20;

export type McpConnection = AsyncDisposable & { name: string; client: Client; tools: Tool[] };

/** `extra` are the grants of the agent's own commands: sharing their sandbox lets a browser reach their servers. */
export async function connectServers(pass: AgentPass, extra?: CommandGrants) {
  const servers = pass.access === 'none' ? [] : serversOf(pass.setup);
  const results = await Promise.allSettled(servers.map((server) => connect(server, pass, extra)));
  const all = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  const close = async () => void (await Promise.all(all.map((one) => one[Symbol.asyncDispose]())));
  const failed = results.find((result) => result.status === 'rejected');
  if (!failed) return { all, [Symbol.asyncDispose]: close };
  await close();
  pass.signal.throwIfAborted();
  throw failed.reason;
}

async function connect(server: NamedServer, pass: AgentPass, extra?: CommandGrants): Promise<McpConnection> {
  const { name, command = '', args = [], env, url, headers } = server;
  const client = new Client({ name: 'handoff', version: '1' });
  let stderr = '';
  const program = url
    ? null
    : await pass.shell.start([command, ...args.map(shellQuote)].join(' '), { env, extra }, (text) => {
        stderr = (stderr + text).slice(-2000);
      });
  void program?.exited.then(() => client.close());
  const dispatcher = url ? new EnvHttpProxyAgent(proxyFor(url, pass.setup.environment)) : undefined;
  async function close() {
    await client.close();
    await Promise.all([program?.[Symbol.asyncDispose](), dispatcher?.destroy()]);
  }

  const options = { signal: AbortSignal.any([pass.signal]), timeout: STARTING_MS };
  const tools: Tool[] = [];
  try {
    // The SDK's client for stdio starts its own process. The server's transport takes any pair of streams.
    const transport = program
      ? new StdioServerTransport(program.stdio, program.stdio)
      : new StreamableHTTPClientTransport(new URL(url ?? ''), {
          requestInit: { headers },
          fetch: fetchThrough(dispatcher),
        });
    await client.connect(transport, options);
    for (let page = 0, cursor: string | undefined; page === 0 || (cursor && page < MAX_PAGES); page++) {
      const listed = await client.listTools({ cursor }, options);
      tools.push(...listed.tools);
      cursor = listed.nextCursor;
    }
  } catch (error) {
    await close();
    const why = pass.redact(`${error instanceof Error ? error.message : error}\n${stderr}`.trim());
    throw new ServerDidNotStart(
      `The MCP server "${name}" did not start: ${why}\nFix agent.mcpServers, or grant it what it needs under "sandbox". Then resume.`,
    );
  }
  return { name, client, tools, [Symbol.asyncDispose]: close };
}

const fetchThrough =
  (dispatcher: Dispatcher | undefined) =>
  async (url: string | URL, { method, headers, body, signal }: RequestInit = {}) => {
    const sent = { method, headers: [...new Headers(headers)], body: typeof body === 'string' ? body : null };
    const response = await fetch(String(url), { ...sent, signal, dispatcher });
    return new Response(response.body, { status: response.status, headers: [...response.headers] });
  };

/** A server's failure is the call's result, so that the agent can go on without it. */
export async function callTool(
  { client }: McpConnection,
  name: string,
  input: unknown,
  { signal, timeouts }: Pick<AgentPass, 'signal' | 'timeouts'>,
): Promise<CallToolResult> {
  const options = { signal: AbortSignal.any([signal]), timeout: timeouts.idle, resetTimeoutOnProgress: true };
  try {
    return CallToolResultSchema.parse(
      await client.callTool({ name, arguments: Object(input) }, undefined, options),
    );
  } catch (error) {
    signal.throwIfAborted();
    return {
      isError: true,
      content: [{ type: 'text', text: error instanceof Error ? error.message : String(error) }],
    };
  }
}
