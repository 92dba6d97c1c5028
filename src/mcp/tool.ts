import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { CallToolResult, ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { findLoop, type LoopStatus } from '../client/loops.ts';
import type { WaitOptions } from '../client/workflow/send.ts';
import { UserError } from '../errors.ts';
import { itemCounts, openQuestions } from '../views/labels.ts';
import { revisingText } from '../views/revision.ts';
import { gist, printableJson, readable } from '../views/text.ts';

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

// A result goes into a model's context, so none may grow with the loop. Every cut is marked in the result.

const MAX_RESULT_LENGTH = 50_000;
const MAX_TEXT_LENGTH = 20_000;
const MAX_ENTRIES = 200;
const PAGE_CHARACTERS = 12_000;
const PREVIEW_CHARACTERS = 2500;

const Offset = z.int().min(0).default(0);
export const From = Offset.describe('Where to continue: the "next" value of the previous result.');

function clipped(text: string, most = MAX_TEXT_LENGTH): string {
  if (text.length <= most) return text;
  const start = text.slice(0, most).replace(/[\ud800-\udbff]$/, '');
  return `${start}\n[${text.length - start.length} more characters are left out.]`;
}

/** The result as JSON. If it is too long, this retries with a smaller `share` of the limits on texts and lists. */
function resultText(result: unknown, share = 1): string {
  const entries = Math.ceil(MAX_ENTRIES * share);
  const json = JSON.stringify(result, (key, value) => {
    if (typeof value === 'string') return clipped(value, Math.ceil(MAX_TEXT_LENGTH * share));
    // A page stays whole, or its `next` would skip entries.
    if (!Array.isArray(value) || value.length <= entries || key === 'shown') return value;
    return [...value.slice(0, entries), `[${value.length - entries} more are left out.]`];
  });
  const text = printableJson(json);
  return text.length > MAX_RESULT_LENGTH && entries > 1 ? resultText(result, share / 2) : text;
}

/** As many whole entries as fit, and at least one. */
function fitting<Entry>(entries: Entry[], characters: number): Entry[] {
  let used = 0;
  const end = entries.findIndex((entry) => {
    used += resultText(entry).length;
    return used > characters;
  });
  return entries.slice(0, Math.min(MAX_ENTRIES, end < 0 ? entries.length : Math.max(1, end)));
}

export function page<Entry>(entries: Entry[], from: number, characters = PAGE_CHARACTERS) {
  const shown = fitting(entries.slice(from), characters);
  const end = from + shown.length;
  return { total: entries.length, shown, next: end < entries.length ? end : null };
}

/** The first few entries of a list that has no paging. */
export const preview = <Entry>(entries: Entry[]) => ({
  total: entries.length,
  shown: fitting(entries, PREVIEW_CHARACTERS),
});

/** A short summary of the loop, which every result includes. */
export function loopSummary(status: LoopStatus) {
  const { id, name, goal, checkout, phase, waiting, task, needsRestore, serviceRunning } = status;
  return {
    ...{ id, name, repository: checkout, goal: gist(goal, 300), phase },
    waiting: waiting && { ...waiting, detail: gist(waiting.detail, 600) },
    revision: status.revising ? gist(revisingText(status.revising), 600) : undefined,
    ...{ task, items: itemCounts(status), openQuestions: openQuestions(status).length },
    ...{ needsRestore, serviceRunning },
  };
}
