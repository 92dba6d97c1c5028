import { z } from 'zod';
import { reportTool } from '../pass/report-tool.ts';
import { type Background, readOnlyRole } from './brief.ts';
import { type ListedItem, planSection, UnseenItem } from './proposed-item.ts';

const gaps = reportTool(
  'gaps',
  'Hand in what is missing. This ends the audit.',
  z.object({ items: z.array(UnseenItem).max(10) }),
  ({ items }) => ({ report: items }),
);

export function auditRole(background: Background, items: ListedItem[], changed: string[]) {
  return readOnlyRole('audit', [gaps], background, [
    planSection('The plan', items),
    { title: 'Files that the loop changed', body: changed.join('\n'), weight: 3, fence: true },
  ]);
}
