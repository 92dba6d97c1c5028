// The service's folder in the home.
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { writeIfAbsent } from '../../home/files.ts';
import { homeFolder } from '../../home/paths.ts';

export const serviceFile = (name: string): string => join(homeFolder(), 'service', name);

const STICKY = 0o1000;

/** Creates the home if needed, and makes it private to the user. */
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
  // Leave a deliberately shared folder, such as /tmp, as it is.
  if (uid === process.getuid?.() && mode & 0o077 && !(mode & STICKY)) chmodSync(homeFolder(), 0o700);
}

/** The secret that signs payloads, made on first use. */
export function homeKey(): Buffer {
  const file = serviceFile('key');
  writeIfAbsent(file, randomBytes(32));
  return readFileSync(file);
}
