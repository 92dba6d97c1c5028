import { batches, difference } from '../../lists.ts';
import type { FileChange } from '../../repo/diff.ts';
import { readBlobs } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';

/** A larger file is not read. It needs permission for its size instead. */
export const LARGEST_READ = 10_000_000;
const SMALL_FILE = 64_000;
const FILES_AT_ONCE = 400;

export type NumberedLine = { number: number; text: string };

/** A changed file with its text, which is "" where it is absent, binary or too large to read. */
export type FileEdit = FileChange & {
  before: string;
  after: string;
  size: number;
  isBinary: boolean;
  /** A line that only moved within the file, or was only indented, is in neither list. */
  added: NumberedLine[];
  removed: NumberedLine[];
};

/** Whether the edit may do more than add lines. */
export const isRewrite = ({ removed, isBinary }: FileEdit): boolean => removed.length > 0 || isBinary;

const GENERATED_MARK = /^[^\w\n]*[\w ,.-]*(generated.*do not edit|@generated\b)/im;

/** Marking a file that was written by hand does not make it a generated one. */
export function isGenerated({ before, after }: FileEdit): boolean {
  const versions = [before, after].filter(Boolean);
  return versions.length > 0 && versions.every((text) => GENERATED_MARK.test(text.slice(0, 1000)));
}

/** Null for a binary file. */
function decode(bytes: Buffer | null | undefined): string | null {
  if (!bytes) return '';
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  if (!encoding && isBinary(bytes)) return null;
  return new TextDecoder(encoding).decode(bytes).replaceAll('\r\n', '\n');
}

/** Git needs only one NUL. But a stray one in a comment must not hide a source file. */
export function isBinary(bytes: Buffer): boolean {
  const head = bytes.subarray(0, 8000);
  return head.includes(0) && head.filter((byte) => byte < 9 || byte > 0xf4).length * 20 >= head.length;
}

/** Both texts, less the lines that they start and end with in common. */
export function differingLines(before: string, after: string): { was: NumberedLine[]; is: NumberedLine[] } {
  const linesOf = (text: string) => (text ? text.replace(/\n$/, '').split('\n') : []);
  const [was, is] = [linesOf(before), linesOf(after)];
  const shorter = Math.min(was.length, is.length);
  let start = 0;
  while (start < shorter && was[start] === is[start]) start++;
  let end = 0;
  while (start + end < shorter && was.at(-1 - end) === is.at(-1 - end)) end++;
  const middle = (lines: string[]) =>
    lines.slice(start, lines.length - end).map((text, index) => ({ number: start + index + 1, text }));
  return { was: middle(was), is: middle(is) };
}

/** Reads a few megabytes at a time, so that memory does not grow with the number of files. */
async function* withBlobs<File>(repo: Repository, files: File[], idsOf: (file: File) => string[]) {
  for (const batch of batches(files, FILES_AT_ONCE)) {
    const small = await readBlobs(repo, batch.flatMap(idsOf), SMALL_FILE);
    for (const file of batch) {
      const isLarge = idsOf(file).some((id) => small.get(id)?.bytes === null);
      yield { file, blobs: isLarge ? await readBlobs(repo, idsOf(file), LARGEST_READ) : small };
    }
  }
}

export async function* readEdits(repo: Repository, changes: FileChange[]): AsyncGenerator<FileEdit> {
  for await (const { file, blobs } of withBlobs(repo, changes, ({ oldBlob, blob }) => [oldBlob, blob])) {
    const before = decode(blobs.get(file.oldBlob)?.bytes) ?? '';
    const after = decode(blobs.get(file.blob)?.bytes);
    const { was, is } = differingLines(before, after ?? '');
    const lines = difference(was, is, ({ text }) => text.trim());
    const size = blobs.get(file.blob)?.size ?? 0;
    yield { ...file, ...lines, before, after: after ?? '', size, isBinary: after === null };
  }
}

export async function* readTexts(repo: Repository, files: { path: string; blob: string }[]) {
  for await (const { file, blobs } of withBlobs(repo, files, ({ blob }) => [blob])) {
    yield { ...file, text: decode(blobs.get(file.blob)?.bytes) ?? '' };
  }
}
