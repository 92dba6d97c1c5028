import { type ItemSpec, PlanFile } from '../../loop/schema/plan.ts';
import { planFaults } from '../../loop/state/graph.ts';
import type { Document } from './document.ts';

export function readPlan(document: Document): { goal: string | null; items: ItemSpec[] } {
  const { value, errorAt } = document.read(PlanFile);
  const ids = new Map(value.items.map(({ id }) => [id.toLowerCase(), id]));
  const items = value.items.map((item) => ({
    ...item,
    after: item.after.map((id) => ids.get(id.toLowerCase()) ?? id),
  }));
  const [fault] = planFaults(items);
  if (fault) {
    const named = /^(?:the id "|item |the items form a cycle, )([\w.-]+)/.exec(fault)?.[1];
    throw errorAt(['items', items.findLastIndex(({ id }) => id === named), 'after'], `${fault}.`);
  }
  return { goal: value.goal ?? null, items };
}
