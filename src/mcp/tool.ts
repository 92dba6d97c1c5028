import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { CallToolResult, ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { findLoop, type LoopStatus } from '../client/loops.ts';
import type { WaitOptions } from '../client/workflow/send.ts';
import { UserError } from '../errors.ts';
import { itemCounts, questionsToAsk } from '../views/labels.ts';
import { revisingText } from '../views/revision.ts';
import { gist, readable } from '../views/text.ts';
import { clipped, resultText } from './result-size.ts';

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

export const RepositoryInput = z.strictObject({
  repository: z
    .string()
    .refine((path) => isAbsolute(path) && isFolder(path), 'must be the absolute path of a folder')
    .optional()
    .describe('Absolute path of the repository. Default: the folder that this server was started in.'),
});

export const optionalText = (description: string) => z.string().optional().describe(description);

export const LoopInput = RepositoryInput.extend({
  loop: optionalText("The loop's name or id. May be left out where there is only one."),
});

/** A tool that changes a loop must name it. */
export const NamedLoopInput = RepositoryInput.extend({ loop: z.string().describe("The loop's name or id.") });

export const loopNamed = ({ repository = process.cwd(), loop }: z.output<typeof LoopInput>) =>
  findLoop(repository, loop);

type CallOptions = Required<WaitOptions>;

type Definition<Input extends z.ZodObject> = Record<'title' | 'description', string> & {
  input: Input;
  annotations: ToolAnnotations;
  /** What the assistant should do if the call outlasts the time limit. */
  whenLate?: string;
  act(input: z.output<Input>, options: CallOptions): Promise<object>;
};

type Tool = ReturnType<typeof tool>;

export function tool<Input extends z.ZodObject>({
  input,
  act,
  whenLate = STILL_RUNNING,
  ...about
}: Definition<Input>) {
  // Leave out `$schema`: the dialect is the protocol's default, and some clients reject one that they do not know.
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input' });
  return {
    listed: { ...about, inputSchema: schema },
    underWay: { underWay: true, next: whenLate },
    run(given: unknown, options: CallOptions): Promise<object> {
      const { data, error } = input.safeParse(given);
      if (error) throw new UserError(z.prettifyError(error));
      return act(data, options);
    },
  };
}

/** Clients commonly give up on a call after a minute, and an assistant would then repeat it. */
const TIME_LIMIT_MS = 45_000;

const STILL_RUNNING =
  'This is taking a long time and is still running. Do not send it again until list and questions have shown its result.';

const textResult = (text: string): CallToolResult => ({ content: [{ type: 'text', text }] });

/** Runs a tool within the time limit. A failure is returned as an error result, which the assistant can read. */
export async function callTool(tool: Tool, given: unknown, client: CallOptions): Promise<CallToolResult> {
  const ended = new AbortController();
  const signal = AbortSignal.any([client.signal, ended.signal]);
  const onProgress = (text: string) => signal.aborted || client.onProgress(text);
  let timer: NodeJS.Timeout | undefined;
  try {
    signal.throwIfAborted();
    const working = tool.run(given, { signal, onProgress });
    const late = new Promise((resolve) => (timer = setTimeout(resolve, TIME_LIMIT_MS, tool.underWay)));
    return textResult(resultText(await Promise.race([working, late])));
  } catch (error) {
    const message =
      error instanceof UserError
        ? error.withoutFlags
        : error instanceof Error
          ? error.message
          : String(error);
    return { ...textResult(clipped(readable(message))), isError: true };
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}

/** A short summary of the loop, which every result includes. */
export function loopSummary(status: LoopStatus) {
  const { id, name, goal, checkout, phase, waiting, task, needsRestore, serviceRunning } = status;
  return {
    ...{ id, name, repository: checkout, goal: gist(goal, 300), phase },
    waiting: waiting && { ...waiting, detail: gist(waiting.detail, 600) },
    revision: status.revising ? gist(revisingText(status.revising), 600) : undefined,
    ...{ task, items: itemCounts(status), openQuestions: questionsToAsk(status).length },
    ...{ needsRestore, serviceRunning },
  };
}
