// Turns a workspace's files into a tree. Secrets and build output are held back, even where no ignore rule covers them.

import { createReadStream, existsSync, lstatSync } from 'node:fs';
import { link, rm } from 'node:fs/promises';
import { basename, dirname, normalize } from 'node:path';
import { readBytes } from '../../home/files.ts';
import { treeOf } from '../commits.ts';
import { readFileAt } from '../files.ts';
import { foldersOf } from '../git/objects.ts';
import { GitError, type GitOptions } from '../git/run.ts';
import { filtersOf } from './attributes.ts';
import { type FilterAccess, planStaging, rememberAgentsBlobs } from './filters.ts';
import type { RawPath, Slot } from './slot.ts';
import { CHANGED, decodePath, excluding, gitIn, onDisk, rawPaths, stdinOf, UNTRACKED } from './slot.ts';
import { editedSubmodules } from './submodules.ts';

export type WorkspaceSnapshot = {
  tree: string;
  /** What was left out: new .env and key files, build output and nested repositories, and edits in submodules. */
  heldBack: string[];
  /** Files that were left out because their filter stands in the way, which only the owner can change. With the reason. */
  unfiltered: string[];
  /** Files that were left out because git cannot store them as they are, such as in the wrong encoding. */
  invalid: string[];
};

type Contents = FilterAccess & { commit: string; kept: string[]; never: string[]; keys: string[] };

/** The slot's index stays at `commit`, so that snapshots are independent of each other. */
export async function takeSnapshot(
  slot: Slot,
  { commit, kept, never, keys, ...access }: Contents,
): Promise<WorkspaceSnapshot> {
  const [changes, untracked, submodules] = await Promise.all([
    gitIn(slot, CHANGED).then(rawPaths),
    gitIn(slot, [...UNTRACKED, ...excluding(kept)]).then(rawPaths),
    editedSubmodules(slot, commit),
  ]);
  const encoded = (path: string) => Buffer.from(normalize(path).replace(/\/$/, '')).toString('latin1');
  const excluded = new Set(never.map(encoded));
  const allowed = (path: RawPath) => ![path, ...foldersOf(path)].some((name) => excluded.has(name));
  const { added, heldBack } = await holdBack(slot, untracked.filter(allowed));

  const removed: RawPath[] = [];
  const touched = [...added];
  for (let at = 0; at < changes.length; at += 2) {
    const [status, path = ''] = changes.slice(at, at + 2);
    if (!allowed(path)) continue;
    const found = status === 'D' ? undefined : lstatSync(onDisk(slot, path), { throwIfNoEntry: false });
    // A folder that counts as modified is a gitlink, which stays where it is.
    if (status === 'M' && found?.isDirectory()) continue;
    (found?.isFile() || found?.isSymbolicLink() ? touched : removed).push(path);
  }
  const { filtered, unchanged, refused } = await planStaging(slot, touched, access);
  const written: RawPath[] = [];
  for (const path of touched.filter((one) => !unchanged.has(one) && !refused.has(one))) {
    const leaks = !access.smudged.has(path) && (await gainsKey(slot, commit, path, keys));
    (leaks ? heldBack : written).push(path);
  }
  const invalid: string[] = [];
  let tree = await treeOf(slot.repo, commit);
  if (removed.length + written.length > 0) {
    const draft = await draftOf(slot);
    await stage(draft, removed, ['--force-remove']);
    const failures = await stageFiles(draft, written, filtered);
    for (const [path, reason] of failures) {
      if (filtered.has(path)) refused.set(path, `its git filter failed: ${reason}`);
      else invalid.push(`Git cannot store ${decodePath(path)}: ${reason}`);
    }
    const cleaned = written.filter((path) => filtered.has(path) && !failures.has(path));
    await rememberAgentsBlobs(draft, cleaned, access);
    tree = (await gitIn(draft, ['write-tree'])).text;
  }
  const unfiltered = [...refused].map(([path, why]) => `${decodePath(path)}: ${why}`);
  return { tree, heldBack: [...heldBack.map(decodePath), ...submodules], unfiltered, invalid };
}

