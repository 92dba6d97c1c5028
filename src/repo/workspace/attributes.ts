// Checks files out as .gitattributes asks, and tells a real edit from a conversion that does not round-trip.

import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, writeAtomically } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import { CHECK_FILTER, parseFilters } from '../checkout/git-settings.ts';
import { type GitOptions, revision } from '../git/run.ts';
import { removeFolder } from './folders.ts';
import { gitIn, onDisk, type RawPath, RESET_FILES, rawPaths, type Slot, stdinOf } from './slot.ts';

/** Whether any attribute can apply to the commit's files. It starts no git, since it is asked on every move. */
export function hasAttributes({ repo, index }: Slot): boolean {
  const { globalAttributes, localAttributes } = repo.gitSettings.text;
  return (
    (globalAttributes + localAttributes).trim() !== '' || readFileSync(index).includes('.gitattributes\0')
  );
}

/** With `--cached`, by the commit's .gitattributes. Otherwise by those on disk. */
export async function filtersOf(slot: Slot, paths: RawPath[], ...flags: '--cached'[]) {
  if (paths.length === 0) return new Map<RawPath, string>();
  return parseFilters(rawPaths(await gitIn(slot, [...CHECK_FILTER, ...flags], { input: stdinOf(paths) })));
}

/** Path → blob, for the commit's regular files. */
export async function indexedFiles(slot: Slot, ...globs: string[]): Promise<Map<RawPath, string>> {
  const env = { GIT_LITERAL_PATHSPECS: '0' };
  const lines = rawPaths(await gitIn(slot, ['ls-files', '-z', '--stage', '--', ...globs], { env }));
  const files = lines.filter((line) => line.startsWith('100'));
  return new Map(files.map((line) => [line.slice(line.indexOf('\t') + 1), line.split(' ')[1] ?? '']));
}

/**
 * Git leaves a file alone when only the way to convert it has changed, so then every file is written again.
 * `trust` is "new" if all were just written, and "stale" if an untracked .gitattributes may have applied.
 */
export async function reconvert(
  slot: Slot,
  commit: string,
  granted: string[],
  trust: 'new' | 'warm' | 'stale',
) {
  const record = join(slot.folder, 'conversions');
  const rules = hasAttributes(slot) && [granted, ...(await indexedFiles(slot, '*.gitattributes'))];
  const stamp = fingerprint([slot.repo.gitSettings, rules]);
  if (trust === 'warm' && stamp === readIfPresent(record)) return;
  if (trust !== 'new') {
    await rm(slot.index);
    await gitIn(slot, [...RESET_FILES, revision(commit)]);
  }
  await writeAtomically(record, stamp);
}

/** Checks `paths` out into a folder outside the workspace, and passes `use` the way to find each there. */
export async function withPristine<T>(
  slot: Slot,
  paths: RawPath[],
  options: GitOptions,
  use: (copyOf: (path: RawPath) => Buffer) => T,
): Promise<T> {
  const folder = join(slot.folder, 'pristine');
  try {
    const args = ['checkout-index', '--force', `--prefix=${folder}/`, '-z', '--stdin'];
    if (paths.length > 0) await gitIn(slot, args, { ...options, input: stdinOf(paths) });
    return use((path) => onDisk({ ...slot, path: folder }, path));
  } finally {
    await removeFolder(folder);
  }
}

/** Node reads no more than this at once. */
const MAX_READ = 2 ** 31 - 1;

export function isSameFile(one: Buffer, other: Buffer): boolean {
  if (!existsSync(one) || !existsSync(other)) return false;
  const [a, b] = [lstatSync(one), lstatSync(other)];
  const isAlike = a.isFile() && b.isFile() && a.size === b.size && (a.mode & 0o100) === (b.mode & 0o100);
  return isAlike && a.size <= MAX_READ && readFileSync(one).equals(readFileSync(other));
}
