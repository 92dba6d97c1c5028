import { z } from 'zod';
import { grouped } from '../../lists.ts';
import { type ItemSpec, type Permission, Restriction } from '../../loop/schema/plan.ts';
import { Gates } from '../../loop/schema/settings.ts';
import type { Note } from '../../loop/schema/texts.ts';
import { allGates } from '../../loop/state/checks.ts';
import { idOf } from '../../loop/state/facts.ts';
import { planFaults } from '../../loop/state/graph.ts';
import { permissionText } from '../../loop/status/question-text.ts';
import { bullets } from '../../text.ts';
import { type Background, readOnlyRole, relevantFacts } from '../brief/brief.ts';
import { codeSections, type Surroundings } from '../brief/code.ts';
import { prompt } from '../brief/prompts.ts';
import type { ToolResponse } from '../pass/agent.ts';
import { reportTool } from '../pass/report-tool.ts';
import { BacklogLabels, backlogSections, readingTools, withBacklog } from './backlog.ts';
import { amendable, type PlanSoFar } from './plan-revision.ts';
import { benchmarkFaults, type ListedItem, PlannedItem, planSection } from './proposed-item.ts';

const MAX_FILES_LISTED = 120;
const MAX_FAULTS = 20;
const MAX_FACTS = 200;

const Signoff = z.object({
  rule: Restriction,
  paths: z.array(z.string().min(1)).min(1).max(20).describe('Globs'),
  why: z.string(),
});

const Question = z.object({
  text: z.string().trim().min(1).max(4000),
  options: z.array(z.string().trim().min(1).max(300)).min(2).max(8),
  recommended: z.string().trim().describe('One of the options'),
  items: z.array(z.string()).default([]).describe('Ids that it bears on; none means all'),
});

const Lines = z.array(z.string().max(1000)).max(30).optional();

const Plan = z.object({
  report: z.string().max(50_000).describe('The code as it stands against the goal'),
  setup: z.string().trim().optional(),
  gates: Gates.default({}).describe('Name to command, such as {"test": "npm test"}'),
  fullGates: Gates.optional(),
  format: z.string().trim().optional(),
  items: z.array(PlannedItem).min(1),
  groundRules: Lines.describe('For every item'),
  signoffs: z.array(Signoff).max(20).default([]),
  questions: z.array(Question).max(20).default([]),
  facts: Lines.describe('What the agents of the items should know of the code'),
  wrongFacts: Lines.describe('Ids of facts to withdraw'),
  noticed: Lines.describe('Faults outside the goal, for the owner'),
});
export type Plan = Omit<z.infer<typeof Plan>, 'items'> & { items: ItemSpec[]; liftedRules?: string[] };

const ExtensionPlan = Plan.extend({
  liftedRules: z
    .array(z.string())
    .default([])
    .describe('Ground rules that the owner has just lifted, word for word. All others stay'),
});

const BacklogPlan = Plan.extend({ items: z.array(PlannedItem).default([]), labels: BacklogLabels });

export type DiscoveryReport = { plan: Plan } | { handoff: string };

export type DiscoveryContext = {
  files: string[];
  code: Surroundings;
  items: ListedItem[];
  /** Items that stay in the plan whatever is proposed. */
  graph: { id: string; after: string[] }[];
  extension: string | null;
  note: Note | null;
  /** Those of earlier loops, of earlier passes and of closed items. */
  facts: string[];
  planSoFar: PlanSoFar;
  signoffs?: Permission[];
  /** The owner's items as they were read, the whole plan so far, and the open questions that came with them. */
  backlog?: { given: ItemSpec[]; drafts: ItemSpec[]; questions: string[] } | undefined;
  saveFact(fact: string): Promise<void>;
  missingPrograms(commands: string[]): Promise<string[]>;
};

/** Lists every file of a small repository. For a large one, lists folders to the greatest depth that fits. */
function overview(files: string[]): string {
  if (files.length === 0) return 'None: the repository is empty.';
  let entries = files;
  for (let depth = 3; depth > 0 && entries.length > MAX_FILES_LISTED; depth--) {
    const folder = new RegExp(`^([^/]+/){1,${depth}}`);
    const groups = [...grouped(files, (file) => folder.exec(file)?.[0] ?? file)];
    entries = groups.map(([name, { length }]) => (name.endsWith('/') ? `${name} (${length} files)` : name));
  }
  return entries.join('\n');
}

