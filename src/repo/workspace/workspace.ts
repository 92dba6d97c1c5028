// Workspaces, leased from per-purpose pools.

import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readJson } from '../../home/files.ts';
import { withMutex } from '../../home/mutex.ts';
import { loopPaths } from '../../home/paths.ts';
import type { Pin } from '../../loop/schema/settings.ts';
import { addLfsSource, lfsObjects } from '../clone/lfs.ts';
import { layOutCloneRefs } from '../clone/refs.ts';
import { treeOf } from '../commits.ts';
import { cQuoted, revision } from '../git/run.ts';
import { attributeFiles, type Repository } from '../repository.ts';
import { reconvert } from './attributes.ts';
import { smudgeFiles } from './filters.ts';
import { removeFolder, retryWithAccess } from './folders.ts';
import { discard, idleIn, leased, type Purpose, release } from './leases.ts';
import { dropStaleNotes, listOutputs, readSetupFiles, recordSetupFiles, ruleFor } from './setup-files.ts';
import { layOutContext } from './siblings.ts';
import {
  assertRealFolder,
  conversionSettings,
  excluding,
  gitIn,
  RESET_FILES,
  type Slot,
  slotAt,
  stdinOf,
} from './slot.ts';
import { takeSnapshot } from './snapshot.ts';
import { fillSubmodules } from './submodules.ts';

export type Workspace = Awaited<ReturnType<typeof openWorkspace>>;

type Contents = {
  commit: string;
  /** The files and folders that commands may read as the owner's smudge filters give them. */
  granted: string[];
  /** Untracked folders from a seed, which the first checkout leaves in place even if they are not ignored. */
  seeded: string[];
};

async function openWorkspace(slot: Slot, contents: Contents, release: () => Promise<void>) {
  const { commit: first, granted } = contents;
  await Promise.all([mkdir(slot.path, { recursive: true }), mkdir(slot.notes, { recursive: true })]);
  let kept = await readSetupFiles(slot);
  // Throws if the list of granted files is damaged, so that the slot is discarded with those files.
  await readJson(`${slot.notes}.granted`);
  let commit = first;
  let smudged = new Set<string>();
  let isOpen = true;
  let end = release;

  const exclusively = <T>(work: () => Promise<T>) =>
    withMutex(slot.folder, async () => {
      if (!isOpen) throw new Error(`The lease of the workspace ${slot.path} has ended.`);
      return retryWithAccess(slot.folder, work);
    });

  const workspace = {
    path: slot.path,
    folder: slot.folder,
    installs: slot.installs,
    /** A folder for the engine's records about set-up. A move empties it if any file from `keepUntracked` is gone. */
    notes: slot.notes,
    /** Paths that a sandbox must mount read-only for git to work in the workspace. */
    readable: [objectStore(slot.repo), ...(slot.repo.gitSettings.lfs ? [lfsObjects(slot.repo.gitDir)] : [])],
    /** Resets tracked files to the commit and deletes untracked ones. Ignored, kept and unchanged files are untouched. */
    moveTo: (target: string, spared: string[] = []) =>
      exclusively(async () => {
        const isNew = !fs.existsSync(slot.index);
        await gitIn(slot, [...RESET_FILES, revision(target)]);
        commit = target;
        const dropped = await dropUntracked(slot, [...kept.rules, ...spared.map(ruleFor)]);
        const hadAttributes = dropped.includes('.gitattributes');
        await reconvert(slot, commit, granted, isNew ? 'new' : hadAttributes ? 'stale' : 'warm');
        smudged = await smudgeFiles(slot, granted);
        await writeScratchGit(slot, commit, kept.rules, smudged);
        await fillSubmodules(slot, commit);
        kept = await dropStaleNotes(slot, kept);
      }),
    /** Makes the current commit look like a change staged on `parent`, for commit hooks. */
    stageOn: (parent: string) =>
      exclusively(() => writeScratchGit(slot, revision(parent), kept.rules, smudged)),
    layOutContext: (pins: Pin[]) => exclusively(() => layOutContext(slot, pins)),
    /** Makes the currently untracked files survive every move, and stay out of snapshots. */
    keepUntracked: () =>
      exclusively(async () => {
        kept = await recordSetupFiles(slot, kept);
        await writeScratchGit(slot, commit, kept.rules, smudged);
      }),
    /** The untracked files and folders, ignored or not. */
    outputs: () => exclusively(() => listOutputs(slot)),
    /** Paths in `never`, and files that now contain one of `keys`, keep their content from the current commit. */
    snapshot: (never: string[] = [], keys: string[] = []) =>
      exclusively(() => takeSnapshot(slot, { commit, kept: kept.rules, never, keys, granted, smudged })),
    /** Has the workspace deleted when its lease ends, with its ignored files. */
    discardAtEnd() {
      end = () => discard(slot.folder);
    },
    [Symbol.asyncDispose]: () =>
      withMutex(slot.folder, async () => {
        if (!isOpen) return;
        isOpen = false;
        await end();
      }),
  };
  await workspace.moveTo(first, contents.seeded);
  return workspace;
}

