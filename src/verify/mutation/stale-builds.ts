// Keeps a build tool from taking what it built from one mutant for the next, or for the real code.

import { basename } from 'node:path/posix';
import { setTimeout } from 'node:timers/promises';
import { listFiles } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import { readTexts } from '../diff/edits.ts';

const HEADER = /\.h(h|pp|xx)?$/;
const IN_C = /\.[ch](c|h|pp|xx)?$/;

export type Includer = { path: string; text: string };

/**
 * The files that include any of `paths`, directly or not. Many a Makefile lists no headers, so these have to change
 * along with a header, and change back.
 */
export async function includersOf(repo: Repository, commit: string, paths: string[]): Promise<Includer[]> {
  const headers = new Set(paths.filter((path) => HEADER.test(path)).map((path) => basename(path)));
  if (headers.size === 0) return [];
  const files: (Includer & { includes: string[] })[] = [];
  const inC = (await listFiles(repo, commit)).filter(({ path }) => IN_C.test(path));
  for await (const { path, text } of readTexts(repo, inC)) {
    const includes = [...text.matchAll(/^\s*#\s*include\s*["<](.+?)[">]/gm)].map(([, name = '']) =>
      basename(name),
    );
    files.push({ path, text, includes });
  }
  // A set's loop also visits what is added during it.
  for (const header of headers)
    for (const { path, includes } of files) if (includes.includes(header)) headers.add(basename(path));
  return files.filter(
    ({ path, includes }) => !HEADER.test(path) && includes.some((name) => headers.has(name)),
  );
}

const SIZES = 16;

/** Python trusts its bytecode if the source's size and second are the same. So no two runs in a row share a size. */
export function withOwnSize(text: string, run: number): string {
  const padding = (run + SIZES - (Buffer.byteLength(text) % SIZES)) % SIZES;
  return text + '\n'.repeat(padding + 1);
}

/** The make of macOS compares whole seconds, so it would miss an edit made in the second of its last build. */
export async function letBuildAge(paths: string[]): Promise<void> {
  if (process.platform === 'darwin' && paths.some((path) => IN_C.test(path)))
    await setTimeout(1000 - (Date.now() % 1000));
}
