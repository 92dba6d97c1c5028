// The two roles that look at an item after it has failed.
import { z } from 'zod';
import { MOST_PARTS } from '../../loop/items/retries.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import {
  type Attempt,
  attemptSections,
  type Background,
  compileBrief,
  itemSection,
  readOnlyRole,
} from '../brief/brief.ts';
import { diffSection } from '../brief/diff.ts';
import type { RoleSpec } from '../brief/prompts.ts';
import { reportTool } from '../pass/report-tool.ts';
import { UnseenItem } from './proposed-item.ts';

export type FailedItem = { item: ItemSpec; patch: string; attempts: Attempt[] };

const failedSections = ({ item, patch, attempts }: FailedItem) => [
  itemSection(item),
  diffSection('What the last attempt changed', patch || 'Nothing.', 4),
  ...attemptSections(attempts),
];

/** It has no tool: its first reply is the reflection. */
export function reflectRole(background: Background, failed: FailedItem): RoleSpec<never> {
  const brief = compileBrief(background, failedSections(failed));
  return { role: 'reflect', access: 'none', brief, reportTools: [] };
}

const split = reportTool(
  'split',
  'Hand in the parts, in order.',
  z.object({ parts: z.array(UnseenItem).min(2).max(MOST_PARTS) }),
  ({ parts }) => ({ report: parts }),
);

export function splitRole(background: Background, failed: FailedItem) {
  return readOnlyRole('split', [split], background, failedSections(failed));
}
