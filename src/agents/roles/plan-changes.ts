// The two roles that change a running plan: steering by the owner, and the audit.
import { z } from 'zod';
import { planFaults } from '../../loop/state/graph.ts';
import { bullets } from '../../text.ts';
import { type Background, readOnlyRole } from '../brief/brief.ts';
import { diffSection } from '../brief/diff.ts';
import type { ToolResponse } from '../pass/agent.ts';
import { reportTool } from '../pass/report-tool.ts';
import { benchmarkFaults, type ListedItem, ProposedItem, planSection, UnseenItem } from './proposed-item.ts';

const Ids = z.array(z.string()).default([]);

const Steer = z.object({
  summary: z.string().max(4000).describe('The change in a sentence or two, for the owner'),
  add: z.array(ProposedItem).max(100).default([]),
  edit: z.array(ProposedItem).max(100).default([]),
  drop: Ids,
  first: Ids.describe('Ids to do before the others'),
});
export type Steer = z.infer<typeof Steer>;

type Steering = { words: string; items: ListedItem[]; graph: { id: string; after: string[] }[] };

function faultsOf({ add, edit, drop, first }: Steer, { items, graph }: Steering): string[] {
  const changeable = items
    .filter(({ state }) => state !== 'done' && state !== 'dropped')
    .map(({ spec }) => spec.id);
  const known = first.filter((id) => !add.some((item) => item.id === id));
  const strays = [...edit.map(({ id }) => id), ...drop, ...known].filter((id) => !changeable.includes(id));
  const edited = graph.map((node) => edit.find(({ id }) => id === node.id) ?? node);
  return [
    ...strays.map((id) => `${id} is not an unfinished item`),
    ...planFaults([...edited, ...add]),
    ...benchmarkFaults([...add, ...edit]),
  ];
}

export function steerRole(background: Background, steering: Steering) {
  const change = reportTool('change', 'Hand in the change of plan.', Steer, (steer): ToolResponse<Steer> => {
    const faults = faultsOf(steer, steering);
    if (faults.length === 0) return { report: steer };
    return { reply: `Fix this, and call again:\n${bullets(faults)}` };
  });
  return readOnlyRole('steer', [change], background, [
    planSection('The plan', steering.items),
    { title: 'The owner now says', body: steering.words },
  ]);
}

const Clause = z.object({
  quote: z.string().describe("The goal's own words"),
  items: Ids.describe('Ids of the items that answer it'),
  tests: Ids.describe('Names of their tests that show it'),
});

const gaps = reportTool(
  'gaps',
  'Hand in what is missing. This ends the audit.',
  z.object({ items: z.array(UnseenItem).max(10), clauses: z.array(Clause).default([]) }),
  (report) => ({ report }),
);

export function auditRole(background: Background, items: ListedItem[], base: string, patch: string) {
  return readOnlyRole('audit', [gaps], background, [
    planSection('The plan', items),
    {
      title: 'The base',
      body: `The loop began at commit ${base}. \`git diff ${base} HEAD\` shows all that it did.`,
    },
    diffSection('What the loop changed', patch, 12),
  ]);
}
