// Reading and editing trees with no index, so that the cost follows the edit and not the size of the tree.

import type { ObjectStore } from './objects.ts';
import { git, nulFields, quoted, revision } from './run.ts';

export type TreeEntry = { path: string; mode: string; id: string };

export type TreeEdit = TreeEntry | { path: string; content: Buffer } | { path: string; removed: true };

export const GITLINK = '160000';

/** Above this many paths, listing everything is quicker than matching each, and fits a command line. */
const MAX_PATHSPECS = 200;

/** Every file of a commit or tree, or those at or under `paths`. */
export async function treeEntries(store: ObjectStore, tree: string, paths?: string[]): Promise<TreeEntry[]> {
  if (paths?.length === 0) return [];
  const narrowed = paths && paths.length <= MAX_PATHSPECS ? paths : [];
  const entries = await list(store, [revision(tree), '--', ...narrowed]);
  if (!paths) return entries;
  const wanted = new Set(paths);
  return entries.filter(
    ({ path }) => wanted.has(path) || foldersOf(path).some((folder) => wanted.has(folder)),
  );
}

export async function gitlinksOf(store: ObjectStore, tree: string): Promise<TreeEntry[]> {
  return (await list(store, ['-d', revision(tree)])).filter(({ mode }) => mode === GITLINK);
}

async function list(store: ObjectStore, args: string[]): Promise<TreeEntry[]> {
  return nulFields((await git(store, ['ls-tree', '-r', '-z', ...args])).text).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), mode, id };
  });
}

/** The ancestor folders of a path: `a` and `a/b` for `a/b/c`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Applies the edits in order to the tree of `base` (empty if null), and returns the new tree. */
export async function editTree(store: ObjectStore, base: string | null, edits: TreeEdit[]): Promise<string> {
  // fast-import edits trees only inside a commit. Resetting its branch at the end keeps that from making a ref.
  const stream = [
    'commit refs/draft\ncommitter Handoff <> 0 +0000\ndata 0\n',
    base ? `from ${revision(base)}\n` : '',
    ...edits.flatMap(commandsFor),
    'ls ""\n\nreset refs/draft\n\ndone\n',
  ];
  const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
  const { text } = await git(store, ['fast-import', '--quiet', '--done'], { input });
  const tree = /^040000 tree (\w+)/.exec(text)?.[1];
  if (!tree) throw new Error(`git fast-import gave no tree: ${text}`);
  return tree;
}

function commandsFor(edit: TreeEdit): (string | Buffer)[] {
  if (edit.path.split('/').some((name) => /^(|\.|\.\.|\.git)$/i.test(name) || name.includes('\0'))) {
    throw new Error(`${JSON.stringify(edit.path)} cannot be a path in git.`);
  }
  const path = quoted(edit.path);
  if ('removed' in edit) return [`D ${path}\n`];
  if ('id' in edit) return [`M ${edit.mode} ${revision(edit.id)} ${path}\n`];
  return [`M 100644 inline ${path}\ndata ${edit.content.length}\n`, edit.content, '\n'];
}
