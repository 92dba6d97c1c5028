// Lets discovery amend a plan, whether the owner or the engine sent it back, without typing all of it again.
import { z } from 'zod';
import type { ReportTool, ToolResponse } from '../pass/agent.ts';
import { parseArguments } from '../pass/report-tool.ts';

/** A plan as a model wrote it. It is checked only once it is whole. */
export type RawPlan = Record<string, unknown>;

const Items = z.array(z.looseObject({ id: z.string() }));
const Amendment = z.looseObject({
  items: Items.optional(),
  edit: Items.default([]),
  drop: z.array(z.string()).default([]),
});

const AMENDING = {
  edit: z
    .array(z.looseObject({ id: z.string() }))
    .optional()
    .describe('In a revision: new items, and for others the id and the fields that change'),
  drop: z.array(z.string()).optional().describe('In a revision: ids'),
};

/** With `items` the plan is whole, and keeps only its report and gates. Without, all that is left out stays. */
function amended(base: RawPlan | undefined, { edit, drop, ...given }: z.infer<typeof Amendment>) {
  const isWhole = Boolean(given.items?.length);
  const kept = isWhole ? { report: base?.report, gates: base?.gates } : base;
  const before = (isWhole ? given.items : Items.safeParse(base?.items).data) ?? [];
  const isNew = (id: string) => !before.some((item) => item.id === id);
  const edited = before.map((item) => Object.assign({}, item, ...edit.filter(({ id }) => id === item.id)));
  const items = [...edited, ...edit.filter(({ id }) => isNew(id))].filter(({ id }) => !drop.includes(id));
  const stated = Object.entries(given).filter(([, value]) => value !== null);
  return { plan: { ...kept, ...Object.fromEntries(stated), items }, strays: drop.filter(isNew) };
}

export type PlanSoFar = { read(): RawPlan | undefined; save(plan: RawPlan): Promise<void> };

export function amendable<Report>(
  tool: ReportTool<Report>,
  whole: z.ZodObject,
  soFar: PlanSoFar,
): ReportTool<Report> {
  async function receive(input: unknown): Promise<ToolResponse<Report>> {
    const parsed = parseArguments(tool.name, Amendment, input);
    if ('reply' in parsed) return parsed;
    const { plan, strays } = amended(soFar.read(), parsed.input);
    if (strays.length > 0)
      return { reply: `Error: the plan has no item ${strays.join(', ')} that you can drop.` };
    const response = await tool.receive(plan);
    if ('report' in response) return response;
    await soFar.save(plan);
    return {
      reply: `${response.reply}\nWhat you sent is kept. Leave out "items", and send only what changes, with "edit" and "drop".`,
    };
  }
  const optional = { report: whole.shape.report.optional(), items: whole.shape.items.optional() };
  return { ...tool, parameters: whole.extend({ ...optional, ...AMENDING }), receive };
}
