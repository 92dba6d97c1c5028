import { parse, resolve } from 'node:path';
import { planFaults } from '../../loop/graph.ts';
import { type ItemSpec, PlanFile } from '../../loop/plan.ts';
import { parseDocument } from './document.ts';
import { readSource } from './text.ts';

export type Plan = { goal: string; items: ItemSpec[] };

const MOST_MEGABYTES = 8;

/** `from` is a YAML or JSON file, or "-" for standard input. A plan with no goal gets one from its name. */
export async function readPlan(cwd: string, from: string): Promise<Plan> {
  const source = await (from === '-'
    ? readSource('standard input', process.stdin, MOST_MEGABYTES)
    : readSource(from, resolve(cwd, from), MOST_MEGABYTES));
  const { value, mistakeAt } = parseDocument(source, PlanFile);

  const ids = new Map(value.items.map(({ id }) => [id.toLowerCase(), id]));
  const items = value.items.map((item) => ({
    ...item,
    after: item.after.map((id) => ids.get(id.toLowerCase()) ?? id),
  }));
  const [fault] = planFaults(items);
  if (fault) {
    const named = /^(?:the id "|item |the items form a cycle, )([\w.-]+)/.exec(fault)?.[1];
    throw mistakeAt(['items', items.findLastIndex(({ id }) => id === named), 'after'], `${fault}.`);
  }
  const name = from === '-' ? 'plan' : parse(from).name.replace(/[-_]+/g, ' ');
  return { goal: value.goal ?? name.replace(/^./, (first) => first.toUpperCase()), items };
}
