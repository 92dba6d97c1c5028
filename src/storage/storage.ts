// Where a loop is stored: in its repository on this machine (local.ts), or on a pool's git remote (remote.ts).
// open.ts picks between the two. Reads always go to `repo`, which for a pool's loop is a mirror of the remote.

import type { Client } from '@temporalio/client';
import type { Loop } from '../loop/schema/loop.ts';
import type { Recorded } from '../loop/schema/outcomes.ts';
import type { Settings } from '../loop/schema/settings.ts';
import type { Ref } from '../loop/schema/texts.ts';
import type { Timetable } from '../loop/state/timetable.ts';
import type { Repository } from '../repo/repository.ts';

export type LoopStorage = {
  repo: Repository;

  /** Brings `repo`, the snapshot and the journals up to date with what other machines have written. */
  pull(): Promise<void>;
  /** Lets other machines read every git object whose id appears in `value`. */
  push(value: unknown): Promise<void>;
  /** Lets other machines read the journal folder or log at `path`, as it grows until this is disposed of. */
  track(path: string): Disposable;

  /** Compare and swap. A repeat is harmless, even after later moves. */
  moveTip(from: string, to: string): Promise<void>;
  /** Compare and swap, to rewritten history. A repeat is harmless. */
  replaceTip(from: string, to: string): Promise<void>;
  /** Moves the tip back, after a landing that the recovered state knows nothing of. */
  resetTip(to: string): Promise<void>;
  /**
   * Writes the doc set and the snapshot, and moves the loop's branch to its tip. Fails if the doc set is no longer at
   * `seenDocs`.
   */
  record(loop: Loop, seenDocs: string | null): Promise<Recorded>;
  /** The head of the loop's branch as the workers see it, given its head in the owner's repository. */
  branchHead(ownersHead: string | null): Promise<string | null>;

  /** Gives the workers new settings, and the owner's current git identity, ignore rules and hooks. */
  shareSettings(settings: Ref<Settings>): Promise<void>;
  /** Applies `change` to the workers' copy of the timetable. */
  shareTimetable(change: (now: Timetable) => Timetable): Promise<void>;

  /** Makes a new or restored loop available to its workers, before its workflow starts. Gives the doc set's commit. */
  publish(loop: Loop): Promise<string>;
  /** Call it once the workflow has started. Gives a warning if no worker will run the loop. */
  afterStart(): Promise<string | null>;
  /** For a loop that moves to other storage. Its branches stay. */
  withdraw(): Promise<void>;
  /** Whether another machine has moved the loop to other storage, so that its workflow is not ours to end. */
  hasMoved(): Promise<boolean>;
  /** Throws if `remove` would delete commits that the loop has not merged. */
  assertRemovable(): Promise<void>;
  /** Deletes whatever is stored outside this machine. */
  remove(): Promise<void>;

  /** The names of this loop's recurrences begin with `prefix` and a date. */
  recurrences(client: Client, prefix: string): Recurrences;
};

/** What it takes to start a new loop from a recurring one, in the same storage. */
export type Recurrences = {
  /** The name of an earlier recurrence that has not finished. */
  unfinished(): Promise<string | undefined>;
  headOf(branch: string): Promise<string | null>;
  /** A free name that begins with `stem`. `claimInCheckout` finds one where the owner's checkout is at hand. */
  claimName(stem: string, claimInCheckout: () => Promise<ClaimedName>): Promise<ClaimedName>;
  create(id: string, commit: string, settings: Settings): Promise<NewRepository>;
};

type NewRepository = { repo: Repository; stored: Ref<Settings> };
type ClaimedName = Disposable & { name: string };
