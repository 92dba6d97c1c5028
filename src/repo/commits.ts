// Creates and reads commits without a workspace.
import { LRUCache } from 'lru-cache';
import { editTree, isObjectId, readObjects, type TreeEdit, treeEntries, writeObject } from './git/objects.ts';
import { git, nulFields, revision } from './git/run.ts';
import { setRef } from './refs.ts';
import type { Repository } from './repository.ts';

export type GitCommit = {
  tree: string;
  parents: string[];
  message: string;
  /** Seconds since 1970 and a zone, as git writes them. */
  date: string;
  /** The whole header, with its date. */
  author?: string;
  isSigned?: boolean;
};
type NewCommit = Omit<GitCommit, 'date'> & { date?: string };

const recent = new LRUCache<string, GitCommit>({ max: 2000 });

/** The owner is the committer, and by default the author. With a `date`, the same input gives the same id. */
export async function commitTree(repo: Repository, given: NewCommit) {
  const { tree, parents, message, date = now() } = given;
  const invalid = [tree, ...parents].find((id) => !isObjectId(id));
  if (invalid !== undefined) throw new Error(`${JSON.stringify(invalid)} is not an object id.`);
  const signature = `${repo.author.name} <${repo.author.email}> ${date}`;
  const { author = signature } = given;
  const commit = {
    tree,
    parents: [...new Set(parents)],
    message: `${printable(message).trim()}\n`,
    date,
    author,
  };
  const ancestry = commit.parents.map((parent) => `parent ${parent}`);
  const headers = [`tree ${tree}`, ...ancestry, `author ${author}`, `committer ${signature}`];
  const id = await writeObject(repo, 'commit', Buffer.from(`${headers.join('\n')}\n\n${commit.message}`));
  recent.set(`${repo.instance}:${id}`, commit);
  return id;
}

function now(): string {
  const ahead = -new Date().getTimezoneOffset();
  const zone = Math.trunc(Math.abs(ahead) / 60) * 100 + (Math.abs(ahead) % 60);
  return `${Math.floor(Date.now() / 1000)} ${ahead < 0 ? '-' : '+'}${String(zone).padStart(4, '0')}`;
}

export async function readCommit(repo: Repository, name: string): Promise<GitCommit> {
  const cached = recent.get(`${repo.instance}:${name}`);
  if (cached) return cached;
  const object = (await readObjects(repo, [name])).get(name);
  if (object?.kind !== 'commit') throw new Error(`${name} is not a commit in ${repo.gitDir}.`);
  const [headers = '', ...paragraphs] = object.body.toString().split('\n\n');
  const lines = headers.split('\n');
  const values = (key: string) =>
    lines.flatMap((line) => (line.startsWith(`${key} `) ? [line.slice(key.length + 1)] : []));
  const commit = {
    tree: values('tree').join(),
    parents: values('parent'),
    message: paragraphs.join('\n\n'),
    date: /\d+ [+-]\d{4}$/.exec(values('committer').join())?.[0] ?? '0 +0000',
    author: values('author').join(),
    isSigned: lines.some((line) => line.startsWith('gpgsig')),
  };
  recent.set(`${repo.instance}:${object.id}`, commit);
  return commit;
}

/** Strips control characters, because commit messages are printed in terminals. */
const printable = (text: string) =>
  text.replace(/\r\n?|[\u2028\u2029]/g, '\n').replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, '');

const oneLine = (text: string) => printable(text).replace(/\s+/g, ' ').trim();

