import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { unlessUnreadable } from '../../home/files.ts';

const MOST_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === sep ? sep : folder + sep);

/** The text without a byte-order mark or CRLF, or "" if it cannot be read. */
export function readIfThere(path: string): string {
  const text = existsSync(path) ? unlessUnreadable(() => readFileSync(path, 'utf8')) : null;
  return (text ?? '').replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

function linkTarget(path: string): string | null {
  // It may be under a file, or under a folder that we may not enter.
  return unlessUnreadable(() =>
    lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null,
  );
}

/** Like realpath, but the path need not exist. Also returns the symbolic links that it followed. */
export function resolveLinks(path: string): { path: string; links: [link: string, target: string][] } {
  const links: [string, string][] = [];
  const ahead = path.split(sep);
  let here: string = sep;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(here, name);
    const target = links.length < MOST_LINKS ? linkTarget(next) : null;
    if (target === null) here = next;
    else {
      links.push([next, target]);
      ahead.unshift(...target.split(sep));
      if (isAbsolute(target)) here = sep;
    }
  }
  return { path: here, links };
}

/** The real path of a file, which need not exist. Throws if it is in a `.git`, or outside `workspace` and `beside`. */
export async function insideWorkspace(
  workspace: string,
  path: string,
  beside: string[] = [],
): Promise<string> {
  if (path.includes('\0') || path.length > 4096) throw new Error('That is not a valid path.');
  const root = await realpath(workspace);
  const { path: real, links } = resolveLinks(resolve(root, path));
  if (links.length >= MOST_LINKS) throw new Error(`${path} is a loop of symbolic links.`);
  if (![root, ...beside].some((folder) => isWithin(folder, real))) {
    throw new Error(`${path} is outside the workspace. Use a path inside it, relative to its root.`);
  }
  const parts = relative(root, real).split(sep);
  if (parts.some((part) => part.toLowerCase() === '.git')) {
    throw new Error(`${path} is inside .git, which file tools do not touch.`);
  }
  return real;
}
