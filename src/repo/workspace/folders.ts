// Copies, measures and deletes whole folders, with the system's own programs.

import { execFile } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { unlessUnreadable } from '../../home/files.ts';

export const runProgram = promisify(execFile);

/** Retries `work` after fixing permissions in `folder`. Go, for example, leaves read-only folders. */
export async function retryWithAccess<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch {
    // Neither find nor chmod -R follows symlinks. Only inaccessible paths are touched, as git sees a chmod as a change.
    const inaccessible = '( -type d ! -perm -700 -o -type f ! -perm -400 )'.split(' ');
    const grantAccess = ['-prune', '-exec', 'chmod', '-R', 'u+rwX', '{}', '+'];
    await runProgram('find', [folder, ...inaccessible, ...grantAccess]).catch(() => {});
    return work();
  }
}

/** On a large workspace, Node's own `rm` is several times slower, and holds every file's name in memory at once. */
export async function removeFolder(folder: string): Promise<void> {
  if (!lstatSync(folder, { throwIfNoEntry: false })) return;
  await retryWithAccess(folder, () => runProgram('/bin/rm', ['-rf', '--', folder]));
}

/** Shares the blocks where the file system can. Hard links would let a command write to the original. */
const COPY_FLAGS = [[process.platform === 'darwin' ? '-c' : '--reflink=auto'], []];

/** Copies with file times. False, with nothing at `to`, if `from` is missing, goes meanwhile or cannot be copied. */
export async function copyFolder(from: string, to: string, signal?: AbortSignal): Promise<boolean> {
  const identity = () => unlessUnreadable(() => lstatSync(from).ino);
  const before = identity();
  if (before === null) return false;
  await mkdir(dirname(to), { recursive: true });
  for (const flags of COPY_FLAGS) {
    await removeFolder(to);
    const copied = await runProgram('/bin/cp', ['-a', ...flags, '--', from, to], { signal }).catch(
      () => null,
    );
    signal?.throwIfAborted();
    if (copied && identity() === before) return true;
  }
  await removeFolder(to);
  return false;
}

export async function bytesIn(folder: string): Promise<number> {
  const { stdout } = await runProgram('du', ['-sk', folder]).catch(() => ({ stdout: '0' }));
  return Number.parseInt(stdout, 10) * 1024;
}
