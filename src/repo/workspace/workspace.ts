// What can be done with a leased workspace.
import { mkdir } from 'node:fs/promises';
import { withMutex } from '../../home/mutex.ts';
import type { Pin } from '../../loop/schema/settings.ts';
import { revision } from '../git/run.ts';
import { objectStore, writeScratchGit } from './scratch-git.ts';
import { dropStaleNotes, readSetupFiles, recordSetupFiles } from './setup-files.ts';
import { layOutContext } from './siblings.ts';
import { excluding, gitIn, RESET_FILES, retryWithAccess, type Slot } from './slot.ts';
import { takeSnapshot, type WorkspaceSnapshot } from './snapshot.ts';
import { fillSubmodules } from './submodules.ts';

export type Workspace = AsyncDisposable & {
  path: string;
  /** A folder of the engine's own. A move empties it if anything that was there at `keepUntracked` has gone. */
  notes: string;
  /** What a sandbox must show, read-only, for git to work in the workspace. */
  readable: string[];
  /** Makes the tracked files exactly the commit's and drops untracked ones. Ignored, kept and unchanged files stay as they are. */
  moveTo(commit: string): Promise<void>;
  /** Shows the present commit to git, and so to commit hooks, as a change staged on `parent`. */
  stageOn(parent: string): Promise<void>;
  /** Puts exactly these snapshots beside the workspace, and gives the paths in them that had been edited. */
  layOutContext(pins: Pin[]): Promise<string[]>;
  /** What is untracked now survives every move, and is in no snapshot. */
  keepUntracked(): Promise<void>;
  /** Paths in `never`, and files that have gained one of `keys`, stay as they are in the present commit. */
  snapshot(never?: string[], keys?: string[]): Promise<WorkspaceSnapshot>;
};

export async function openWorkspace(
  slot: Slot,
  first: string,
  release: () => Promise<void>,
): Promise<Workspace> {
  await Promise.all([mkdir(slot.path, { recursive: true }), mkdir(slot.notes, { recursive: true })]);
  let kept = await readSetupFiles(slot);
  let commit = first;
  let leased = true;

  const step = <T>(work: () => Promise<T>) =>
    withMutex(slot.folder, async () => {
      if (!leased) throw new Error(`The lease of the workspace ${slot.path} has ended.`);
      return retryWithAccess(slot.folder, work);
    });

  const workspace: Workspace = {
    path: slot.path,
    notes: slot.notes,
    readable: [objectStore(slot.repo)],
    moveTo: (target) =>
      step(async () => {
        await gitIn(slot, [...RESET_FILES, revision(target)]);
        commit = target;
        await writeScratchGit(slot, commit, kept.rules);
        await dropUntracked(slot, kept.rules);
        await fillSubmodules(slot, commit);
        kept = await dropStaleNotes(slot, kept);
      }),
    stageOn: (parent) => step(() => writeScratchGit(slot, revision(parent), kept.rules)),
    layOutContext: (pins) => step(() => layOutContext(slot, pins)),
    keepUntracked: () =>
      step(async () => {
        kept = await recordSetupFiles(slot, kept);
        await writeScratchGit(slot, commit, kept.rules);
      }),
    snapshot: (never = [], keys = []) =>
      step(() => takeSnapshot(slot, { commit, kept: kept.rules, never, keys })),
    [Symbol.asyncDispose]: () =>
      withMutex(slot.folder, async () => {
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
