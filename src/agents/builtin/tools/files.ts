// File access for tools. Reads and writes go through the sandbox's shell, so swapping a folder for a symlink just after
// the path check gives a process no extra access.
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { realpath, rm, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Environment } from '../../../home/loop-files.ts';
import { insideWorkspace } from '../../../sandbox/files/paths.ts';
import type { CommandResult } from '../../../sandbox/shell.ts';
import { readRegularFile } from '../../pass/regular-file.ts';
import { type ToolContext, ToolError } from './tool.ts';

const MAX_FILE_BYTES = 4 * 2 ** 20;
/** Far more than is shown, so that a secret which is cut here is not shown in part. */
const MAX_LINE_CHARS = 5000;
const TIMEOUT_MS = 30_000;
const BOM = '\uFEFF';

type WorkspacePath = Awaited<ReturnType<typeof locate>>;

/** `path` is relative to the workspace, and begins with "./" so that no program takes it for an option. */
export async function locate({ workspace, shell }: ToolContext, asked = '.') {
  const real = await insideWorkspace(workspace, asked === '/' ? '.' : asked, shell.context).catch((error) => {
    throw new ToolError(error.message);
  });
  const shown = relative(await realpath(workspace), real) || '.';
  const stats = await stat(real).catch(() => null);
  const is = !stats ? 'absent' : stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special';
  return { path: `./${shown}`, shown, is, bytes: stats?.size ?? 0 } as const;
}

export async function locateExisting(context: ToolContext, asked?: string): Promise<WorkspacePath> {
  const target = await locate(context, asked);
  if (target.is === 'absent')
    throw new ToolError(`${target.shown} does not exist. Use find or ls to see what does.`);
  return target;
}

/**
 * Model input goes in variables, never in the command. A pause does not interrupt the script, so no write is left half
 * done.
 */
export async function script(context: ToolContext, command: string, env: Environment, stdin?: string) {
  if (Object.values(env).some((value) => value.includes('\0') || value.length > 10_000)) {
    throw new ToolError('an argument is too long, or holds a NUL character.');
  }
  const ran = await context.shell.run(command, { timeoutMs: TIMEOUT_MS, env, stdin });
  if (ran.end !== 'exit') throw new ToolError('that took too long, and was ended. Ask for less.');
  return ran;
}

/** A script's output is cut in the middle, so this one's goes through a file. `ran` has only its errors. */
export async function longOutput(context: ToolContext, command: string, env: Environment) {
  const copy = join(context.shell.temp, randomUUID());
  try {
    const shortened = `cut -c -${MAX_LINE_CHARS} "$COPY.all" | head -c ${MAX_FILE_BYTES} > "$COPY"`;
    const whole = `${command} > "$COPY.all"; code=$?; LC_ALL=C ${shortened}; rm "$COPY.all"; exit $code`;
    const ran = await script(context, whole, { ...env, COPY: copy });
    const bytes = await readRegularFile(copy, MAX_FILE_BYTES);
    const lines = context.redact(bytes.toString()).split(/\r?\n/).slice(0, -1);
    return { ran, lines, isWhole: bytes.length < MAX_FILE_BYTES };
  } finally {
    await rm(copy, { force: true });
  }
}

export function outputOf(ran: CommandResult): string {
  if (ran.exitCode !== 0) throw new ToolError([ran.output.trim(), ...ran.refusals].join('\n'));
  return ran.output;
}

/** `text` has no byte order mark; its line ends are as they were. */
type TextFile = WorkspacePath & { text: string; bom: string; lineEnd: string; isUtf8: boolean };

export async function readText(context: ToolContext, asked: string): Promise<TextFile> {
  const target = await locateExisting(context, asked);
  assertFile(target);
  if (target.bytes > MAX_FILE_BYTES)
    throw new ToolError(`${target.shown} is over 4 MB. Use grep, or run a command.`);
  const copy = join(context.shell.temp, randomUUID());
  try {
    const env = { FILE: target.path, COPY: copy };
    outputOf(await script(context, `head -c ${MAX_FILE_BYTES} "$FILE" > "$COPY"`, env));
    const bytes = await readRegularFile(copy, MAX_FILE_BYTES);
    if (bytes.includes(0)) throw new ToolError(`${target.shown} is a binary file.`);
    const text = bytes.toString();
    const bom = text.startsWith(BOM) ? BOM : '';
    const lineEnd = text.split('\r\n').length - 1 > (text.split('\n').length - 1) / 2 ? '\r\n' : '\n';
    return { ...target, text: text.slice(bom.length), bom, lineEnd, isUtf8: isUtf8(bytes) };
  } finally {
    await rm(copy, { force: true });
  }
}

export async function writeText(context: ToolContext, target: WorkspacePath, text: string): Promise<void> {
  assertFile(target);
  const env = { FILE: target.path, FOLDER: dirname(target.path) };
  outputOf(await script(context, 'mkdir -p "$FOLDER" && cat > "$FILE"', env, text));
}

/** Saves a file of which only a part has changed. */
export async function saveEdit(context: ToolContext, file: TextFile, text: string): Promise<void> {
  if (!file.isUtf8)
    throw new ToolError(`${file.shown} is not UTF-8, and would be damaged. Change it with a command.`);
  await writeText(context, file, file.bom + text);
}

function assertFile({ is, shown }: WorkspacePath) {
  if (is === 'folder') throw new ToolError(`${shown} is a folder. Name a file.`);
  if (is === 'special') throw new ToolError(`${shown} is not a regular file.`);
}

/** Each line, including its line ending. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
