// Shows discovery the owner's document and backlog. The brief holds what fits, and a tool pages through the rest.
import { z } from 'zod';
import { type Labels, labelled } from '../../loop/phases/backlog.ts';
import { type ItemSpec, Kind, Size } from '../../loop/schema/plan.ts';
import { type Background, type BriefSection, charBudget } from '../brief/brief.ts';
import { prompt } from '../brief/prompts.ts';
import type { ReportTool, ToolResponse } from '../pass/agent.ts';
import { reportTool } from '../pass/report-tool.ts';
import { PlannedItem } from './proposed-item.ts';

const MAX_PAGE_CHARS = 12_000;

export const BacklogLabels = z
  .array(
    z.object({
      ids: z.array(z.string()).min(1).describe('Ids, or ranges such as T1..T40'),
      kind: Kind.optional(),
      size: Size.optional(),
      after: z.array(z.string()).optional().describe('Ids or ranges that must land first'),
      reads: z.array(z.string()).optional(),
      ...PlannedItem.pick({ check: true, sameOutput: true, benchmark: true, gain: true }).shape,
      gates: PlannedItem.shape.gates,
    }),
  )
  .default([])
  .describe("What you have to say of the owner's items");

/** Merges the proposed items with the owner's. If the model repeats one of the owner's items, that only labels it. */
export function withBacklog(given: ItemSpec[], drafts: ItemSpec[], proposed: ItemSpec[], labels: Labels[]) {
  const owners = new Set(given.map(({ id }) => id.toLowerCase()));
  const isOwners = ({ id }: ItemSpec) => owners.has(id.toLowerCase());
  const repeated = proposed
    .filter(isOwners)
    .map(({ id, kind, size, after, reads, check, sameOutput, benchmark, gain, gates }) => {
      const commands = { check, sameOutput, benchmark, gain, gates };
      return { ids: [id], kind, size, after, ...commands, reads: reads.length > 0 ? reads : undefined };
    });
  const { items, faults } = labelled(given, drafts, [...repeated, ...labels]);
  return { items: [...proposed.filter((item) => !isOwners(item)), ...items], faults };
}

function lineOf({ id, title, kind, after }: ItemSpec): string {
  const marks = [kind !== 'change' && kind, after.length > 0 && `after ${after.join(' ')}`].filter(Boolean);
  return `${id}${marks.length > 0 ? ` (${marks.join(', ')})` : ''}: ${title}`;
}

const indented = (text: string) => text && `\n${text.replace(/^(?=.)/gm, '  ')}`;
const inFull = (items: ItemSpec[]) => items.map((item) => lineOf(item) + indented(item.details)).join('\n');

export function backlogSections(
  background: Background,
  items: ItemSpec[],
  questions: string[],
): BriefSection[] {
  if (items.length === 0) return [];
  const whole = inFull(items);
  const fits = whole.length <= charBudget(MAX_PAGE_CHARS, background);
  return [
    { title: 'The owner brought a backlog', body: prompt('backlog') },
    {
      title: `The backlog: ${items.length} items${fits ? '' : ', titles only'}`,
      body: fits ? whole : items.map(lineOf).join('\n'),
      weight: 16,
    },
    { title: 'Questions that the owner is asked already', body: questions.join('\n\n'), weight: 2 },
  ];
}

const Page = z.object({
  part: z.string().describe('"document", "titles", "details", or the id of one item'),
  page: z.int().min(1).default(1),
});

/** No tool is offered if the owner gave only a goal. */
export function readingTools<Report>(background: Background, items: ItemSpec[]): ReportTool<Report>[] {
  const { document = '' } = background.charter;
  if (document === '' && items.length === 0) return [];
  const parts = new Map([
    ...items.map((item) => [item.id.toLowerCase(), () => inFull([item])] as const),
    ['document', () => document],
    ['titles', () => items.map(lineOf).join('\n')],
    ['details', () => inFull(items)],
  ]);
  const size = charBudget(MAX_PAGE_CHARS, background);
  const description = "Read the owner's document or backlog, where the brief leaves some out.";
  const read = reportTool('backlog', description, Page, ({ part, page }): ToolResponse<Report> => {
    const text = parts.get(part.trim().toLowerCase())?.();
    if (!text) return { reply: `There is no "${part.slice(0, 64)}" to read.` };
    const shown = text.slice((page - 1) * size, page * size);
    return { reply: `${shown}\n[Page ${page} of ${Math.ceil(text.length / size)}]` };
  });
  return [read];
}
