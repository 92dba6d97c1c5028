// Bounds the memory and the disk that one shell's commands take together.
// It measures, because the kernel's limits do not fit: RLIMIT_AS counts address space that the JVM, Go, V8 and ASan
// reserve and never use, RLIMIT_FSIZE bounds one file, and cgroups and quotas need privileges.
import { execFile } from 'node:child_process';
import { statfs, utimes, writeFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Settings } from '../../loop/schema/settings.ts';
import type { Executor } from './executor-client.ts';

const TICK_MS = 250;
const GB = 2 ** 30;

/** Half of what the machine has, or of what its container allows. A small machine gives a larger share. */
function defaultMemory(): number {
  const total = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.max(total / 2, Math.min(4 * GB, total * 0.75));
}

function overLimit(bytes: number, key: 'memory' | 'disk'): string {
  const size = bytes < GB ? `${Math.round(bytes / 2 ** 20)} MB` : `${Number((bytes / GB).toFixed(1))} GB`;
  return `The command took more than ${size} of ${key}, and was ended. If it needs that much, the owner can raise limits.${key} in handoff.yaml, and resume.`;
}

type Watched = {
  limits: Settings['limits'];
  /** The shell's own folder, which commands cannot see. */
  root: string;
  /** The other folders in which commands can write. The workspace comes first. */
  folders: string[];
  marks: Map<Executor, number[]>;
  onExceeded(why: string, key: 'memory' | 'disk'): Promise<void>;
};

export function watchLimits({ limits = {}, root, folders, marks, onExceeded }: Watched): Disposable {
  const since = new Date();
  const memory = limits.memory ?? defaultMemory();
  const written = [...folders, root];
  const askAll = async (is: 'memory' | 'unlinked') => {
    const answers = [...marks].map(([executor, marks]) => executor.ask({ is, marks, limit: memory }));
    return (await Promise.all(answers)).reduce((sum: number, bytes) => sum + (bytes ?? 0), 0);
  };

  async function checkMemory() {
    if ((await askAll('memory')) > memory) await onExceeded(overLimit(memory, 'memory'), 'memory');
  }

  let { disk } = limits;
  let free: number[] = [];
  let used = 0;
  /** How far the free space has fallen since `used` was measured, through anyone's writes. */
  let fallen = 0;

  /** Walking the folders is slow, so it waits until enough space has gone that the limit may have been passed. */
  async function checkDisk() {
    const before = free;
    free = await Promise.all(written.map(freeBytes));
    disk ??= Math.max(GB, (free[0] || 0) / 2);
    fallen += Math.max(0, ...before.map((bytes, at) => bytes - (free[at] ?? 0) || 0));
    // Half, because what others delete meanwhile hides some of the fall.
    if (fallen < Math.max((disk - used) / 2, disk / 20)) return;
    const last = used;
    fallen = 0;
    used = (await bytesWritten(written, since, join(root, 'since'))) + (await askAll('unlinked'));
    // What an earlier command left is no reason to end the next one.
    if (used > disk && used > last + disk / 100) await onExceeded(overLimit(disk, 'disk'), 'disk');
  }

  let isOpen = true;
  const timers = [checkMemory, checkDisk].map((check) => {
    // A check can fail, as on a full disk. The next one may not.
    const tick = (): unknown => check().then(again, again);
    const again = () => isOpen && timer.refresh();
    const timer: NodeJS.Timeout = setTimeout(tick, TICK_MS).unref();
    return timer;
  });
  // The free space before any command has run.
  checkDisk().catch(() => {});
  return {
    [Symbol.dispose]() {
      isOpen = false;
      timers.forEach(clearTimeout);
    },
  };
}

/** NaN for a folder that is not there. */
const freeBytes = (path: string) =>
  statfs(path).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => Number.NaN,
  );

const SUM_NEWER = `marker=$1; shift
find "$@" -type f -cnewer "$marker" -exec du -k {} + 2>/dev/null | awk '$1 > 0 { sum += $1 } END { printf "%.0f", sum }'`;

/** The space taken by files that were created or changed after `since`. Follows no symlink. */
async function bytesWritten(folders: string[], since: Date, marker: string): Promise<number> {
  await writeFile(marker, '');
  await utimes(marker, since, since);
  const { stdout } = await promisify(execFile)('/bin/sh', ['-c', SUM_NEWER, 'sh', marker, ...folders]);
  return Number(stdout) * 1024;
}
