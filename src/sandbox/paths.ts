import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

const MOST_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Where a write to `path` would land, following links whose targets do not exist yet. */
async function landingPlace(path: string, links = 0): Promise<string> {
  if (links > MOST_LINKS) throw new Error(`${basename(path)} is a loop of symbolic links.`);
  const real = await realpath(path).catch(() => null);
  if (real !== null) return real;
  const place = join(await landingPlace(dirname(path), links), basename(path));
  const target = await readlink(place).catch(() => null);
  return target === null ? place : landingPlace(resolve(dirname(place), target), links + 1);
}

/** The real path of a file in the workspace, which need not exist. Throws if it is outside, or in a `.git`. */
export async function insideWorkspace(workspace: string, path: string): Promise<string> {
  if (path.includes('\0') || path.length > 4096) throw new Error('That is not a valid path.');
  const root = await realpath(workspace);
  const real = await landingPlace(resolve(root, path));
  if (!isWithin(root, real)) {
    throw new Error(`${path} is outside the workspace. Use a path inside it, relative to its root.`);
  }
  const parts = relative(root, real).split(sep);
  if (parts.some((part) => part.toLowerCase() === '.git')) {
    throw new Error(`${path} is inside .git, which file tools do not touch.`);
  }
  return real;
}
