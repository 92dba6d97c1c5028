// Translates an agent program's tool calls for the permission rules and the transcript.

import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { shellQuote } from '../../text.ts';
import type { Action } from '../pass/permissions.ts';
import { SERVER_NAME } from './tool-server.ts';

const MAX_OUTPUT_CHARS = 64_000;

const TOOLS: Partial<Record<ToolKind, string>> = {
  read: 'cat',
  search: 'grep',
  edit: 'edit',
  move: 'edit',
  delete: 'delete',
  execute: 'run',
  fetch: 'fetch',
};

const Text = z.string().optional().catch(undefined);
const Words = z.string().or(z.array(z.string())).optional().catch(undefined);
const PathFields = { file_path: Text, filePath: Text, filepath: Text, path: Text };
const Input = z.object({ command: Words, url: Text, server: Text, ...PathFields }).catch({});

/** Codex streams a command's output in `_meta`. */
const Piece = z.object({ data: z.string() }).optional();
const Printed = z.object({ terminal_output: Piece, terminal_output_delta: Piece }).catch({});

/** Each update to a call carries only the fields that changed. */
export function mergeUpdate(known: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
  const { terminal_output_delta, terminal_output: piece = terminal_output_delta } = Printed.parse(
    update._meta,
  );
  const before = typeof known?.rawOutput === 'string' ? known.rawOutput : '';
  const printed = piece && { rawOutput: `${before}${piece.data}`.slice(-MAX_OUTPUT_CHARS) };
  return { ...known, ...Object.fromEntries(given), ...printed, toolCallId: update.toolCallId };
}

/** Each program prefixes the names of the engine's MCP tools differently. */
export function isEngineTool({ kind, name, title, rawInput }: ToolCallUpdate): boolean {
  const { server, command } = Input.parse(rawInput);
  const named = new RegExp(`^(mcp[_.]+)?${SERVER_NAME}[_.]+\\w+$|^\\w+ \\(${SERVER_NAME} MCP Server\\)$`);
  const isServed = !(kind && TOOLS[kind]) || (server === SERVER_NAME && !command);
  return isServed && [name, title].some((text) => named.test(text ?? ''));
}

export function actionOf({ kind, title, rawInput, locations, content }: ToolCallUpdate): Action {
  const input = Input.parse(rawInput);
  const tool = (kind && TOOLS[kind]) ?? 'other';
  const shown = title ?? '';
  if (tool === 'run') {
    const { command = shown } = input;
    return { tool, subjects: [typeof command === 'string' ? command : command.map(shellQuote).join(' ')] };
  }
  if (tool === 'fetch' || tool === 'other') return { tool, subjects: [input.url ?? shown] };
  const paths = [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === 'diff' ? [part.path] : [])),
  ];
  const named = input.file_path ?? input.filePath ?? input.filepath ?? input.path;
  return { tool, subjects: paths.length > 0 ? [...new Set(paths)] : [named ?? '.'] };
}

export function describeAction(call: ToolCallUpdate, workspace: string): string {
  const { tool, subjects } = actionOf(call);
  const text = tool === 'other' ? subjects.join(' ') : [tool, ...subjects].join(' ');
  return text.replaceAll(`${workspace}/`, '');
}

export function resultTextOf({ content, rawOutput, status }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) =>
    part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [],
  );
  const raw = typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
  return texts.join('\n') || raw || (status === 'failed' ? 'It failed.' : '');
}
