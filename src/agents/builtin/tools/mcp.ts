// The tools of the owner's MCP servers.
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { clip } from '../../../text.ts';
import { callTool, type McpConnection } from '../../pass/mcp-servers.ts';
import type { Tool } from './tool.ts';

export const toolsOf = (server: McpConnection): Tool[] =>
  server.tools.map(({ name, description = '', inputSchema: { $schema: _dialect, ...schema } }) => ({
    name: `${server.name}__${name}`
      .toLowerCase()
      .replace(/[^\w-]/g, '_')
      .slice(0, 64),
    description,
    parameters: z.unknown(),
    schema: { properties: {}, ...schema },
    effect: 'acts',
    async use(input, context) {
      const result = await callTool(server, name, input, context);
      return clip(context.redact(`${result.isError ? 'Error: ' : ''}${textOf(result)}`), context.maxChars);
    },
  }));

function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return part.uri;
    return part.type === 'resource' && 'text' in part.resource
      ? part.resource.text
      : `[${part.type}, which cannot be shown]`;
  });
  return parts.join('\n') || JSON.stringify(structuredContent) || 'Done.';
}