/** Lines that git or a forge would read as a meaningful trailer, or as the end of the message. */
const STRUCTURAL_LINE = /^(?=[ \t]*(?:(?:handoff-[\w-]*|[\w-]+-by)[ \t]*:|---|#.*>8))/gim;

type ItemMessage = {
  loop: string;
  item: string;
  subject: string;
  body: string;
  signedOffBy?: string | undefined;
};

export function itemMessage(parts: ItemMessage): string {
  const prose = [oneLine(parts.subject) || oneLine(parts.item), printable(parts.body).trim()];
  const signOff = parts.signedOffBy ? `Signed-off-by: ${parts.signedOffBy}\n` : '';
  const trailers = `${signOff}Handoff-Loop: ${oneLine(parts.loop)}\nHandoff-Item: ${oneLine(parts.item)}`;
  return `${prose.filter(Boolean).join('\n\n').replace(STRUCTURAL_LINE, '> ')}\n\n${trailers}\n`;
}

const ITEM_TRAILER = /^Handoff-(?:Loop|Item): .*\n?/gim;

/** A message that a hook edited, with the trailers of the `original`. Git reads them only in the last paragraph. */
export function withItemTrailers(edited: string, original: string): string {
  const prose = edited
    .replace(ITEM_TRAILER, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  if (!prose || edited.trim() === original.trim()) return original;
  const endsInTrailers = /\n(\n[\w-]+: .*)+$/.test(prose);
  return `${prose}${endsInTrailers ? '\n' : '\n\n'}${original.match(ITEM_TRAILER)?.join('') ?? ''}`;
}

/** Stores a commit at refs/handoff/<name...>. Git allows no ref to be a path prefix of another. */
export function keepOnRef(repo: Repository, name: string[], commit: string): Promise<void> {
  const escaped = (character: string) => Buffer.from(character).toString('hex').replace(/../g, '%$&');
  const parts = name.map((part) => part.replace(/[^\w.-]|^\.|\.(?=\.|$|lock$)/gu, escaped) || '%');
  return setRef(repo, ['refs/handoff', ...parts].join('/'), commit);
}

export async function treeOf(repo: Repository, commit: string): Promise<string> {
  return (await readCommit(repo, commit)).tree;
}

/** A commit counts as its own ancestor. */
export async function isAncestor(repo: Repository, ancestor: string, descendant: string): Promise<boolean> {
  const cached = recent.get(`${repo.instance}:${descendant}`);
  if (cached && (ancestor === descendant || cached.parents.includes(ancestor))) return true;
  const args = ['merge-base', '--is-ancestor', revision(ancestor), revision(descendant)];
  return (await git(repo, args, { okCodes: [1] })).code === 0;
}

/** Conflicting files get conflict markers in the resulting tree. */
export async function mergeTrees(repo: Repository, ours: string, theirs: string) {
  const flags = ['--write-tree', '-z', '--name-only', '--no-messages', '--allow-unrelated-histories'];
  const args = ['merge-tree', ...flags, revision(ours), revision(theirs)];
  const { code, text } = await git(repo, args, { okCodes: [1] });
  const [tree = '', ...conflicts] = nulFields(text).filter(Boolean);
  // Git also exits with 1 when it cannot merge at all.
  if (!isObjectId(tree) || (code === 1 && conflicts.length === 0)) {
    throw new Error(`Git could not merge ${theirs} into ${ours}.`);
  }
  return { tree, conflicts };
}

/** Like `git cherry-pick`: applies only the commit's own change, so none of its history comes with it. */
export async function pickTrees(repo: Repository, onto: string, commit: string) {
  // Merges with a copy of `onto` whose only ancestor is the commit's own parent.
  const parents = (await readCommit(repo, commit)).parents.slice(0, 1);
  const standIn = { ...(await readCommit(repo, onto)), parents, message: 'Stand in for the tip' };
  return mergeTrees(repo, await commitTree(repo, standIn), commit);
}

/** `text` is null for a file to remove. */
type FileText = { path: string; mode?: string; text: string | Buffer | null };

const asEdit = ({ path, mode, text }: FileText): TreeEdit =>
  text === null ? { path, removed: true } : { path, mode, content: Buffer.from(text) };

/** It takes its parent's date, so the same input gives the same id. */
async function commitEdits(repo: Repository, onto: string, edits: TreeEdit[], message: string) {
  const [tree, { date }] = await Promise.all([editTree(repo, onto, edits), readCommit(repo, onto)]);
  return commitTree(repo, { tree, parents: [onto], message, date });
}

/** A child of `onto` with these files, or `onto` itself if there are none. */
export async function commitFiles(repo: Repository, onto: string, files: FileText[], message: string) {
  return files.length > 0 ? commitEdits(repo, onto, files.map(asEdit), message) : onto;
}

/** `texts` are files that neither commit has. */
type Overlay = { onto: string; from: string; paths: string[]; texts?: FileText[] };

/** A child of `onto` with `paths` as they are in `from`, a commit or a tree. */
export async function overlay(repo: Repository, { onto, from, paths, texts = [] }: Overlay) {
  const removals = paths.map((path) => asEdit({ path, text: null }));
  const edits = [...removals, ...(await treeEntries(repo, from, paths)), ...texts.map(asEdit)];
  return commitEdits(repo, onto, edits, 'Overlay files from another commit');
}
