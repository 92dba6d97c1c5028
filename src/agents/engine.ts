import type { Gates } from '../loop/schema/settings.ts';

export type TrackedFile = { path: string; blob: string };

/** What the engine does for an agent's tools. It reads snapshots, and never the workspace's own `.git`. */
export type Engine = {
  /** The files that the loop had when the pass began. They decide which tools are worth offering. */
  paths(): Promise<string[]>;
  /** The id of the workspace's tree, as it is now. */
  tree(): Promise<string>;
  files(): Promise<TrackedFile[]>;
  /** By blob. Files that are binary, or longer than `maxBytes`, are left out. */
  texts(blobs: string[], maxBytes: number): Promise<Map<string, string>>;
  /** A folder for what `retrieve` has learnt, which the loop's passes share. */
  indexFolder: string;
  parses(path: string): boolean;
  /** The lines that do not parse, or null if the file cannot be checked. */
  syntaxFaults(path: string, text: string): Promise<number[] | null>;
  /** Present where the loop has no gates yet: those that the tree, as it is now, would be held to. */
  inferGates?: (() => Promise<Gates>) | undefined;
  /** Present in a work pass. Each gives words for the model. */
  git?: Git | undefined;
};

export type Git = {
  diff(shows: (path: string) => boolean, maxBytes: number): Promise<string>;
  log(path: string | undefined): Promise<string>;
  commit(message: string): Promise<string>;
  merge(): Promise<string>;
  /** Present only where the owner has turned it on. */
  push?: (() => Promise<string>) | undefined;
};
