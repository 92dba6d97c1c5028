// The files that are never committed, even where no ignore rule covers them: secrets and build output.

import { createReadStream, existsSync, lstatSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { readBytes } from '../../home/files.ts';
import { readFileAt } from '../files.ts';
import { foldersOf } from '../git/objects.ts';
import { filtersOf } from './attributes.ts';
import { decodePath, gitIn, onDisk, type RawPath, rawPaths, type Slot } from './slot.ts';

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
export async function gainsKey(slot: Slot, commit: string, path: RawPath, keys: string[]): Promise<boolean> {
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
