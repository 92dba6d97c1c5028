// Tracks the files that set-up creates in a workspace, so that they survive a move to another commit.
import { lstatSync, readdirSync } from 'node:fs';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { unlessUnreadable, writeAtomically } from '../../home/files.ts';
import { nulFields } from '../git/run.ts';
import { excluding, gitIn, type Slot, UNTRACKED } from './slot.ts';

const SetupFiles = z.object({
  /** An ignore rule for each file or folder that moves keep and snapshots omit. */
  rules: z.array(z.string()),
  /** Every untracked path after set-up, whether ignored or not. */
  present: z.array(z.string()),
});

export type SetupFiles = z.infer<typeof SetupFiles>;

export async function readSetupFiles(slot: Slot): Promise<SetupFiles> {
  const json = await readFile(slot.kept, 'utf8').catch(() => null);
  return json === null ? { rules: [], present: [] } : SetupFiles.parse(JSON.parse(json));
}

async function save(slot: Slot, files: SetupFiles): Promise<SetupFiles> {
  await writeAtomically(slot.kept, JSON.stringify(files));
  return files;
}

const list = async (slot: Slot, args: string[]) =>
  nulFields((await gitIn(slot, [...args, '--directory'])).text);

export const listOutputs = (slot: Slot) => list(slot, ['ls-files', '-z', '--others']);

export async function recordSetupFiles(slot: Slot, { rules }: SetupFiles): Promise<SetupFiles> {
  const [present, untracked] = await Promise.all([
    listOutputs(slot),
    // Skip folders with only ignored files: an earlier change may have left one, and a later change may add to it.
    list(slot, [...UNTRACKED, '--no-empty-directory', ...excluding(rules)]),
  ]);
  const empty = present.filter((path) => path.endsWith('/') && hasNoFiles(join(slot.path, path)));
  return save(slot, { rules: [...new Set([...rules, ...[...untracked, ...empty].map(ruleFor)])], present });
}

export const ruleFor = (path: string) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\n\r]/g, '?')}`;

function hasNoFiles(folder: string): boolean {
  const entries = unlessUnreadable(() => readdirSync(folder, { withFileTypes: true }));
  return entries?.every((entry) => entry.isDirectory() && hasNoFiles(join(folder, entry.name))) ?? false;
}

/**
 * The notes record that set-up has run, so they are cleared when any of its files is gone: a command deleted it, or the
 * workspace moved to a commit that does not ignore it.
 */
export async function dropStaleNotes(slot: Slot, files: SetupFiles): Promise<SetupFiles> {
  if (files.present.every((path) => unlessUnreadable(() => lstatSync(join(slot.path, path))))) return files;
  await rm(slot.notes, { recursive: true, force: true });
  await mkdir(slot.notes);
  return save(slot, { ...files, present: [] });
}
