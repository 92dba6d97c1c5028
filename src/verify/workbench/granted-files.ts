// Untracked files of the owner's, such as .env.test, that the owner has granted to the loop by name.

import { chmod, mkdir, readdir, readFile, rm, stat, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { filtersInCheckout, mayEncrypt } from '../../repo/checkout/git-settings.ts';
import { nulFields, ownerGit } from '../../repo/git/run.ts';
import { insideWorkspace, isWithin, readTextOrEmpty, resolveLinks } from '../../sandbox/files/paths.ts';
import { keysOf } from '../../sandbox/output/secrets.ts';

/** `version` changes when the owner changes the file. */
type GrantedFile = { path: string; version: string };

const ENV_FILE = /^\.env(rc|\..+)?$|\.env$/i;
const ENV_TEMPLATES = ['.env.example', '.env.sample', '.env.template'];

/**
 * The files that `grants` name in the checkout, with folders expanded. Skips missing files, and the targets of
 * tracked symlinks: checking out the loop's branch brings an agent's symlinks into the checkout.
 */
export async function findGrantedFiles(checkout: string, grants: string[]): Promise<GrantedFile[]> {
  const root = resolveLinks(checkout).path;
  const files = new Map<string, GrantedFile>();
  let tracked: Set<string> | undefined;

  async function isPlanted(path: string): Promise<boolean> {
    const { links } = resolveLinks(path);
    if (links.length === 0) return false;
    tracked ??= new Set(nulFields((await ownerGit(root, ['ls-files', '-z'], { okCodes: [128] })).text));
    return links.some(([link]) => tracked?.has(relative(root, link)));
  }

  async function visit(source: string): Promise<void> {
    const stats = await stat(source).catch(() => null);
    if (!stats || (await isPlanted(source))) return;
    const path = relative(root, source);
    if (stats.isFile()) files.set(path, { path, version: `${stats.size} ${stats.mtimeMs}` });
    else for (const name of (await readdir(source).catch(() => [])).sort()) await visit(join(source, name));
  }

  const sources = grants.map((grant) => resolve(checkout, grant)).filter((path) => isWithin(checkout, path));
  for (const source of sources) await visit(join(root, relative(checkout, source)));
  return [...files.values()];
}

const DECRYPTED = 'HANDOFF_DECRYPTED_KEY_';

/** The whole text of each granted file that git stores encrypted, as `grantedKeys` gave it. */
export const decryptedTexts = (environment: Record<string, string>): string[] =>
  Object.entries(environment).flatMap(([name, text]) => (name.startsWith(DECRYPTED) ? [text] : []));

/** A shorter text could be in any file by chance, and a longer one is data. */
const SECRET_LENGTH = { least: 8, most: 65_536 };

/**
 * The keys in granted .env files and the lines of granted encrypted files, as variables that no command gets, so that
 * they are redacted and never committed.
 */
export async function grantedKeys(checkout: string, grants: string[]): Promise<Record<string, string>> {
  const files = await findGrantedFiles(checkout, grants);
  const filters = await filtersInCheckout(
    checkout,
    files.map(({ path }) => path),
  );
  const decrypted = files
    .filter(({ path }) => mayEncrypt(filters.get(path)))
    .map(({ path }) => readTextOrEmpty(join(checkout, path)).trim())
    .filter(({ length }) => length >= SECRET_LENGTH.least && length <= SECRET_LENGTH.most);
  // Each line, and each word that looks like a password.
  const parts = decrypted.flatMap((text) => [
    ...text.split('\n'),
    ...(text.match(/(?=[\w+/-]*\d)[\w+/-]{8,}/g) ?? []),
  ]);
  const keys = files
    .filter(({ path }) => ENV_FILE.test(basename(path)))
    .flatMap(({ path }) => {
      const templates = ENV_TEMPLATES.map((name) =>
        readTextOrEmpty(join(checkout, dirname(path), name)),
      ).join();
      return Object.entries(parseEnv(readTextOrEmpty(join(checkout, path))))
        .flatMap(([name, value = '']) => keysOf({ [name]: value }))
        .filter((key) => !templates.includes(key));
    });
  return Object.fromEntries([
    ...[...keys, ...parts].map((key, index) => [`HANDOFF_GRANTED_KEY_${index}`, key]),
    ...decrypted.map((text, index) => [`${DECRYPTED}${index}`, text]),
  ]);
}

/** Null if a change has replaced the file's folder with a symlink: the copy would be committed under another name. */
async function targetIn(workspace: string, path: string): Promise<string | null> {
  const target = join(resolveLinks(workspace).path, path);
  const folder = await insideWorkspace(workspace, dirname(path)).catch(() => null);
  return folder === dirname(target) ? target : null;
}

export async function copyGrantedFiles(checkout: string, workspace: string, files: GrantedFile[]) {
  for (const { path } of files) {
    const target = await targetIn(workspace, path);
    if (target === null) continue;
    await mkdir(dirname(target), { recursive: true });
    await rm(target, { recursive: true, force: true });
    await writeFile(target, await readFile(join(checkout, path)), { flag: 'wx', mode: 0o600 });
    await chmod(target, (await stat(join(checkout, path))).mode);
  }
}

export async function removeCopies(workspace: string, paths: string[]): Promise<void> {
  for (const path of paths) {
    const target = await targetIn(workspace, path);
    // Anything that cannot be unlinked, such as a folder of that name, is not our copy.
    if (target !== null) await unlink(target).catch(() => {});
  }
}
