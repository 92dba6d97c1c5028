// Sibling repositories (`context` in handoff.yaml). Each is pinned to a commit and checked out beside every workspace.

import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { UserError } from '../../errors.ts';
import { readDerived, writeAtomically } from '../../home/files.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { Pin, Settings } from '../../loop/schema/settings.ts';
import { assertSupported, findCheckout } from '../checkout/checkout.ts';
import { filterNotices } from '../checkout/git-settings.ts';
import { copyFiles } from '../copy.ts';
import { revision } from '../git/run.ts';
import { putText } from '../records/texts.ts';
import type { Repository } from '../repository.ts';
import { followCheckout } from '../repository.ts';
import { removeFolder, runProgram } from './folders.ts';
import { gitIn, RESET_FILES, type Slot } from './slot.ts';
import { fillSubmodules } from './submodules.ts';

const invalidSibling = (path: string, why: string) =>
  new UserError(`handoff.yaml: context names ${path}, ${why}`);

/** Throws if the path cannot be pinned. */
export async function findSibling(checkout: string, path: string) {
  const invalid = (why: string) => invalidSibling(path, why);
  const folder = resolve(checkout, path);
  if (path.split('/')[1] === basename(checkout)) throw invalid('which is in this repository. Remove it.');
  if (!existsSync(folder)) throw invalid(`and there is no ${folder}. Clone it there, or remove it.`);
  const found = await findCheckout(folder);
  if (found?.root !== realpathSync.native(folder))
    throw invalid('which is not the top folder of a git repository. For other folders, use sandbox.paths.');
  if (found.commit === null) throw invalid('which has no commit yet. Commit its files.');
  await assertSupported(found);
  return { ...found, commit: found.commit };
}

/** Keyed by path relative to the workspace. `written` changes on a write; `touched` (ctime) also on tampering. */
type Stamps = Record<string, [written: string, touched: string]>;

/** Python leaves these wherever it may write. */
const BYTECODE = /\/__pycache__(\/|$)/;

const besideWorkspace = ({ path }: Slot): string[] =>
  readdirSync(dirname(path))
    .filter((name) => name !== basename(path))
    .map((name) => join(dirname(path), name));

function stampsIn(slot: Slot): Stamps {
  const stamps: Stamps = {};
  const queue = besideWorkspace(slot);
  for (const path of queue) {
    const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    const written = stats?.isDirectory() ? 'folder' : `${stats?.ino} ${stats?.size} ${stats?.mtimeNs}`;
    stamps[relative(slot.path, path)] = [written, `${stats?.ctimeNs}`];
    if (stats?.isDirectory() && stats.mode & 0o400n)
      for (const name of readdirSync(path)) queue.push(join(path, name));
  }
  return stamps;
}

/**
 * Restores the pinned files beside the workspace, and returns the paths that had been edited. Without a sandbox, only
 * file modes stop a command from writing there.
 */
export async function layOutContext(slot: Slot, pins: Pin[]): Promise<string[]> {
  const record = join(slot.folder, 'context.json');
  const previous = await readDerived<{ pins: Pin[]; stamps: Stamps }>(record);
  if (!previous && pins.length === 0) return [];
  const stamps = stampsIn(slot);
  if (JSON.stringify(previous) === JSON.stringify({ pins, stamps })) return [];

  await rm(record, { force: true });
  await Promise.all(besideWorkspace(slot).map(removeFolder));
  for (const pin of pins) await checkOutSibling(slot, pin);
  await writeAtomically(record, JSON.stringify({ pins, stamps: stampsIn(slot) }));

  return Object.keys({ ...previous?.stamps, ...stamps })
    .filter((path) => previous?.pins.some((pin) => `${path}/`.startsWith(`${pin.path}/`)))
    .filter((path) => !BYTECODE.test(path) && previous?.stamps[path]?.[0] !== stamps[path]?.[0]);
}

async function checkOutSibling(slot: Slot, { path, tree }: Pin): Promise<void> {
  const indexes = join(slot.folder, 'context');
  const sibling = { ...slot, path: resolve(slot.path, path), index: join(indexes, 'index') };
  await removeFolder(indexes);
  await Promise.all([mkdir(indexes), mkdir(sibling.path, { recursive: true })]);
  await gitIn(sibling, [...RESET_FILES, revision(tree)]);
  await fillSubmodules(sibling, tree);
  // Folders stay writable, or the owner could not delete the state folder with a plain "rm -r".
  await runProgram('find', [sibling.path, '-type', 'f', '-exec', 'chmod', 'a-w', '{}', '+']);
}

/** Pins each sibling at its current commit, so a moved sibling counts as a change of settings. */
export async function storeSettings(repo: Repository, settings: Settings, onProgress?: OnProgress) {
  await followCheckout(repo);
  for (const notice of await filterNotices(repo.checkout, repo.gitSettings, Boolean(settings.remote)))
    onProgress?.(notice);
  return putText(repo, await withPins(repo, settings, onProgress));
}

export async function withPins(
  repo: Repository,
  settings: Settings,
  onProgress?: OnProgress,
): Promise<Settings> {
  if (!settings.context) return settings;
  const pins: Pin[] = [];
  for (const path of settings.context) {
    const { root, key, commit, dirty } = await findSibling(repo.checkout, path);
    if (commit.length !== (repo.hash === 'sha1' ? 40 : 64))
      throw invalidSibling(path, `whose hash is not ${repo.hash} as here. Use sandbox.paths.`);
    pins.push({ path, commit, tree: await copyFiles(repo, { checkout: root, ownerGitDir: key }, commit) });
    const leftOut = dirty ? ', without its uncommitted files' : '';
    onProgress?.(`${path} is pinned at ${commit.slice(0, 7)}${leftOut}.`);
  }
  return { ...settings, pins };
}