/** Returns git's list of what it removed. */
async function dropUntracked(slot: Slot, kept: string[]): Promise<string> {
  const { text } = await gitIn(slot, ['clean', '-ffd', ...excluding(kept)]);
  // Deleting an untracked .gitignore exposes the files that it ignored.
  return /^Removing .*\.gitignore"?$/m.test(text) ? `${text}\n${await dropUntracked(slot, kept)}` : text;
}

type LeaseOptions = {
  /** Workspaces are reused only with the same layout, because their outputs record the paths at which commands saw them. */
  layout?: string;
  /** May fill a new slot, before its files are checked out. Returns its build folders. */
  seed?: ((slot: Slot) => Promise<string[]>) | undefined;
};

export async function leaseWorkspace(
  repo: Repository,
  purpose: Purpose,
  commit: string,
  granted: string[] = [],
  { layout = '', seed }: LeaseOptions = {},
): Promise<Workspace> {
  // Fail on an unknown commit here, so that it is not mistaken for a broken workspace.
  await treeOf(repo, commit);
  const pools = loopPaths(repo.loopId).workspaces;
  fs.mkdirSync(join(pools, purpose), { recursive: true });
  const pool = fs.realpathSync(join(pools, purpose));
  const isStale = (folder: string) =>
    purpose === 'fresh' || basename(folder).slice(8) !== layout || !fs.existsSync(slotAt(repo, folder).index);

  async function lease(folder: string, fill?: LeaseOptions['seed']): Promise<Workspace> {
    leased.add(folder);
    try {
      const slot = slotAt(repo, folder);
      const seeded = (await fill?.(slot)) ?? [];
      const end = () => release(repo.loopId, purpose, folder);
      return await openWorkspace(slot, { commit, granted, seeded }, end);
    } catch (error) {
      await discard(folder);
      throw error;
    }
  }
  // A new folder, because a killed worker may have left git running in an old one.
  const newFolder = () => join(pool, randomBytes(4).toString('hex') + layout);

  await Promise.all(idleIn(pool).filter(isStale).map(discard));
  if (purpose === 'fresh') return lease(newFolder());
  const warm = idleIn(pool).find((folder) => !isStale(folder));
  const reused = warm && (await lease(warm).catch(() => null));
  return reused || (seed && (await lease(newFolder(), seed).catch(() => null))) || lease(newFolder());
}

const objectStore = (repo: Repository): string => join(repo.gitDir, 'objects');

/**
 * A workspace's disposable `.git`, for agents and gates. The engine recreates it and never reads it. It has a copy of
 * the engine's index, so any difference from `head` shows as staged.
 */
async function writeScratchGit(slot: Slot, head: string, ignored: string[], smudged: Set<string>) {
  const { repo } = slot;
  assertRealFolder(slot);
  // Build outside the workspace and rename, so that no write can follow a symlink left in the workspace.
  const [draft, target] = [join(slot.folder, 'scratch.git'), join(slot.path, '.git')];
  await Promise.all([removeFolder(draft), rm(target, { recursive: true, force: true })]);
  for (const folder of ['objects/info', 'refs/heads', 'info'])
    fs.mkdirSync(join(draft, folder), { recursive: true });
  const files = {
    HEAD: 'ref: refs/heads/work\n',
    'refs/heads/work': `${head}\n`,
    config: scratchConfig(repo) + conversionSettings(repo, '.git').map(configEntry).join(''),
    'objects/info/alternates': `${cQuoted(objectStore(repo))}\n`,
    ...attributeFiles(repo.gitSettings),
    'info/exclude': `${fs.readFileSync(join(repo.gitDir, 'info', 'exclude'))}${ignored.join('\n')}\n`,
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(draft, name), text);
  layOutCloneRefs(repo.gitDir, draft);
  if (repo.gitSettings.lfs) await addLfsSource(draft, lfsObjects(repo.gitDir));
  if (fs.existsSync(join(repo.gitDir, 'shallow')))
    fs.copyFileSync(join(repo.gitDir, 'shallow'), join(draft, 'shallow'));
  fs.copyFileSync(slot.index, join(draft, 'index'));
  // Keep the index's mtime, which git uses to detect files too recently changed to trust their timestamps.
  const { atime, mtime } = fs.statSync(slot.index);
  fs.utimesSync(join(draft, 'index'), atime, mtime);
  // This git has none of the owner's filters, so it would take a smudged file for an edited one.
  if (smudged.size > 0) {
    const assume = ['update-index', '--assume-unchanged', '-z', '--stdin'];
    await gitIn({ ...slot, index: join(draft, 'index') }, assume, { input: stdinOf([...smudged]) });
  }
  await rename(draft, target);
}

const configEntry = ([key = '', value = '']: string[]) =>
  `[${key.replace(/\.(\w+)$/, ']\n  $1')} = ${cQuoted(value)}\n`;

function scratchConfig({ author, hash }: Repository): string {
  return `[core]
  repositoryFormatVersion = ${hash === 'sha1' ? 0 : 1}
  bare = false
[user]
  name = ${cQuoted(author.name)}
  email = ${cQuoted(author.email)}
[commit]
  gpgSign = false
[submodule]
  # Their files are in place already, so 'git submodule update --init' has nothing to do.
  active = ":(exclude)*"
[gc]
  auto = 0
${hash === 'sha1' ? '' : `[extensions]\n  objectFormat = ${hash}\n`}`;
}
