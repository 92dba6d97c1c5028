// The owner's own list of work. Discovery may label its items and add others, but cannot drop or reword them.

import type { ItemSpec } from '../schema/plan.ts';
import { inFileOrder } from '../state/graph.ts';

/** A question that came with a backlog, and its verdict if it has had one. */
export type BacklogDecision = { text: string; options: string[]; items: string[]; verdict: string | null };

/** What discovery says of some of the owner's items. Each of `ids` is an id, or a range such as "T1..T40". */
export type Labels = { ids: string[] } & Partial<
  Pick<
    ItemSpec,
    'kind' | 'size' | 'after' | 'reads' | 'check' | 'sameOutput' | 'benchmark' | 'gain' | 'gates'
  >
>;

/** With no model to tell which items are independent, each comes after the one before. */
export function asChores(items: ItemSpec[]): ItemSpec[] {
  const ordered = inFileOrder(items);
  return ordered.map((item, at) => {
    const previous = ordered[at - 1];
    return { ...item, kind: 'chore', after: previous ? [previous.id] : [] };
  });
}

/**
 * `given` is the backlog as it was read, and `drafts` the plan so far. A later label overrides an earlier one, but
 * none removes a dependency that the owner stated.
 */
export function labelled(given: ItemSpec[], drafts: ItemSpec[], labels: Labels[]) {
  const places = new Map(given.map(({ id }, at) => [id.toLowerCase(), at]));
  const drafted = new Map(drafts.map((item) => [item.id, item]));
  const items = given.map((item) => drafted.get(item.id) ?? item);
  const faults: string[] = [];

  function expand(range: string): ItemSpec[] | null {
    const [first, last = first] = range.split('..').map((id) => places.get(id.trim().toLowerCase()) ?? -1);
    return first === undefined || last === undefined || first < 0 || last < first
      ? null
      : given.slice(first, last + 1);
  }

  for (const { ids, after, ...said } of labels) {
    const defined = Object.fromEntries(Object.entries(said).filter(([, value]) => value !== undefined));
    const before = after?.flatMap((range) => expand(range)?.map(({ id }) => id) ?? [range]);
    for (const range of ids) {
      const named = expand(range);
      if (!named) faults.push(`"${range}" is no id or range of the backlog; a new item goes in "items"`);
      for (const owners of named ?? []) {
        const at = places.get(owners.id.toLowerCase()) ?? 0;
        const item = items[at] ?? owners;
        const needs = new Set([...owners.after, ...(before ?? item.after)]);
        needs.delete(owners.id);
        items[at] = { ...item, ...defined, after: [...needs] };
      }
    }
  }
  return { items, faults };
}
