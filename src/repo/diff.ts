// Diffs between commits or trees.
import { LRUCache } from 'lru-cache';
import { GITLINK, isObjectId } from './git/objects.ts';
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

/** Includes both paths of a rename. */
export function pathsOf(changes: FileChange[]): string[] {
  return [...new Set(changes.flatMap(({ path, oldPath }) => [path, oldPath]))];
}
