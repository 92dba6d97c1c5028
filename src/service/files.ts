// The service's own files: in the home, and in this installation of Handoff.
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { UserError } from '../errors.ts';
import { writeUnlessThere } from '../home/files.ts';
import { hashOf } from '../home/fingerprint.ts';
import { homeFolder } from '../home/paths.ts';

export const serviceFile = (name: string): string => join(homeFolder(), 'service', name);

export const builtFile = (path: string): string =>
  fileURLToPath(new URL(`../../dist/${path}`, import.meta.url));

/** Node would let each thread's young generation grow to 48 MB, and its old one fourfold between collections. */
export const nodeCommand = (path: string): string[] => [
  process.execPath,
  '--max-semi-space-size=2',
  '--heap-growing-percent=25',
  builtFile(path),
];

const STICKY = 0o1000;

/** Makes the home if need be, and closes it to other users. */
export function prepareHome(): void {
  try {
    mkdirSync(serviceFile(''), { recursive: true, mode: 0o700 });
  } catch (error) {
    const reason = error instanceof Error ? error.message : error;
    throw new UserError(
      `Cannot keep state in ${homeFolder()} (${reason}). Set HANDOFF_HOME to a folder of your own.`,
    );
  }
  const { uid, mode } = statSync(homeFolder());
  // A folder that is shared on purpose, such as /tmp, is not ours to close.
  if (uid === process.getuid?.() && mode & 0o077 && !(mode & STICKY)) chmodSync(homeFolder(), 0o700);
}

/** Changes whenever Handoff is built, installed or moved. */
export function currentBuild(): string {
  const stamps = ['workflows.bundle.js', '../package.json'].map(builtFile).map((file) => {
    const { ino, size, mtimeMs } = statSync(file);
    return [file, ino, size, mtimeMs];
  });
  return hashOf(JSON.stringify(stamps));
}

/** The secret that signs payloads, made on first use. */
export function homeKey(): Buffer {
  const file = serviceFile('key');
  writeUnlessThere(file, randomBytes(32));
  return readFileSync(file);
}
