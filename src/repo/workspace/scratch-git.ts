// A workspace's disposable `.git`, for agents and gates. The engine recreates it and never reads it.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { quoted } from '../git/run.ts';
import { RAW_ATTRIBUTES, type Repository } from '../repository.ts';
import { assertRealFolder, removeFolder, type Slot } from './slot.ts';

export const objectStore = (repo: Repository): string => join(repo.gitDir, 'objects');

/** Copies the engine's index, so any difference from `head` shows as staged. */
export async function writeScratchGit(slot: Slot, head: string, ignored: string[]): Promise<void> {
  const { repo } = slot;
  assertRealFolder(slot);
  // Build outside the workspace and rename, so that no write can follow a symlink left in the workspace.
  const [draft, target] = [join(slot.folder, 'scratch.git'), join(slot.path, '.git')];
  await Promise.all([removeFolder(draft), rm(target, { recursive: true, force: true })]);
  for (const folder of ['objects/info', 'refs/heads', 'info'])
    mkdirSync(join(draft, folder), { recursive: true });
  const files = {
    HEAD: 'ref: refs/heads/work\n',
    'refs/heads/work': `${head}\n`,
    config: scratchConfig(repo),
    'objects/info/alternates': `${quoted(objectStore(repo))}\n`,
    'info/attributes': RAW_ATTRIBUTES,
    'info/exclude': `${readFileSync(join(repo.gitDir, 'info', 'exclude'))}${ignored.join('\n')}\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(draft, name), text);
  if (existsSync(join(repo.gitDir, 'shallow')))
    copyFileSync(join(repo.gitDir, 'shallow'), join(draft, 'shallow'));
  copyFileSync(slot.index, join(draft, 'index'));
  // Keep the index's mtime, which git uses to detect files too recently changed to trust their timestamps.
  const { atime, mtime } = statSync(slot.index);
  utimesSync(join(draft, 'index'), atime, mtime);
  await rename(draft, target);
}

function scratchConfig({ author, hash }: Repository): string {
  return `[core]
  repositoryFormatVersion = ${hash === 'sha1' ? 0 : 1}
  bare = false
[user]
  name = ${quoted(author.name)}
  email = ${quoted(author.email)}
[commit]
  gpgSign = false
[submodule]
  # Their files are in place already, so 'git submodule update --init' has nothing to do.
  active = ":(exclude)*"
[gc]
  auto = 0
${hash === 'sha1' ? '' : `[extensions]\n  objectFormat = ${hash}\n`}`;
}
