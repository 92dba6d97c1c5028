// A loop's name is part of its id and of two branch names. It is locked while the loop is created, reopened or removed.
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { type Lock, lockIfFree, waitForLock } from '../home/lock.ts';
import { homeFolder } from '../home/paths.ts';
import { prepareHome } from '../service/process/files.ts';

const LONGEST_NAME = 48;
const NAME = /^[a-z0-9]+([._-][a-z0-9]+)*$/i;
const FILLER = new Set(
  'a an and at by for from in into is it its of on or our please so that the this to we with'.split(' '),
);

export function assertName(name: string): void {
  if (NAME.test(name) && name.length <= LONGEST_NAME && !/\.lock$/i.test(name)) return;
  throw new UserError(
    `${JSON.stringify(name.slice(0, 80))} cannot name a loop. Use up to ${LONGEST_NAME} letters and digits, ` +
      `joined by "-", "_" or ".", such as "${nameFrom(name)}".`,
  );
}

/** The first telling words: "Harden the parser: reject bad input" gives harden-parser. */
export function nameFrom(goal: string): string {
  const plain = goal
    .normalize('NFKD')
    .replace(/[\p{M}'’]/gu, '')
    .toLowerCase();
  const [opening = ''] = plain.trim().split(/[.:;!?]\s|\n/);
  const words = (opening.match(/[a-z0-9]+/g) ?? []).filter((word) => !FILLER.has(word));
  return words.slice(0, 3).join('-').slice(0, 32).replace(/-$/, '') || 'loop';
}

export const newLoopId = (name: string): string => `${name}-${randomBytes(4).toString('hex')}`;

function lockFile(name: string): string {
  prepareHome();
  const folder = join(homeFolder(), 'names');
  mkdirSync(folder, { recursive: true });
  return join(folder, `${name.toLowerCase()}.lock`);
}

export const lockName = (name: string): Promise<Lock> => waitForLock(lockFile(name));
/** Held while a loop's items are changed. No name contains a "+". */
export const lockPlan = (name: string): Promise<Lock> => lockName(`${name}+plan`);
export const lockNameIfFree = (name: string): Lock | null => lockIfFree(lockFile(name));
