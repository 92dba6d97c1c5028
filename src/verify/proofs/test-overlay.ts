// Builds a commit with the code of one version and the tests of another, even where the two share a file.
import { without } from '../../lists.ts';
import { overlay } from '../../repo/commits.ts';
import { type FileChange, pathsOf } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { type FileEdit, type NumberedLine, readEdits } from '../diff/edits.ts';
import { type InlineEdit, inlineEditOf, mayHoldInlineTests } from '../inspect/inline-tests.ts';
import type { IsTest } from '../project/test-files.ts';
import { parse } from '../syntax/languages.ts';
import type { ProofContext } from './context.ts';

export type Graft = { path: string; text: string };

async function graft(path: string, code: string, tests: string, newFiles: string[] = []): Promise<Graft[]> {
  const [host, donor] = [await parse(path, code), await parse(path, tests)];
  const text = host && donor && host.grammar.inline?.graft(host.root, donor.root, newFiles);
  return text?.trim() && text !== code ? [{ path, text }] : [];
}

/** The source files whose tests `changes` write, and the old code of each with those tests in it. */
export async function newInlineTests(repo: Repository, changes: FileChange[], isTest: IsTest) {
  const sources = changes.filter(({ path, blob }) => blob && mayHoldInlineTests(path, isTest));
  const edits: FileEdit[] = [];
  for await (const edit of readEdits(repo, sources)) edits.push(edit);
  const inline = await Promise.all(edits.map((edit) => inlineEditOf(edit, isTest)));
  const written = inline.flatMap((edit) => (edit?.hasTests ? edit : []));
  // A new file's tests run only if another file loads it, which may have no tests of its own.
  const newFiles = written.flatMap(({ status, path }) => (status === 'added' ? path : []));
  const grafts = (newFiles.length > 0 ? edits : written).map(({ status, path, oldPath, before, after }) =>
    graft(status === 'added' ? path : oldPath, before, after, newFiles),
  );
  return { written, grafts: (await Promise.all(grafts)).flat() };
}

const trimmed = ({ text }: NumberedLine) => text.trim();
const ownLines = (lines: NumberedLine[]) =>
  lines.filter((line) => /\w/.test(line.text) && !/^(use|mod|#\[cfg\(test\)\])/.test(trimmed(line)));

/** Whether a file's tests left with the code that they test, word for word. They cannot be built where they were. */
export function movedAway({ inlineEdits }: ProofContext, edit: FileEdit): boolean {
  const elsewhere = inlineEdits.flatMap((other) => (other.path === edit.path ? [] : other.added));
  const removed = ownLines(edit.removed);
  const isInline = inlineEdits.some(({ path }) => path === edit.path);
  return isInline && removed.length > 0 && without(removed, elsewhere, trimmed).length === 0;
}

/** The file that took in most of a deleted file's tests. */
function successorOf(deleted: InlineEdit, edits: InlineEdit[]): InlineEdit | undefined {
  const lines = ownLines(deleted.removed);
  return edits.find(({ added }) => without(lines, added, trimmed).length * 2 < lines.length);
}

/** The candidate, with `files` as the parent has them. Of a source file, only the tests go back. */
export async function withOldTests(context: ProofContext, files: FileChange[]): Promise<string> {
  const { repo, subject, parent, inlineEdits } = context;
  const inline = inlineEdits.filter((edit) => files.some(({ path }) => path === edit.path));
  const grafts = inline.map((edit) => {
    const host = edit.status === 'deleted' ? successorOf(edit, inlineEdits) : edit;
    return host ? graft(host.path, host.after, edit.before) : [];
  });
  const paths = pathsOf(without(files, inline, ({ path }) => path));
  const texts = (await Promise.all(grafts)).flat();
  return overlay(repo, { onto: subject.commit, from: parent.commit, paths, texts });
}
