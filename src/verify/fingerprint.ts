import { createHash } from 'node:crypto';

/** A short name for a JSON value, safe as a file name. */
export function fingerprint(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
