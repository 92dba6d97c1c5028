import type { Checks } from '../../loop/schema/texts.ts';

/** One folder of a repository. Paths are relative to it. */
export type Project = {
  paths: string[];
  has(path: string): boolean;
  /** The text of a manifest, or "" if there is none. */
  text(path: string): string;
  /** Whether the owner has this program. */
  canRun(program: string): boolean;
  /** The owner's own set-up will run in place of the inferred one. */
  hasSetup: boolean;
};

export type Ecosystem = {
  /** Any of these makes a folder a project. */
  manifests: string[];
  /** Null if there is nothing to run. */
  checks(project: Project): Checks | null;
  /** Whether the project's commands also test the one in `folder`, which is below it. By default they do. */
  covers?(project: Project, folder: string): boolean;
};
