import { z } from 'zod';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import { bullets, paragraphs } from '../../text.ts';
import { type Attempt, type Background, itemSection, readOnlyRole } from '../brief/brief.ts';
import { diffSection } from '../brief/diff.ts';
import { promptLine } from '../brief/prompts.ts';
import { reportTool } from '../pass/report-tool.ts';

const ReviewReport = z.object({
  reasons: z.string().max(20_000).default('').describe('What you checked, or what must change'),
  approve: z.boolean(),
  test: z
    .object({ path: z.string().max(300), text: z.string().max(20_000) })
    .optional()
    .describe('A new test file that fails on this change'),
  harmless: z
    .array(z.object({ mutant: z.number(), reason: z.string().max(2000) }))
    .optional()
    .describe('Surviving mutants, by number, that are equivalent or trivial'),
});
export type ReviewReport = z.infer<typeof ReviewReport>;

const review = reportTool('review', 'Give your verdict. This ends the review.', ReviewReport, (report) => ({
  report,
}));

type ReviewedChange = {
  item: ItemSpec;
  summary: string;
  patch: string;
  unproven: boolean;
  attempts: Attempt[];
  survivors: string[];
  sharedLiterals: string[];
  /** What became of the tests that reviewers handed in before. */
  earlierTests: string[];
};

export function reviewRole(background: Background, change: ReviewedChange) {
  const { item, summary, patch, unproven, attempts } = change;
  const objections = attempts.flatMap(({ isReview, detail }) => (isReview ? detail : []));
  const survivors = change.survivors.map((text, index) => `${index + 1}. ${text}`).join('\n');
  const role = readOnlyRole('review', [review], background, [
    itemSection(item),
    {
      title: 'Earlier reviews of this item, oldest first. Check that each point is met, or was mistaken',
      body: paragraphs(...new Set(objections)),
      weight: 4,
      fence: true,
    },
    { title: "The author's summary", body: summary, weight: 1, fence: true },
    { title: 'Proof', body: unproven ? promptLine('proofs', 'unproven') : '' },
    { title: 'Mutants', body: survivors && promptLine('proofs', 'harmless') },
    { title: 'Mutants that survive', body: survivors, weight: 6, fence: true },
    {
      title: 'Literals that the new code shares with the tests',
      body: change.sharedLiterals.join('\n'),
      weight: 2,
      fence: true,
    },
    { title: 'Tests from earlier reviews', body: bullets(change.earlierTests), weight: 2, fence: true },
    diffSection('The change (`git diff HEAD` shows all of it)', patch || 'None.', 20),
  ]);
  return { ...role, access: 'scratch' as const };
}
