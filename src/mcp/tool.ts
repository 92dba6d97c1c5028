import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { Attending } from '../client/errand.ts';
import { findLoop } from '../client/loops.ts';
import { clipped } from './bounds.ts';

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

export const InRepository = z.strictObject({
  repository: z
    .string()
    .refine((path) => isAbsolute(path) && isFolder(path), 'must be the absolute path of a folder')
    .optional()
    .describe('Absolute path of the repository. Default: the folder that this server was started in.'),
});

export const OfLoop = InRepository.extend({
  loop: z.string().optional().describe("The loop's name or id. May be left out where there is only one."),
});

/** What changes a loop always names it. */
export const OfNamedLoop = InRepository.extend({ loop: z.string().describe("The loop's name or id.") });

export const loopNamed = ({ repository = process.cwd(), loop }: z.output<typeof OfLoop>) =>
  findLoop(repository, loop);

type Definition<Input> = { title: string; description: string; input: Input; annotations: ToolAnnotations };

/** The SDK turns what `act` throws into a tool error with its message. `input` is parsed twice, so it must not transform. */
export function tool<Input extends z.ZodObject>(
  name: string,
  { input, ...about }: Definition<Input>,
  act: (input: z.output<Input>, attending: Required<Attending>) => Promise<object>,
) {
  const inputSchema: z.ZodObject = input;
  return (server: McpServer) =>
    server.registerTool(
      name,
      { ...about, inputSchema },
      async (given, { signal, _meta, sendNotification }) => {
        let progress = 0;
        function onProgress(message: string): void {
          const progressToken = _meta?.progressToken;
          if (progressToken === undefined) return;
          const params = { progressToken, progress: ++progress, message };
          sendNotification({ method: 'notifications/progress', params }).catch(() => {});
        }
        const result = await act(input.parse(given), { signal, onProgress });
        return { content: [{ type: 'text', text: JSON.stringify(result, clipped) }] };
      },
    );
}
