// One call of a tool: its progress, its time limit, and how its result or its failure is told.
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { WaitOptions } from '../client/workflow/requests.ts';
import { readable } from '../views/text.ts';
import { clipped, resultText } from './results.ts';
import type { Tool } from './tool.ts';

/** Clients commonly give up on a call after a minute, and an assistant would then make it again. */
const PATIENCE_MS = 45_000;

const UNDER_WAY = {
  underWay: true,
  next: 'This is taking long, and goes on. Do not send it again before list and questions have shown what came of it.',
};

const said = (text: string): CallToolResult => ({ content: [{ type: 'text', text }] });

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
    const late = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS, UNDER_WAY)));
    return said(resultText(await Promise.race([working, late])));
  } catch (error) {
    return {
      ...said(clipped(readable(error instanceof Error ? error.message : String(error)))),
      isError: true,
    };
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}
