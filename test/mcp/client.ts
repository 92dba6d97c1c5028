// A real MCP client on the built command.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import { inProject } from '../harness/service.ts';

export const HANDOFF = inProject('dist/cli/handoff.cjs');

export async function connect(cwd) {
  const client = new Client({ name: 'test', version: '1' });
  // A line on standard output that is not a protocol message ends up here.
  const noise = [];
  client.onerror = (error) => noise.push(error);
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [HANDOFF, 'mcp'], cwd, env: process.env }),
  );
  onTestFinished(async () => {
    await client.close();
    expect(noise).toEqual([]);
  });
  async function call(name, input = {}) {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`Tool error: ${content[0].text}`);
    expect(content[0].text.length).toBeLessThan(16_000);
    return JSON.parse(content[0].text);
  }
  return { client, call };
}
