import type { ItemSpec } from '../../loop/plan.ts';
import type { Checks } from '../../loop/texts.ts';
import type { FileChange } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';

/** The change under inspection. */
export type Subject = {
  repo: Repository;
  base: string;
  commit: string;
  item: ItemSpec;
  checks: Checks;
  changes: FileChange[];
  isTest: (path: string) => boolean;
};
