import { z } from 'zod';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import { reportTool } from '../pass/report-tool.ts';
import { type Background, itemSection, readOnlyRole } from './brief.ts';
import { promptLine } from './prompts.ts';

const Review = z.object({
  reasons: z.string().max(20_000).default('').describe('What you checked, or what must change'),
  approve: z.boolean(),
});
export type Review = z.infer<typeof Review>;

const review = reportTool('review', 'Give your verdict. This ends the review.', Review, (report) => ({
  report,
}));

type ReviewedChange = { item: ItemSpec; summary: string; patch: string; unproven: boolean };

export function reviewRole(background: Background, { item, summary, patch, unproven }: ReviewedChange) {
  return readOnlyRole('review', [review], background, [
    itemSection(item),
    { title: "The author's summary", body: summary, weight: 1, fence: true },
    { title: 'Proof', body: unproven ? promptLine('proofs', 'unproven') : '' },
    {
      title: 'The change (`git diff HEAD` shows all of it)',
      body: patch || 'None.',
      weight: 20,
      fence: true,
    },
  ]);
}
