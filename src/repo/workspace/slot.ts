// A slot is a folder with one workspace and the engine's state for it, which commands cannot reach.
import { execFile } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { unlessUnreadable, writeAtomically } from '../../home/files.ts';
import { gitlinksOf } from '../git/objects.ts';
import { GitError, type GitOptions, type GitOutput, git, nulFields, revision } from '../git/run.ts';
import { type Repository, SUBMODULE_TREES } from '../repository.ts';

export const run = promisify(execFile);

export function slotAt(repo: Repository, folder: string) {
  return {
    repo,
    folder,
    /** Named like the owner's checkout, since some tools take a project's name from its folder. */
    path: join(folder, 'work', basename(repo.remote?.key ?? repo.checkout) || 'project'),
    notes: join(folder, 'notes'),
    index: join(folder, 'index'),
    kept: join(folder, 'kept.json'),
  };
}

export type Slot = ReturnType<typeof slotAt>;

/** Runs git on a workspace's files, with the engine's own git folder and index. */
export async function gitIn(slot: Slot, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  assertRealFolder(slot);
  const env = { GIT_WORK_TREE: slot.path, GIT_INDEX_FILE: slot.index, ...options.env };
  const output = await git(slot.repo, ['-C', slot.path, ...args], { ...options, env });
  // Git only warns about unreadable files, which would silently lose work.
  if (output.warnings.includes('Permission denied')) throw new GitError(args, output.warnings);
  return output;
}

/** A folder that is reached through no symbolic link. */
export const isRealFolder = (path: string): boolean =>
  existsSync(path) && realpathSync(path) === path && statSync(path).isDirectory();

export function assertRealFolder({ path }: Slot): void {
  if (!isRealFolder(path)) throw new Error(`${path} is no longer a folder.`);
}

export const RESET_FILES = ['read-tree', '--reset', '-u', '--no-recurse-submodules'];
/** Ignores dirty submodules: to check one, git would run inside it and obey its config. */
export const CHANGED = ['diff-files', '-z', '--name-status', '--ignore-submodules=dirty'];
export const UNTRACKED = ['ls-files', '-z', '--others', '--exclude-standard'];

/** Rules on the command line override every .gitignore. */
export const excluding = (rules: string[]): string[] => rules.map((rule) => `--exclude=${rule}`);

/** A path with one character for each byte, because a file's name need not be valid UTF-8. */
export type RawPath = string;

export const rawPaths = ({ bytes }: GitOutput): RawPath[] => nulFields(bytes.toString('latin1'));

export const decodePath = (path: RawPath): string => Buffer.from(path, 'latin1').toString();

export const onDisk = (slot: Slot, path: RawPath): Buffer =>
  Buffer.concat([Buffer.from(`${slot.path}/`), Buffer.from(path, 'latin1')]);

/** Retries `work` after fixing permissions in `folder`. Go, for example, leaves read-only folders. */
export async function retryWithAccess<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch {
    // Neither find nor chmod -R follows symlinks. Only inaccessible paths are touched, as git sees a chmod as a change.
    const inaccessible = '( -type d ! -perm -700 -o -type f ! -perm -400 )'.split(' ');
    await run('find', [folder, ...inaccessible, '-prune', '-exec', 'chmod', '-R', 'u+rwX', '{}', '+']).catch(
      () => {},
    );
    return work();
  }
}

/** On a large workspace, Node's own `rm` is several times slower, and holds every file's name in memory at once. */
export async function removeFolder(folder: string): Promise<void> {
  if (!lstatSync(folder, { throwIfNoEntry: false })) return;
  await retryWithAccess(folder, () => run('/bin/rm', ['-rf', '--', folder]));
}

// Submodules are checked out in each workspace for reading and building. A loop cannot change them.

/** The submodules whose files were copied, outermost first, each as a slot with its own index. */
async function submodulesOf(slot: Slot, commit: string): Promise<(Slot & { tree: string })[]> {
  const trees = join(slot.repo.gitDir, SUBMODULE_TREES);
  if (!existsSync(trees)) return [];
  const found = [];
  for (const { path, id } of await gitlinksOf(slot.repo, commit)) {
    if (!existsSync(join(trees, id))) continue;
    const tree = revision(readFileSync(join(trees, id), 'utf8'));
    const inner = {
      ...slot,
      tree,
      path: join(slot.path, path),
      index: `${slot.index}-${encodeURIComponent(path)}`,
    };
    found.push(inner, ...(await submodulesOf(inner, tree)));
  }
  return found;
}

export async function fillSubmodules(slot: Slot, commit: string): Promise<void> {
  for (const submodule of await submodulesOf(slot, commit))
    await gitIn(submodule, [...RESET_FILES, submodule.tree]);
}

/** The folders of the submodules in which something was changed or added. */
export async function editedSubmodules(slot: Slot, commit: string): Promise<string[]> {
  const edited = [];
  for (const submodule of await submodulesOf(slot, commit)) {
    if (!isRealFolder(submodule.path)) continue;
    const listings = await Promise.all([gitIn(submodule, CHANGED), gitIn(submodule, UNTRACKED)]);
    if (listings.some(({ text }) => text)) edited.push(`${submodule.path.slice(slot.path.length + 1)}/`);
  }
  return edited;
}

// Tracks the files that set-up creates in a workspace, so that they survive a move to another commit.

const SetupFiles = z.object({
  /** An ignore rule for each file or folder that moves keep and snapshots omit. */
  rules: z.array(z.string()),
  /** Every untracked path after set-up, whether ignored or not. */
  present: z.array(z.string()),
});

export type SetupFiles = z.infer<typeof SetupFiles>;

export async function readSetupFiles(slot: Slot): Promise<SetupFiles> {
  const json = await readFile(slot.kept, 'utf8').catch(() => null);
  return json === null ? { rules: [], present: [] } : SetupFiles.parse(JSON.parse(json));
}

async function save(slot: Slot, files: SetupFiles): Promise<SetupFiles> {
  await writeAtomically(slot.kept, JSON.stringify(files));
  return files;
}

export async function recordSetupFiles(slot: Slot, { rules }: SetupFiles): Promise<SetupFiles> {
  const list = async (args: string[]) => nulFields((await gitIn(slot, [...args, '--directory'])).text);
  const [present, untracked] = await Promise.all([
    list(['ls-files', '-z', '--others']),
    // Skip folders with only ignored files: an earlier change may have left one, and a later change may add to it.
    list([...UNTRACKED, '--no-empty-directory', ...excluding(rules)]),
  ]);
  const empty = present.filter((path) => path.endsWith('/') && hasNoFiles(join(slot.path, path)));
  return save(slot, { rules: [...new Set([...rules, ...[...untracked, ...empty].map(ruleFor)])], present });
}

const ruleFor = (path: string) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\n\r]/g, '?')}`;

function hasNoFiles(folder: string): boolean {
  const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true }));
  return entries?.every((entry) => entry.isDirectory() && hasNoFiles(join(folder, entry.name))) ?? false;
}

/**
 * The notes record that set-up has run, so they are cleared when any of its files is gone: a command deleted it, or the
 * workspace moved to a commit that does not ignore it.
 */
export async function dropStaleNotes(slot: Slot, files: SetupFiles): Promise<SetupFiles> {
  if (files.present.every((path) => unlessUnreadable(() => lstatSync(join(slot.path, path))))) return files;
  await rm(slot.notes, { recursive: true, force: true });
  await mkdir(slot.notes);
  return save(slot, { ...files, present: [] });
}
