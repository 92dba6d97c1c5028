// Limits in bytes. Temporal refuses a payload over 2 MB, and ends a workflow whose task sends over 4 MB in all.
import { UserError } from '../../errors.ts';
import type { Loop } from '../schema/loop.ts';

/** Of one message, and of one activity's input or result. */
const MAX_PAYLOAD_BYTES = 1_500_000;
const MAX_PLAN_BYTES = 1_000_000;
/** Every pass is sent these. */
const MAX_PERMISSION_BYTES = 200_000;

const LONGEST_WORDS = 20_000;

export function assertFewWords(words: string): void {
  if (words.length <= LONGEST_WORDS) return;
  throw new UserError(
    `That is ${words.length} characters, and the limit is ${LONGEST_WORDS}. Please shorten it.`,
  );
}

export const bytesOf = (value: unknown): number =>
  new TextEncoder().encode(JSON.stringify(value ?? null)).length;

/** Returns its size. `what` begins the error's message. */
export function assertFitsPayload(what: string, value: unknown): number {
  const bytes = bytesOf(value);
  if (bytes <= MAX_PAYLOAD_BYTES) return bytes;
  throw new UserError(
    `${what} takes ${(bytes / 1e6).toFixed(1)} MB, and the limit is ${MAX_PAYLOAD_BYTES / 1e6} MB.`,
  );
}

export function assertPlanFits({ items }: Loop): void {
  const plan = items.map(({ id, title, after, touches, permissions, gates }) => [
    id,
    title,
    after,
    touches,
    permissions,
    gates,
  ]);
  if (bytesOf(plan) <= MAX_PLAN_BYTES) return;
  throw new UserError(
    "The plan's ids, titles and dependencies come to over 1 MB. Shorten them, or split it in two.",
  );
}

export function assertPermissionsFit({ signoffs, grants }: Loop): void {
  if (bytesOf([signoffs, grants]) <= MAX_PERMISSION_BYTES) return;
  throw new UserError(
    'The standing sign-offs and grants would come to over 200 KB. Answer for this change alone.',
  );
}

/** For the text of an error that the state holds inline. */
export const shortError = (error: string): string => error.slice(0, 2000).toWellFormed();
