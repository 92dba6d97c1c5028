// What can be done with a leased workspace.
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { fields, revision } from './git.ts';
import { objectStore, writeScratchGit } from './scratch.ts';
import { assertNotReplaced, despitePermissions, gitIn, type Slot } from './slot.ts';
import { excluding, type Snapshot, takeSnapshot } from './snapshot.ts';
import { inTurn } from './turns.ts';

export type Workspace = AsyncDisposable & {
  path: string;
  /** A folder of the engine's own, which lives as long as the workspace's ignored files. */
  notes: string;
  /** What a sandbox must show, read-only, for git to work in the workspace. */
  readable: string[];
  /** Makes the tracked files exactly the commit's and drops untracked ones. Ignored, kept and unchanged files stay as they are. */
  moveTo(commit: string): Promise<void>;
  /** Shows the present commit to git, and so to commit hooks, as a change staged on `parent`. */
  stageOn(parent: string): Promise<void>;
  /** What is untracked now survives every move, and is in no snapshot. */
  keepUntracked(): Promise<void>;
  /** Paths in `never` stay as they are in the present commit. */
  snapshot(never?: string[]): Promise<Snapshot>;
};

/** Ignore rules, one for each kept file or folder. */
const Kept = z.array(z.string());

export async function openWorkspace(
  slot: Slot,
  first: string,
  release: () => Promise<void>,
): Promise<Workspace> {
  await Promise.all([mkdir(slot.path, { recursive: true }), mkdir(slot.notes, { recursive: true })]);
  let kept = Kept.parse(JSON.parse(await readFile(slot.kept, 'utf8').catch(() => '[]')));
  let commit = first;
  let leased = true;

  const step = <T>(work: () => Promise<T>) =>
    inTurn(slot.folder, async () => {
      if (!leased) throw new Error(`The lease of the workspace ${slot.path} has ended.`);
      await assertNotReplaced(slot);
      return despitePermissions(slot.folder, work);
    });

  const workspace: Workspace = {
    path: slot.path,
    notes: slot.notes,
    readable: [objectStore(slot.repo)],
    moveTo: (target) =>
      step(async () => {
        await gitIn(slot, ['read-tree', '--reset', '-u', '--no-recurse-submodules', revision(target)]);
        commit = target;
        await Promise.all([dropUntracked(slot, kept), writeScratchGit(slot, commit, kept)]);
      }),
    stageOn: (parent) => step(() => writeScratchGit(slot, revision(parent), kept)),
    keepUntracked: () =>
      step(async () => {
        const found = await untrackedRules(slot, kept);
        if (found.length === 0) return;
        kept = [...kept, ...found];
        await writeFile(`${slot.kept}.new`, JSON.stringify(kept));
        await rename(`${slot.kept}.new`, slot.kept);
        await writeScratchGit(slot, commit, kept);
      }),
    snapshot: (never = []) => step(() => takeSnapshot(slot, { commit, kept, never })),
    [Symbol.asyncDispose]: () =>
      inTurn(slot.folder, async () => {
        if (!leased) return;
        leased = false;
        await release();
      }),
  };
  await workspace.moveTo(first);
  return workspace;
}

async function dropUntracked(slot: Slot, kept: string[]): Promise<void> {
  const { text } = await gitIn(slot, ['clean', '-ffd', ...excluding(kept)]);
  // An untracked .gitignore hid files that are untracked now that it is gone.
  if (/^Removing .*\.gitignore"?$/m.test(text)) await dropUntracked(slot, kept);
}

async function untrackedRules(slot: Slot, kept: string[]): Promise<string[]> {
  const untracked = [
    '--others',
    '--directory',
    '--no-empty-directory',
    '--exclude-standard',
    ...excluding(kept),
  ];
  const paths = fields((await gitIn(slot, ['ls-files', '-z', ...untracked])).text);
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\n\r]/g, '?')}`);
}
