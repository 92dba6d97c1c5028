import { existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { readBytes, unlessUnreadable } from '../../home/files.ts';

const MOST_LINKS = 40;

export const FIXED_ROOT = '/run/handoff';
/** Where commands may see the folder that holds their workspace: see policy/fixed-paths.ts. */
export const FIXED_WORK = `${FIXED_ROOT}/work`;

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === sep ? sep : folder + sep);

export const isWithinAny = (folders: string[], path: string) => folders.some((one) => isWithin(one, path));

/** The text without a byte-order mark or CRLF, or "" if it cannot be read. */
export function readTextOrEmpty(path: string): string {
  const text = existsSync(path) ? unlessUnreadable(() => readFileSync(path, 'utf8')) : null;
  return (text ?? '').replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

/** What follows a script's "#!", or "" for any other file. */
export const shebangOf = (path: string): string =>
  /^#!(.*)/.exec(String(unlessUnreadable(() => readBytes(path, 0, 512))))?.[1] ?? '';

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Like realpath, but the path need not exist. Also returns the symbolic links that it followed. */
export function resolveLinks(
  path: string,
  translate = (target: string) => target,
): { path: string; links: [link: string, target: string][] } {
  const links: [string, string][] = [];
  const ahead = path.split(sep);
  let here: string = sep;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(here, name);
    // It may be under a file, or under a folder that we may not enter.
    const isLink = unlessUnreadable(() => lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink());
    const target = isLink && links.length < MOST_LINKS ? unlessUnreadable(() => readlinkSync(next)) : null;
    if (target === null) here = next;
    else {
      links.push([next, target]);
      ahead.unshift(...translate(target).split(sep));
      if (isAbsolute(target)) here = sep;
    }
  }
  return { path: here, links };
}

export const realPathOf = (path: string): string => resolveLinks(path).path;

/** The host's name for a path that a command in `workspace` gave. */
export function onHost(workspace: string, path: string): string {
  const isFixed = isAbsolute(path) && isWithin(FIXED_WORK, resolve(path));
  return isFixed ? join(dirname(workspace), relative(FIXED_WORK, path)) : path;
}

/** The real path of a file, which need not exist. Throws if it is in a `.git`, or outside `workspace` and `beside`. */
export async function insideWorkspace(workspace: string, path: string, beside: string[] = []) {
  if (path.includes('\0') || path.length > 4096) throw new Error('That is not a valid path.');
  const root = await realpath(workspace);
  const { path: real, links } = resolveLinks(resolve(root, onHost(root, path)), (to) => onHost(root, to));
  if (links.length >= MOST_LINKS) throw new Error(`${path} is a loop of symbolic links.`);
  if (!isWithinAny([root, ...beside], real))
    throw new Error(`${path} is outside the workspace. Use a path inside it, relative to its root.`);
  if (relative(root, real).toLowerCase().split(sep).includes('.git'))
    throw new Error(`${path} is inside .git, which file tools do not touch.`);
  return real;
}
