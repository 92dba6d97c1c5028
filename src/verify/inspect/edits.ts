import { type FileChange, readBlobs } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';

/** A larger file is not read. It needs leave for its size instead. */
export const LARGEST_READ = 10_000_000;
const SMALL_FILE = 64_000;
const FILES_AT_ONCE = 400;
const BYTES_AT_ONCE = 16_000_000;

export type Line = { number: number; text: string };

/** A changed file with its text, which is "" where it is absent, binary or too large to read. */
export type Edit = FileChange & {
  before: string;
  after: string;
  size: number;
  isBinary: boolean;
  /** A line that only moved within the file, or was only indented, is in neither list. */
  added: Line[];
  removed: Line[];
};

/** Null for a binary file. */
function decode(bytes: Buffer): string | null {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  if (!encoding && bytes.subarray(0, 8000).includes(0) && !looksLikeText(bytes)) return null;
  return new TextDecoder(encoding).decode(bytes).replaceAll('\r\n', '\n');
}

/** A stray NUL in a comment must not hide a source file from inspection. */
function looksLikeText(bytes: Buffer): boolean {
  const head = bytes.subarray(0, 8000);
  return head.filter((byte) => byte < 9 || byte > 0xf4).length * 20 < head.length;
}

/** What is left of `items` once each of `others` has cancelled one item with the same key. */
export function without<T>(items: T[], others: T[], keyOf: (item: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    const count = counts.get(key) ?? 0;
    if (count > 0) counts.set(key, count - 1);
    return count === 0;
  });
}

/** Both texts, less the lines that they start and end with in common. */
export function differingLines(before: string, after: string): { was: Line[]; is: Line[] } {
  const [was = [], is = []] = [before, after].map((text) =>
    text ? text.replace(/\n$/, '').split('\n') : [],
  );
  const shorter = Math.min(was.length, is.length);
  let start = 0;
  while (start < shorter && was[start] === is[start]) start++;
  let end = 0;
  while (start + end < shorter && was.at(-1 - end) === is.at(-1 - end)) end++;
  const middle = (lines: string[]) =>
    lines.slice(start, lines.length - end).map((text, index) => ({ number: start + index + 1, text }));
  return { was: middle(was), is: middle(is) };
}

type Blobs = Awaited<ReturnType<typeof readBlobs>>;

function editOf(change: FileChange, blobs: Blobs): Edit {
  const [before, after] = [change.oldBlob, change.blob].map((id) => {
    const bytes = blobs.get(id)?.bytes;
    return bytes ? decode(bytes) : '';
  });
  const { was, is } = differingLines(before ?? '', after ?? '');
  const trimmed = (line: Line) => line.text.trim();
  return {
    ...change,
    before: before ?? '',
    after: after ?? '',
    size: blobs.get(change.blob)?.size ?? 0,
    isBinary: after === null,
    added: without(is, was, trimmed),
    removed: without(was, is, trimmed),
  };
}

const blobsOf = ({ oldBlob, blob }: FileChange) => [oldBlob, blob];

/** Reads the changed files a few megabytes at a time, so that memory does not follow the size of the change. */
export async function* readEdits(repo: Repository, changes: FileChange[]): AsyncGenerator<Edit> {
  for (let start = 0; start < changes.length; start += FILES_AT_ONCE) {
    const batch = changes.slice(start, start + FILES_AT_ONCE);
    const small = await readBlobs(repo, batch.flatMap(blobsOf), SMALL_FILE);
    const unread = (change: FileChange) =>
      blobsOf(change).reduce((bytes, id) => {
        const size = small.get(id)?.size ?? 0;
        return size > SMALL_FILE && size <= LARGEST_READ ? bytes + size : bytes;
      }, 0);
    let waiting: FileChange[] = [];
    let bytes = 0;
    for (const change of batch) {
      if (unread(change) === 0) yield editOf(change, small);
      else waiting.push(change);
      bytes += unread(change);
      if (bytes > BYTES_AT_ONCE || (bytes > 0 && change === batch.at(-1))) {
        const large = await readBlobs(repo, waiting.flatMap(blobsOf), LARGEST_READ);
        for (const one of waiting) yield editOf(one, large);
        waiting = [];
        bytes = 0;
      }
    }
  }
}
