// Diffs and file contents of commits and trees.
import { isUtf8 } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import { describeObjects, GITLINK, isObjectId, readObjects, treeEntries } from './git/objects.ts';
import { git, nulFields, revision } from './git/run.ts';
import type { Repository } from './repository.ts';

export type FileChange = {
  path: string;
  /** Differs from `path` only in a rename. */
  oldPath: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Empty where the file is absent, or is a gitlink. */
  oldBlob: string;
  blob: string;
  /** Empty where the file is absent. */
  oldMode: string;
  mode: string;
};

const DIFF = ['diff-tree', '-r', '--find-renames', '--ignore-submodules=none'];

const STATUSES: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** Cached because inspection, proof and review all diff the same change. */
const recent = new LRUCache<string, string>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: (raw, key) => raw.length + key.length,
});

export async function changedFiles(repo: Repository, from: string, to: string): Promise<FileChange[]> {
  const key = `${repo.instance}:${from}:${to}`;
  const raw =
    recent.get(key) ?? (await git(repo, [...DIFF, '--raw', '-z', revision(from), revision(to)])).text;
  if (isObjectId(from) && isObjectId(to)) recent.set(key, raw);
  const parts = nulFields(raw).values();
  const changes: FileChange[] = [];
  for (const header of parts) {
    const [oldMode = '', mode = '', oldId = '', id = '', letter = ''] = header.slice(1).split(' ');
    const status = STATUSES[letter.charAt(0)] ?? 'modified';
    const oldPath = parts.next().value ?? '';
    const [before, after] = [side(oldMode, oldId), side(mode, id)];
    const path = status === 'renamed' ? (parts.next().value ?? '') : oldPath;
    changes.push({ path, oldPath, status, oldBlob: before.blob, oldMode: before.mode, ...after });
  }
  return changes;
}

function side(mode: string, id: string): { blob: string; mode: string } {
  if (mode === '000000') return { blob: '', mode: '' };
  return { blob: mode === GITLINK ? '' : id, mode };
}

/** The most of a diff that is read for a brief. */
export const MOST_PATCH_BYTES = 8 * 2 ** 20;

/** Both counts are 0 for a binary file. */
export type FileStat = { path: string; added: number; removed: number };

/** By commit, the lines that it changes in each file, against `parent` or else its first parent. One git call. */
export async function statsOf(repo: Repository, commits: { commit: string; parent?: string | undefined }[]) {
  const stats = new Map<string, FileStat[]>();
  if (commits.length === 0) return stats;
  const input = commits.map(({ commit, parent }) => `${commit}${parent ? ` ${parent}` : ''}\n`).join('');
  const args = [...DIFF, '--numstat', '-z', '--diff-merges=first-parent', '--stdin'];
  const fields = nulFields((await git(repo, args, { input })).text).values();
  let files: FileStat[] = [];
  for (const field of fields) {
    const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
    if (name === undefined) {
      files = [];
      stats.set(field, files);
      continue;
    }
    // A rename has its two paths in fields of their own.
    const [, path = name] = name ? [] : [fields.next().value, fields.next().value];
    files.push({ path, added: Number(added) || 0, removed: Number(removed) || 0 });
  }
  return stats;
}

type PatchLimits = { paths?: string[]; maxBytes?: number };

/** A unified diff, truncated at a line end and with a notice if it exceeds `maxBytes`. */
export async function patchOf(repo: Repository, from: string, to: string, limits: PatchLimits = {}) {
  const { paths, maxBytes = 16 * 2 ** 20 } = limits;
  if (paths?.length === 0) return '';
  const args = [...DIFF, '--patch', revision(from), revision(to), '--', ...(paths ?? [])];
  const { bytes, cut } = await git(repo, args, { maxBytes });
  return cut ? cutPatch(bytes, maxBytes) : bytes.toString();
}

export function cutPatch(bytes: Buffer, maxBytes: number): string {
  const notice = '[The rest of the diff is left out.]\n';
  const head = bytes.subarray(0, Math.max(0, maxBytes - notice.length));
  return head.toString('utf8', 0, head.lastIndexOf('\n') + 1) + notice;
}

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

/** Includes both paths of a rename. */
export function pathsOf(changes: FileChange[]): string[] {
  return [...new Set(changes.flatMap(({ path, oldPath }) => [path, oldPath]))];
}

export const listPaths = async (repo: Repository, commit: string): Promise<string[]> =>
  (await listFiles(repo, commit)).map(({ path }) => path);
