import { prose } from '../../github/text.ts';
import { bullets, fenced, paragraphs } from '../../text.ts';
import type { Review, ReviewedItem } from '../review/review.ts';
import type { Risk } from '../review/risks.ts';

/** GitHub takes 65,536 characters. */
const MAX_BODY_LENGTH = 60_000;

const riskText = ({ subject, path, line, text }: Risk): string =>
  [subject, path && line ? `${path}:${line}` : path, text].filter(Boolean).join(': ');

export function bodyOf({ status, items, risks, noticed }: Review, closing: string[]): string {
  const perItem = (linesOf: (item: ReviewedItem) => string[]) =>
    items.flatMap((item) => linesOf(item).map((line) => `${item.id}: ${line}`));
  const sections: Record<string, string[]> = {
    ...Object.fromEntries(
      risks.flatMap(({ title, isMinor, entries }) => (isMinor ? [] : [[title, entries.map(riskText)]])),
    ),
    Items: perItem(({ title, commit, proof, unproven }) => [
      `${title} (${commit ?? 'no commit'}): ${unproven ? 'unproven' : proof}`,
    ]),
    Noticed: noticed.map(({ item, text }) => `${item}: ${text}`),
  };
  const lists = Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [`## ${title}\n\n${bullets(lines.map(prose))}`] : [],
  );
  const body = paragraphs(fenced(status.goal), closing.join('\n'), ...lists);
  if (body.length <= MAX_BODY_LENGTH) return body;
  return `${body.slice(0, body.lastIndexOf('\n', MAX_BODY_LENGTH))}\n\n…`;
}
