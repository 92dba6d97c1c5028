// Kernel file locks. A lock is released when the last process with the file open exits, however it exits, so none is
// ever stale. A lock file must never be deleted or replaced.
import { closeSync, constants, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

export type Lock = Disposable & { descriptor: number };
type Mode = 'exclusive' | 'shared';

export function lockIfFree(file: string, mode: Mode = 'exclusive'): Lock | null {
  const descriptor = openSync(file, constants.O_RDWR | constants.O_CREAT, 0o600);
  if (!tryLock(descriptor, { shared: mode === 'shared' })) {
    closeSync(descriptor);
    return null;
  }
  let open = true;
  return {
    descriptor,
    [Symbol.dispose]() {
      if (open) closeSync(descriptor);
      open = false;
    },
  };
}

export async function waitForLock(file: string, mode: Mode = 'exclusive'): Promise<Lock> {
  for (;;) {
    const lock = lockIfFree(file, mode);
    if (lock) return lock;
    await sleep(20);
  }
}
