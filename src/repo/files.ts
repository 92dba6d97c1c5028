// The files of a commit, and their contents.

import { isUtf8 } from 'node:buffer';
import { describeObjects, GITLINK, readObjects, treeEntries } from './git/objects.ts';
import { git, nulFields, revision } from './git/run.ts';
import type { Repository } from './repository.ts';

/** Blobs over `maxBytes` get a size but no bytes. Empty ids (absent files) are skipped. */
export async function readBlobs(repo: Repository, ids: string[], maxBytes: number) {
  const wanted = [...new Set(ids)].filter(Boolean);
  // Try reading everything first: most changes are small, and this saves a git call for the sizes.
  let read = await readObjects(repo, wanted, maxBytes);
  const blobs = new Map<string, { size: number; bytes: Buffer | null }>();
  if (read.size === 0) {
    for (const header of await describeObjects(repo, wanted))
      if (header && header.size > maxBytes) blobs.set(header.id, { size: header.size, bytes: null });
    const small = wanted.filter((id) => !blobs.has(id));
    read = await readObjects(repo, small);
  }
  for (const [id, { size, body }] of read) blobs.set(id, { size, bytes: body });
  return blobs;
}

/** Skips blobs that are binary or larger than `maxBytes`. */
export async function readTextBlobs(repo: Repository, ids: string[], maxBytes: number) {
  const texts = new Map<string, string>();
  for (const [id, { bytes }] of await readBlobs(repo, ids, maxBytes))
    if (bytes && isUtf8(bytes) && !bytes.includes(0)) texts.set(id, bytes.toString());
  return texts;
}

/** Null where there is no such file. A symbolic link is followed only to another file of the commit. */
export async function readFileAt(
  repo: { gitDir: string },
  commit: string,
  path: string,
): Promise<string | null> {
  if (/\0|^\.\.?\//.test(path)) return null;
  const input = `${revision(commit)}:${path}\0`;
  const { bytes } = await git(repo, ['cat-file', '--batch', '--follow-symlinks', '-z'], { input });
  const start = bytes.indexOf('\n') + 1;
  const isBlob = /^[0-9a-f]+ blob \d+\n$/.test(bytes.toString('latin1', 0, start));
  return isBlob ? bytes.toString('utf8', start, bytes.length - 1) : null;
}

export async function listFiles(repo: Repository, commit: string): Promise<{ path: string; blob: string }[]> {
  const entries = await treeEntries(repo, commit);
  return entries.filter(({ mode }) => mode !== GITLINK).map(({ path, id }) => ({ path, blob: id }));
}

export const listPaths = async (repo: Repository, commit: string): Promise<string[]> =>
  (await listFiles(repo, commit)).map(({ path }) => path);

/** `readFileAt` for one commit, which reads each file only once. */
export function fileReader(repo: Repository, commit: string): (path: string) => Promise<string | null> {
  const texts = new Map<string, Promise<string | null>>();
  return (path) => {
    const text = texts.get(path) ?? readFileAt(repo, commit, path);
    texts.set(path, text);
    return text;
  };
}

/** The text files that hold any of `texts`. */
export async function filesWith(repo: Repository, commit: string, texts: string[]): Promise<string[]> {
  const input = texts.filter((text) => text && !text.includes('\n')).join('\n');
  if (!input) return [];
  const { text } = await git(repo, ['grep', '-lzIF', '-f', '-', revision(commit)], { input, okCodes: [1] });
  return nulFields(text).map((entry) => entry.slice(entry.indexOf(':') + 1));
}

/** The lines of text files that hold any of `texts`. */
export async function linesWith(repo: Repository, commit: string, texts: string[]) {
  if (texts.length === 0) return [];
  const args = ['grep', '-I', '-F', '-z', '-f', '-', revision(commit), '--'];
  const { text } = await git(repo, args, {
    input: `${texts.join('\n')}\n`,
    okCodes: [1],
    maxBytes: 4 * 2 ** 20,
  });
  return text.split('\n').map((row) => {
    const [name = '', line = ''] = row.split('\0');
    return { path: name.slice(name.indexOf(':') + 1), line };
  });
}