/** The slot, with a copy of its index. */
async function draftOf(slot: Slot): Promise<Slot> {
  const index = `${slot.index}.snapshot`;
  await Promise.all([rm(index, { force: true }), rm(`${index}.lock`, { force: true })]);
  // Git replaces an index and never edits it in place, so a hard link is a free copy that keeps its mtime.
  await link(slot.index, index);
  return { ...slot, index };
}

async function stage(draft: Slot, paths: RawPath[], flags: string[], options: GitOptions = {}) {
  if (paths.length === 0) return;
  await gitIn(draft, ['update-index', ...flags, '-z', '--stdin'], { ...options, input: stdinOf(paths) });
}

const CONVERSION_FAILED = /BOM is|failed to encode|encoding '.*' from .* is not the same/;

/** Returns git's reason for each file that it could not convert. One such file must not lose the others. */
async function stageFiles(draft: Slot, paths: RawPath[], filtered: Map<RawPath, GitOptions>) {
  const failures = new Map<RawPath, string>();
  async function add(some: RawPath[], filter?: GitOptions): Promise<void> {
    try {
      await stage(draft, some, ['--add', '--remove', '--replace'], filter);
    } catch (error) {
      if (!(error instanceof GitError && (filter || CONVERSION_FAILED.test(error.reason)))) throw error;
      const [first = '', ...others] = some;
      if (others.length === 0) return void failures.set(first, error.reason);
      await add(some.slice(0, some.length >> 1));
      await add(some.slice(some.length >> 1));
    }
  }
  await add(paths.filter((path) => !filtered.has(path)));
  for (const path of paths.filter((one) => filtered.has(one))) await add([path], filtered.get(path));
  return failures;
}

const SECRET_FILE =
  /^(\.env(rc)?([._-].+)?|.+\.env(rc)?(\.(local|bak|old|orig|dev|development|staging|prod|production))?|\.dev\.vars(\..+)?|\.secrets|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.(pypirc|pgpass|htpasswd|git-credentials|vault-token|s3cfg)|kubeconfig|master\.key|.+\.(p12|pfx|jks|keystore|ppk|kdbx|tfstate(\.backup)?))$/i;
const SECRET_PATH = /(^|\/)(\.aws\/credentials|\.kube\/config|\.docker\/config\.json)$/;
const TEMPLATE = /(^|[._-])(example|sample|template|dist|defaults|schema)\b/i;
const BUILT_FILE = /^(\.DS_Store|\.coverage|\.eslintcache|.+\.(py[co]|o|class|tsbuildinfo|gcda|gcno))$/;
/** What agent programs leave in a project for their own use. */
const AGENT_FILE =
  /(^|\/)(\.claude\/(settings\.local\.json|[^/]+\.lock|(worktrees|plans|agent-memory-local)\/.*)|\.codex|\.gemini\/tmp\/.*|\.opencode\/(\.gitignore|bun\.lock|package(-lock)?\.json|plans\/.*))$/;

/** The first bytes of a private key, or of a Linux or macOS executable. */
const KEY_OR_BINARY_HEADER = /^(\s*-----BEGIN [A-Z ]*PRIVATE KEY|\x7fELF|\xcf\xfa\xed\xfe)/;
/** A literal credential in an .npmrc, as opposed to a variable reference. */
const REGISTRY_LOGIN = /_(auth|authToken|password)\s*=\s*"?[^$\s"]/;

const BUILT_FOLDER =
  /^(node_modules|__pycache__|CMakeFiles|\.(venv|tox|gradle|next|nyc_output|(pytest|mypy|ruff)_cache)|.+\.egg-info)$/;
