// The operations on a leased workspace.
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
  /** A folder for the engine's records about set-up. A move empties it if any file from `keepUntracked` is gone. */
  notes: string;
  /** Paths that a sandbox must mount read-only for git to work in the workspace. */
  readable: string[];
  /** Resets tracked files to the commit and deletes untracked ones. Ignored, kept and unchanged files are untouched. */
  moveTo(commit: string): Promise<void>;
  /** Makes the current commit look like a change staged on `parent`, for commit hooks. */
  stageOn(parent: string): Promise<void>;
  /** Restores the pinned siblings beside the workspace, and returns the paths in them that had been edited. */
  layOutContext(pins: Pin[]): Promise<string[]>;
  /** Makes the currently untracked files survive every move, and stay out of snapshots. */
  keepUntracked(): Promise<void>;
  /** Paths in `never`, and files that now contain one of `keys`, keep their content from the current commit. */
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

  const exclusively = <T>(work: () => Promise<T>) =>
    withMutex(slot.folder, async () => {
      if (!leased) throw new Error(`The lease of the workspace ${slot.path} has ended.`);
      return retryWithAccess(slot.folder, work);
    });

  const workspace: Workspace = {
    path: slot.path,
    notes: slot.notes,
    readable: [objectStore(slot.repo)],
    moveTo: (target) =>
      exclusively(async () => {
        await gitIn(slot, [...RESET_FILES, revision(target)]);
        commit = target;
        await writeScratchGit(slot, commit, kept.rules);
        await dropUntracked(slot, kept.rules);
        await fillSubmodules(slot, commit);
        kept = await dropStaleNotes(slot, kept);
      }),
    stageOn: (parent) => exclusively(() => writeScratchGit(slot, revision(parent), kept.rules)),
    layOutContext: (pins) => exclusively(() => layOutContext(slot, pins)),
    keepUntracked: () =>
      exclusively(async () => {
        kept = await recordSetupFiles(slot, kept);
        await writeScratchGit(slot, commit, kept.rules);
      }),
    snapshot: (never = [], keys = []) =>
      exclusively(() => takeSnapshot(slot, { commit, kept: kept.rules, never, keys })),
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
  // Deleting an untracked .gitignore exposes the files that it ignored.
  if (/^Removing .*\.gitignore"?$/m.test(text)) await dropUntracked(slot, kept);
}
