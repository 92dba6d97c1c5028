// Which repository a loop belongs to, and its name there.
import { existsSync } from 'node:fs';
import type { FORMAT } from '../format.ts';
import { readJson } from './files.ts';
import { loopPaths } from './paths.ts';

export type LoopRef = { id: string; name: string; checkout: string };

export type Identity = LoopRef & {
  version: typeof FORMAT;
  /** The same for all worktrees of the owner's repository. */
  key: string;
  /** The embedded database in which the workflow was last started. Null with another Temporal server. */
  database: string | null;
  /** The workflow has failed or been terminated. */
  lost?: boolean;
  createdAt: number;
  /** The id of the loop whose schedule started this one. */
  recursFrom?: string;
};

export const readIdentity = (loopId: string) => readJson<Identity>(loopPaths(loopId).identity);

/** A folder with no snapshot is a loop that is being made or removed, or was when a command was killed. */
export const isWhole = (loopId: string): boolean => existsSync(loopPaths(loopId).snapshot);
