import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { CallToolResult, ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { findLoop } from '../client/loops.ts';
import type { WaitOptions } from '../client/workflow/send.ts';
import { UserError } from '../errors.ts';
import { readable } from '../views/text.ts';
import { clipped, resultText } from './results.ts';

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

export const RepositoryInput = z.strictObject({
  repository: z
    .string()
    .refine((path) => isAbsolute(path) && isFolder(path), 'must be the absolute path of a folder')
    .optional()
    .describe('Absolute path of the repository. Default: the folder that this server was started in.'),
});

export const LoopInput = RepositoryInput.extend({
  loop: z.string().optional().describe("The loop's name or id. May be left out where there is only one."),
});

/** A tool that changes a loop must name it. */
export const NamedLoopInput = RepositoryInput.extend({ loop: z.string().describe("The loop's name or id.") });

export const loopNamed = ({ repository = process.cwd(), loop }: z.output<typeof LoopInput>) =>
  findLoop(repository, loop);

type Definition<Input extends z.ZodObject> = Record<'name' | 'title' | 'description', string> & {
  input: Input;
  annotations: ToolAnnotations;
  act(input: z.output<Input>, options: Required<WaitOptions>): Promise<object>;
};

export type Tool = ReturnType<typeof tool>;

export function tool<Input extends z.ZodObject>({ input, act, ...about }: Definition<Input>) {
  // Leave out `$schema`: the dialect is the protocol's default, and some clients reject one that they do not know.
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input' });
  return {
    listed: { ...about, inputSchema: schema },
    run(given: unknown, options: Required<WaitOptions>): Promise<object> {
      const { data, error } = input.safeParse(given);
      if (error) throw new UserError(z.prettifyError(error));
      return act(data, options);
    },
  };
}

/** Clients commonly give up on a call after a minute, and an assistant would then repeat it. */
const TIME_LIMIT_MS = 45_000;

const UNDER_WAY = {
  underWay: true,
  next: 'This is taking a long time and is still running. Do not send it again until list and questions have shown its result.',
};

const textResult = (text: string): CallToolResult => ({ content: [{ type: 'text', text }] });

/** Runs a tool within the time limit. A failure is returned as an error result, which the assistant can read. */
export async function callTool(
  tool: Tool,
  given: unknown,
  client: Required<WaitOptions>,
): Promise<CallToolResult> {
  const ended = new AbortController();
  const signal = AbortSignal.any([client.signal, ended.signal]);
  let timer: NodeJS.Timeout | undefined;
  try {
    signal.throwIfAborted();
    const working = tool.run(given, {
      signal,
      onProgress: (text) => signal.aborted || client.onProgress(text),
    });
    const late = new Promise((resolve) => (timer = setTimeout(resolve, TIME_LIMIT_MS, UNDER_WAY)));
    return textResult(resultText(await Promise.race([working, late])));
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    return { ...textResult(clipped(readable(message))), isError: true };
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}
