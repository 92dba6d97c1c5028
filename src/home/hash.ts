import { createHash } from 'node:crypto';

/** The first `digits` of the SHA-256, in hex. */
export const hashOf = (data: string | Buffer, digits = 12): string =>
  createHash('sha256').update(data).digest('hex').slice(0, digits);

/** A short name for a JSON value, safe as a file name. */
export const fingerprint = (value: unknown): string => hashOf(JSON.stringify(value), 32);
