import { z } from 'zod';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import { paragraphs } from '../../text.ts';
import { reportTool } from '../pass/report-tool.ts';
import { type Attempt, type Background, itemSection, readOnlyRole } from './brief.ts';
import { diffSection } from './diff.ts';
import { promptLine } from './prompts.ts';

const Review = z.object({
  reasons: z.string().max(20_000).default('').describe('What you checked, or what must change'),
  approve: z.boolean(),
});
export type Review = z.infer<typeof Review>;

const review = reportTool('review', 'Give your verdict. This ends the review.', Review, (report) => ({
  report,
}));

type ReviewedChange = {
  item: ItemSpec;
  summary: string;
  patch: string;
  unproven: boolean;
  attempts: Attempt[];
};

export function reviewRole(background: Background, change: ReviewedChange) {
  const { item, summary, patch, unproven, attempts } = change;
  const objections = attempts.flatMap(({ isReview, detail }) => (isReview ? detail : []));
  return readOnlyRole('review', [review], background, [
    itemSection(item),
    {
      title: 'Earlier reviews of this item, oldest first. Check that each point is met, or was mistaken',
      body: paragraphs(...new Set(objections)),
      weight: 4,
      fence: true,
    },
    { title: "The author's summary", body: summary, weight: 1, fence: true },
    { title: 'Proof', body: unproven ? promptLine('proofs', 'unproven') : '' },
    diffSection('The change (`git diff HEAD` shows all of it)', patch || 'None.', 20),
  ]);
}