/** Files that mark their folder as tool output. */
const MARKERS = new Set(['CACHEDIR.TAG', 'pyvenv.cfg', 'CMakeCache.txt']);
/** Build output only at a project's root. Deeper down, as in src/build/, these are ordinary names. */
const OUTPUT_FOLDER = /^(dist|build|target|coverage)$/;
const MANIFESTS = ['package.json', 'Cargo.toml', 'pyproject.toml', 'setup.py', 'pom.xml', 'build.gradle'];

/** Forges refuse larger files. */
const MAX_FILE_BYTES = 100 * 2 ** 20;

/** Splits untracked paths into added and held back. A held-back folder is listed once, with a trailing slash. */
export async function holdBack(slot: Slot, untracked: RawPath[]) {
  const built = await builtFolders(slot, untracked);
  const added: RawPath[] = [];
  const heldBack = new Set<RawPath>();
  for (const path of untracked) {
    const folder = foldersOf(path).find((name) => built.has(name));
    if (folder) heldBack.add(`${folder}/`);
    // Git lists a nested repository as a folder.
    else if (path.endsWith('/') || (await isSecretOrArtifact(slot, path))) heldBack.add(path);
    else added.push(path);
  }
  return { added, heldBack: [...heldBack] };
}

async function builtFolders(slot: Slot, untracked: RawPath[]): Promise<Set<RawPath>> {
  const isProject = (folder: RawPath) =>
    folder === '.' || MANIFESTS.some((name) => existsSync(onDisk(slot, `${folder}/${name}`)));
  const hasBuiltName = (path: RawPath) =>
    BUILT_FOLDER.test(basename(path)) || (OUTPUT_FOLDER.test(basename(path)) && isProject(dirname(path)));
  const named = [...new Set(untracked.flatMap(foldersOf))].filter(hasBuiltName);
  const marked = untracked.filter((path) => MARKERS.has(basename(path))).map((path) => dirname(path));
  const suspects = new Set([...named, ...marked]);
  if (suspects.size === 0) return suspects;
  // A folder that already has tracked files is not build output.
  for (const path of rawPaths(await gitIn(slot, ['ls-files', '-z']))) {
    for (const folder of foldersOf(path)) suspects.delete(folder);
  }
  return suspects;
}

async function isSecretOrArtifact(slot: Slot, path: RawPath): Promise<boolean> {
  const name = basename(decodePath(path));
  if (AGENT_FILE.test(path) || SECRET_PATH.test(path)) return true;
  if (BUILT_FILE.test(name) || (SECRET_FILE.test(name) && !TEMPLATE.test(name))) return true;
  const found = lstatSync(onDisk(slot, path), { throwIfNoEntry: false });
  if (!found?.isFile()) return false;
  if (found.size > MAX_FILE_BYTES)
    return !(slot.repo.gitSettings.lfs && (await filtersOf(slot, [path])).get(path) === 'lfs');
  const start = readBytes(onDisk(slot, path), 0, 2048).toString('latin1');
  return (name === '.npmrc' ? REGISTRY_LOGIN : KEY_OR_BINARY_HEADER).test(start);
}

/** Whether the file contains one of the owner's secret keys that it did not contain at `commit`. */
async function gainsKey(slot: Slot, commit: string, path: RawPath, keys: string[]): Promise<boolean> {
  if (keys.length === 0 || !lstatSync(onDisk(slot, path), { throwIfNoEntry: false })?.isFile()) return false;
  const overlap = Math.max(...keys.map((key) => key.length));
  const found = new Set<string>();
  let text = '';
  for await (const chunk of createReadStream(onDisk(slot, path), 'utf8')) {
    text = text.slice(-overlap) + chunk;
    for (const key of keys) if (text.includes(key)) found.add(key);
  }
  const before = found.size > 0 ? await readFileAt(slot.repo, commit, decodePath(path)) : null;
  return [...found].some((key) => !before?.includes(key));
}
