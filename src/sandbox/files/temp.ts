import { lstat, mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kill } from '../executor/processes.mjs';

const NAME = /^handoff-shell-(\d+)-\w{6}$/;
/** Some file systems round times down. */
const CLOCK_SLACK_MS = 2000;
let swept = false;

/** On macOS, $TMPDIR alone takes half of the length that a socket's path may have. */
const tempRoot = () => (process.platform === 'darwin' ? '/tmp' : tmpdir());

export async function removeTemp(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  // Commands leave read-only folders behind.
  await remove().catch(async () => {
    const { execa } = await import('execa');
    await execa('/bin/chmod', ['-R', 'u+rwx', folder], { reject: false });
    await remove();
  });
}

/** Removes the temporary folders of workers that were killed. */
async function sweep(): Promise<void> {
  for (const name of await readdir(tempRoot())) {
    const pid = Number(NAME.exec(name)?.[1]);
    const found = pid ? await lstat(join(tempRoot(), name)).catch(() => null) : null;
    if (!found?.isDirectory() || found.uid !== process.getuid?.()) continue;
    // In a container that restarts, each worker has the same process id as the last.
    const isOlder = found.mtimeMs < performance.timeOrigin - CLOCK_SLACK_MS;
    const left = pid === process.pid ? isOlder : !kill(pid, 0);
    if (left) await removeTemp(join(tempRoot(), name));
  }
}

/** A folder that only the owner can enter. Its path is short, because sockets in it must fit 104 bytes. */
export async function makeTemp(): Promise<string> {
  if (!swept) sweep().catch(() => {});
  swept = true;
  return realpath(await mkdtemp(join(tempRoot(), `handoff-shell-${process.pid}-`)));
}

export async function disposableTemp(): Promise<AsyncDisposable & { path: string }> {
  const path = await makeTemp();
  return { path, [Symbol.asyncDispose]: () => removeTemp(path) };
}
