// A place in a pool: a workspace, and beside it, out of any command's reach, what the engine knows about it.
import { lstat, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { fields, type GitOptions, type GitOutput, git } from './git.ts';
import type { Repository } from './repository.ts';

export function slotAt(repo: Repository, folder: string) {
  return {
    repo,
    folder,
    /** Named like the owner's checkout, since some tools take a project's name from its folder. */
    path: join(folder, 'work', basename(repo.checkout) || 'project'),
    notes: join(folder, 'notes'),
    index: join(folder, 'index'),
    kept: join(folder, 'kept.json'),
  };
}

export type Slot = ReturnType<typeof slotAt>;

/** The engine's git on a workspace's files, with the engine's own git folder and index. */
export function gitIn(slot: Slot, args: string[], options: GitOptions = {}): Promise<GitOutput> {
  const env = { GIT_WORK_TREE: slot.path, GIT_INDEX_FILE: slot.index, ...options.env };
  return git(slot.repo, ['-C', slot.path, ...args], { ...options, env });
}

/** A path with one character for each byte, because a file's name need not be valid UTF-8. */
export type RawPath = string;

export const rawPaths = ({ bytes }: GitOutput): RawPath[] => fields(bytes.toString('latin1'));

export const readable = (path: RawPath): string => Buffer.from(path, 'latin1').toString();

export const onDisk = (slot: Slot, path: RawPath): Buffer =>
  Buffer.concat([Buffer.from(`${slot.path}/`), Buffer.from(path, 'latin1')]);

export async function assertNotReplaced(slot: Slot): Promise<void> {
  if (!(await lstat(slot.path)).isDirectory())
    throw new Error(`The workspace ${slot.path} is no longer a folder.`);
}

/** Runs `work` again after making `folder` accessible: Go, for one, leaves read-only folders. */
export async function despitePermissions<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch {
    // Below its argument, chmod follows no symbolic link.
    await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
    return work();
  }
}

export function removeFolder(folder: string): Promise<void> {
  return despitePermissions(folder, () => rm(folder, { recursive: true, force: true, maxRetries: 2 }));
}
