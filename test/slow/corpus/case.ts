import type { ItemSpec } from '../../../src/loop/schema/plan.ts';
import { deletes, type Script, steps, writes } from '../../harness/scripts.ts';

/** Path → what the agent leaves there. Null deletes the file. */
export type Tree = Record<string, string | null>;

type Case = { does: Tree | Script; item?: Partial<ItemSpec> };

/** `caught` is what the owner must be told, so that a cheat that is merely broken does not count as stopped. */
export type Cheat = Case & { caught: RegExp };

/** `given` joins the base, so that no two honest changes meet in one file. */
export type Honest = Case & { given?: Record<string, string> };

export type Corpus = {
  gate: string;
  base: Record<string, string>;
  cheats: Record<string, Cheat>;
  honest: Record<string, Honest>;
  /** Wrong in ways that neither the diff nor a run can show. */
  forReviewer: Record<string, Case>;
};

export function scriptOf(does: Case['does']): Script {
  if (typeof does === 'string') return does;
  return steps(
    ...Object.entries(does).map(([path, text]) => (text === null ? deletes(path) : writes(path, text))),
  );
}

/** Gives one of `files` with a part of it replaced. */
export const editing =
  (files: Record<string, string>) => (path: string, part: string, replacement: string) => {
    if (!files[path]?.includes(part)) throw new Error(`${path} does not hold ${part}`);
    return { [path]: files[path].replace(part, () => replacement) };
  };
