// Reads a unified diff.
import type { FileChange } from '../../repo/diff.ts';

/** Each line of a patch. In a hunk, it has a `sign`, and its place in the old and the new file. */
export function* patchLines(patch: string) {
  let [blobs, hunk, oldLine, line, inHunk] = ['', 0, 0, 0, false];
  for (const text of patch.split('\n')) {
    if (text.startsWith('diff ')) [blobs, inHunk] = ['', false];
    blobs = /^index (\w+\.\.\w+)/.exec(text)?.[1] ?? blobs;
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [hunk, oldLine, line, inHunk] = [hunk + 1, Number(header[1]), Number(header[2]), true];
    const sign = inHunk && !header ? text.charAt(0) : '';
    // Blob ids tell the file, and unlike its name they are never quoted.
    const [old = '?', current = '?'] = blobs.split('..');
    const fits = (id: string, start: string) => (id ? id.startsWith(start) : /^0+$/.test(start));
    const isOf = ({ oldBlob, blob }: FileChange) => fits(oldBlob, old) && fits(blob, current);
    yield { text, code: text.slice(1).trim(), sign, blobs, hunk, oldLine, line, isOf };
    if (sign === ' ' || sign === '-') oldLine++;
    if (sign === ' ' || sign === '+') line++;
  }
}

/** A hunk that replaces all of a file's text. */
export const wholeFileHunk = ({ before, after }: { before: string; after: string }): string =>
  `@@ -1 +1 @@\n-${before.replaceAll('\n', '\n-')}\n+${after.replaceAll('\n', '\n+')}`;

/** Each file of a patch. A hunk begins with its "@@" line. */
export function patchFiles(patch: string): { header: string; hunks: string[] }[] {
  const files = patch.split(/(?<=\n)(?=diff --git )/).filter((text) => text.startsWith('diff --git '));
  return files.map((text) => {
    const [header = '', ...hunks] = text.split(/(?<=\n)(?=@@ )/);
    return { header, hunks };
  });
}