async function faultsOf(plan: Plan, { checks }: Background, context: DiscoveryContext): Promise<string[]> {
  const faults = [...planFaults([...context.graph, ...plan.items]), ...benchmarkFaults(plan.items)];
  if (Object.keys({ ...plan.gates, ...allGates(checks) }).length === 0) {
    faults.push('there is no gate; give at least the command that runs the tests');
  }
  const twice = Object.keys(plan.fullGates ?? {}).find((name) => Object.hasOwn(plan.gates, name));
  if (twice) faults.push(`"${twice}" is both a gate and a full gate; keep one`);
  for (const { text, options, recommended } of plan.questions) {
    if (!options.includes(recommended)) faults.push(`"recommended" must be one of the options of "${text}"`);
  }
  const commands = [
    ...Object.values(allGates(plan)),
    plan.format ?? '',
    ...plan.items.flatMap(({ check, sameOutput, benchmark }) =>
      [check, sameOutput, benchmark].flatMap((command) => command ?? []),
    ),
  ];
  // Set-up may install what the others run.
  const missing = await context.missingPrograms(commands.map((command) => `${plan.setup ?? ''}\n${command}`));
  const notInstalled = (name: string) =>
    `"${name}" is not an installed program; set-up, gates and checks are shell commands that must run here`;
  return [...faults, ...missing.map(notInstalled)];
}

export function discoveryRole(background: Background, context: DiscoveryContext) {
  const { given = [], drafts: planned = [], questions = [] } = context.backlog ?? {};
  const schema = context.backlog ? BacklogPlan : context.extension === null ? Plan : ExtensionPlan;
  const whole = reportTool(
    'plan',
    'Hand in the plan. This ends discovery.',
    schema,
    async (input): Promise<ToolResponse<DiscoveryReport>> => {
      const merged = withBacklog(given, planned, input.items, 'labels' in input ? input.labels : []);
      const proposed = { ...input, items: merged.items };
      const faults = [...merged.faults, ...(await faultsOf(proposed, background, context))];
      if (faults.length === 0) return { report: { plan: proposed } };
      const shown = bullets(faults.slice(0, MAX_FAULTS));
      return { reply: `The plan was not taken. Fix this, and call plan again:\n${shown}` };
    },
  );
  const note = reportTool(
    'note',
    'Save one fact about the code, for later passes.',
    z.object({ fact: z.string().trim().min(1).max(1000) }),
    async ({ fact }): Promise<ToolResponse<DiscoveryReport>> => {
      await context.saveFact(fact);
      return { reply: `Saved as ${idOf(fact)}.` };
    },
  );
  const stop = reportTool(
    'stop',
    'Only when your context is nearly full: hand discovery to a fresh pass.',
    z.object({ summary: z.string().describe('What is left to look at') }),
    ({ summary }): ToolResponse<DiscoveryReport> => ({ report: { handoff: summary } }),
  );

  const owners = new Set(given.map(({ id }) => id));
  const backlog = planned.filter(({ id }) => owners.has(id));
  const drafts = context.backlog
    ? planned.filter(({ id }) => !owners.has(id)).map((spec) => ({ spec, state: 'draft' }))
    : context.items.filter(({ state }) => state === 'draft');
  const existing = context.items.filter(({ state }) => state !== 'draft');
  const { charter, checks } = background;
  const isRevision = drafts.length + backlog.length > 0;
  const plan = amendable(whole, schema, context.planSoFar);
  const { setup, format, signoffs } = (isRevision && charter.plan) || {};
  const tools = [plan, note, stop, ...readingTools<DiscoveryReport>(background, backlog)];
  return readOnlyRole('discovery', tools, background, [
    { title: 'Set-up', body: checks.setup ?? '' },
    {
      title: 'Sign-offs that stand, and need not be proposed again',
      body: bullets((context.signoffs ?? []).map(permissionText)),
      weight: 4,
    },
    { title: 'Files', body: overview(context.files), weight: 3, fence: true },
    ...codeSections(context.code),
    planSection('Items already in the loop, whose ids are taken', existing),
    { title: 'Plan only this, which the owner has added', body: context.extension ?? '' },
    ...backlogSections(background, backlog, questions),
    { title: 'Your earlier report', body: isRevision ? charter.report : '', weight: 2 },
    planSection(
      "Your earlier plan. Revise it to follow the owner's verdicts, and ask nothing that they have answered",
      drafts,
    ),
    {
      title: 'How to revise it',
      body:
        isRevision && charter.plan
          ? `${prompt('revision')}\n${JSON.stringify({ setup, format, signoffs })}`
          : '',
    },
    {
      title: 'Facts so far',
      body: relevantFacts(context.extension ?? charter.goal, context.facts, MAX_FACTS),
      weight: 8,
    },
    { title: 'Note from the last pass', body: context.note?.summary ?? '', weight: 4 },
  ]);
}
