// How tools reach files. The sandbox's shell does the reading and writing, so that a process that
// swaps a folder for a link just after its path was checked gains nothing that it did not have.
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { realpath, rm, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { insideWorkspace } from '../../../sandbox/files/paths.ts';
import type { CommandResult } from '../../../sandbox/shell.ts';
import { readRegularFile } from '../../pass/regular-file.ts';
import { type ToolContext, ToolError } from './tool.ts';

const MAX_FILE_BYTES = 4 * 2 ** 20;
const TIMEOUT_MS = 30_000;
const BOM = '\uFEFF';

/** `path` is relative to the workspace, and begins with "./" so that no program takes it for an option. */
export type WorkspacePath = {
  path: string;
  shown: string;
  is: 'file' | 'folder' | 'special' | 'absent';
  bytes: number;
};

export async function locate({ workspace, shell }: ToolContext, asked = '.'): Promise<WorkspacePath> {
  const real = await insideWorkspace(workspace, asked === '/' ? '.' : asked, shell.context).catch((error) => {
    throw new ToolError(error.message);
  });
  const shown = relative(await realpath(workspace), real) || '.';
  const stats = await stat(real).catch(() => null);
  const is = !stats ? 'absent' : stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special';
  return { path: `./${shown}`, shown, is, bytes: stats?.size ?? 0 };
}

export async function locateExisting(bench: ToolContext, asked?: string): Promise<WorkspacePath> {
  const place = await locate(bench, asked);
  if (place.is === 'absent')
    throw new ToolError(`${place.shown} does not exist. Use find or ls to see what does.`);
  return place;
}

/** The model's words travel in variables, never in the command. A pause does not cut it short, so no write is left half done. */
export async function script(
  bench: ToolContext,
  command: string,
  env: Record<string, string>,
  stdin?: string,
): Promise<CommandResult> {
  if (Object.values(env).some((value) => value.includes('\0') || value.length > 10_000)) {
    throw new ToolError('an argument is too long, or holds a NUL character.');
  }
  const ran = await bench.shell.run(command, { timeoutMs: TIMEOUT_MS, env, stdin });
  if (ran.end !== 'exit') throw new ToolError('that took too long, and was ended. Ask for less.');
  return ran;
}

export function outputOf(ran: CommandResult): string {
  if (ran.exitCode !== 0) throw new ToolError([ran.output.trim(), ...ran.refusals].join('\n'));
  return ran.output;
}

/** `text` has no byte order mark; its line ends are as they were. */
export type TextFile = WorkspacePath & { text: string; bom: string; lineEnd: string; isUtf8: boolean };

export async function readText(bench: ToolContext, asked: string): Promise<TextFile> {
  const place = await locateExisting(bench, asked);
  assertFile(place);
  if (place.bytes > MAX_FILE_BYTES)
    throw new ToolError(`${place.shown} is over 4 MB. Use grep, or run a command.`);
  const copy = join(bench.shell.temp, randomUUID());
  try {
    outputOf(
      await script(bench, `head -c ${MAX_FILE_BYTES} "$FILE" > "$COPY"`, { FILE: place.path, COPY: copy }),
    );
    const bytes = await readRegularFile(copy, MAX_FILE_BYTES);
    if (bytes.includes(0)) throw new ToolError(`${place.shown} is a binary file.`);
    const text = bytes.toString();
    const bom = text.startsWith(BOM) ? BOM : '';
    const lineEnd = text.split('\r\n').length - 1 > (text.split('\n').length - 1) / 2 ? '\r\n' : '\n';
    return { ...place, text: text.slice(bom.length), bom, lineEnd, isUtf8: isUtf8(bytes) };
  } finally {
    await rm(copy, { force: true });
  }
}

export function assertFile({ is, shown }: WorkspacePath) {
  if (is === 'folder') throw new ToolError(`${shown} is a folder. Name a file.`);
  if (is === 'special') throw new ToolError(`${shown} is not a regular file.`);
}

/** Each line with its end. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
