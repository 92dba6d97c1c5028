import { z } from 'zod';
import type { CommandResult } from '../../../sandbox/shell.ts';
import { truncated } from '../../../text.ts';
import type { BuiltinPass, ToolSignature } from '../../pass/agent.ts';
import { parseArguments } from '../../pass/report-tool.ts';

/** A background command. It ends with the attempt, and a retry does not restart it. */
export type BackgroundJob = {
  /** Null once it was killed. */
  ended: Promise<CommandResult | null>;
  /** The end of its output so far. */
  output: string;
  isRunning: boolean;
  kill(): void;
};

/** What all the agents in a pass share. `maxChars` is how long a result may be. */
export type SharedContext<Report> = BuiltinPass<Report> & {
  maxChars: number;
  jobs: Map<number, BackgroundJob>;
};

export type ToolContext = SharedContext<unknown> & {
  /** Whether the owner's rules let this agent see a file without asking, by default with `cat`. */
  mayRead(path: string, tool?: string): boolean;
};

export type Tool<Input = unknown> = ToolSignature & {
  /** `writes` changes the tree and nothing else; `checks` is safe to repeat; `acts` may do anything. */
  effect: 'reads' | 'writes' | 'checks' | 'acts';
  /** The argument that permission rules match, if it is not `path`. */
  subject?: string;
  use(input: Input, context: ToolContext): Promise<string>;
};

/** An error in the model's call. The message becomes the call's result, so it should say how to fix the call. */
export class ToolError extends Error {}

export const LineNumber = z.int().nonnegative();

export function tool<Input>(spec: Tool<Input> & { parameters: z.ZodType<Input> }): Tool {
  async function use(input: unknown, context: ToolContext) {
    const parsed = parseArguments(spec.name, spec.parameters, input);
    if ('reply' in parsed) return parsed.reply;
    return spec.use(parsed.input, context).catch((error) => {
      if (error instanceof ToolError) return `Error: ${error.message}`;
      throw error;
    });
  }
  return { ...spec, use };
}

/** As many of the first lines as fit, each cut to `width`. */
export function linesThatFit(lines: string[], maxChars: number, width: number): string[] {
  const kept: string[] = [];
  let used = 0;
  for (const line of lines) {
    const shown = truncated(line, width);
    used += shown.length + 1;
    if (used > maxChars) break;
    kept.push(shown);
  }
  return kept;
}
