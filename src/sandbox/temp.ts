import { lstat, mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const NAME = /^handoff-shell-(\d+)-\w{6}$/;
let swept = false;

export async function removeTemp(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  // Commands leave read-only folders behind.
  await remove().catch(async () => {
    const { execa } = await import('execa');
    await execa('/bin/chmod', ['-R', 'u+rwx', folder], { reject: false });
    await remove();
  });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Removes what killed workers left. */
async function sweep(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    const pid = Number(NAME.exec(name)?.[1]);
    if (!pid || isRunning(pid)) continue;
    const found = await lstat(join(tmpdir(), name)).catch(() => null);
    if (found?.isDirectory() && found.uid === process.getuid?.()) await removeTemp(join(tmpdir(), name));
  }
}

/** A folder that only the owner can enter. Its path is short, because sockets in it must fit 104 bytes. */
export async function makeTemp(): Promise<string> {
  if (!swept) sweep().catch(() => {});
  swept = true;
  return realpath(await mkdtemp(join(tmpdir(), `handoff-shell-${process.pid}-`)));
}
