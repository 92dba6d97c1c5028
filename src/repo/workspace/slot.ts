// A slot is a folder with one workspace and the engine's state for it, which commands cannot reach.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { LFS_FILTER } from '../clone/lfs.ts';
import { GitError, type GitOptions, type GitOutput, git, nulFields } from '../git/run.ts';
import type { Repository } from '../repository.ts';

export function slotAt(repo: Repository, folder: string) {
  return {
    repo,
    folder,
    /** Named like the owner's checkout, since some tools take a project's name from its folder. */
    path: join(folder, 'work', basename(repo.remote?.key ?? repo.checkout) || 'project'),
    notes: join(folder, 'notes'),
    /** What set-up installs outside the workspace. */
    installs: join(folder, 'python'),
    index: join(folder, 'index'),
    kept: join(folder, 'kept.json'),
  };
}

export type Slot = ReturnType<typeof slotAt>;

/** Key and value of the settings with which git converts files. The owner's own filters are not among them. */
export function conversionSettings({ gitSettings: { text, lfs } }: Repository, gitDir: string): string[][] {
  return [
    ['core.autocrlf', text.autocrlf],
    ['core.eol', text.eol],
    ['core.safecrlf', 'false'],
    ['core.attributesFile', join(gitDir, 'info', 'global-attributes')],
    ...Object.entries(lfs ? LFS_FILTER : {}).map(([key, value]) => [`filter.lfs.${key}`, value]),
  ];
}

/** Runs git on a workspace's files, with the engine's own git folder and index. */
export async function gitIn(slot: Slot, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  assertRealFolder(slot);
  const env = { GIT_WORK_TREE: slot.path, GIT_INDEX_FILE: slot.index, ...options.env };
  const conversions = conversionSettings(slot.repo, slot.repo.gitDir).map((pair) => pair.join('='));
  const config = [...conversions, ...(options.config ?? [])];
  const output = await git(slot.repo, ['-C', slot.path, ...args], { ...options, env, config });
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

export const stdinOf = (paths: RawPath[]): Buffer => Buffer.from(`${paths.join('\0')}\0`, 'latin1');

export const decodePath = (path: RawPath): string => Buffer.from(path, 'latin1').toString();

export const onDisk = (slot: Slot, path: RawPath): Buffer =>
  Buffer.concat([Buffer.from(`${slot.path}/`), Buffer.from(path, 'latin1')]);
