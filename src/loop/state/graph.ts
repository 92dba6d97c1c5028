// The plan as a graph of dependencies.
import type { Size } from '../schema/plan.ts';

type GraphNode = { id: string; after: string[] };

export const MOST_ITEMS = 2000;
const MOST_DEPENDENCIES = 20_000;

/** Rough durations, relative to each other. */
export const WEIGHT: Record<Size, number> = { small: 1, medium: 2, large: 5 };

/** Dependencies come before their dependents. Nodes in or behind a cycle are left out. */
function inOrder<N extends GraphNode>(nodes: N[]): N[] {
  const known = new Set(nodes.map((node) => node.id));
  const unmet = new Map(nodes.map((node) => [node.id, new Set(node.after.filter((id) => known.has(id)))]));
  const dependents = new Map(nodes.map((node): [string, N[]] => [node.id, []]));
  for (const node of nodes) for (const id of unmet.get(node.id) ?? []) dependents.get(id)?.push(node);

  const ordered = nodes.filter((node) => unmet.get(node.id)?.size === 0);
  for (const node of ordered) {
    for (const dependent of dependents.get(node.id) ?? []) {
      const waiting = unmet.get(dependent.id);
      if (waiting?.delete(node.id) && waiting.size === 0) ordered.push(dependent);
    }
  }
  return ordered;
}

/** The listed order, except that each node comes after its dependencies. There must be no cycle. */
export function inFileOrder<N extends GraphNode>(nodes: N[]): N[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const placed = new Set<N>();
  const place = (node: N | undefined) => {
    if (!node || placed.has(node)) return;
    for (const id of node.after) place(byId.get(id));
    placed.add(node);
  };
  nodes.forEach(place);
  return [...placed];
}

/** These ids, and those of every node that comes after one of them, directly or not. */
export function withDependents(nodes: GraphNode[], ids: string[]): string[] {
  if (ids.length === 0) return [];
  const next = new Map(nodes.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, after } of nodes) for (const earlier of after) next.get(earlier)?.push(id);
  const reached = new Set(ids);
  for (const one of reached) for (const later of next.get(one) ?? []) reached.add(later);
  return [...reached];
}

function findCycle(nodes: GraphNode[]): string[] | null {
  const stuck = new Map(nodes.map((node) => [node.id, node]));
  for (const node of inOrder(nodes)) stuck.delete(node.id);

  const path: string[] = [];
  let [id] = stuck.keys();
  while (id !== undefined && !path.includes(id)) {
    path.push(id);
    id = stuck.get(id)?.after.find((next) => stuck.has(next));
  }
  return id === undefined ? null : [...path.slice(path.indexOf(id)), id];
}

/** Each fault says how to fix it, to the owner or to a model. */
export function planFaults(nodes: GraphNode[]): string[] {
  if (nodes.length > MOST_ITEMS) {
    return [`the plan has ${nodes.length} items, and a loop takes at most ${MOST_ITEMS}; split it in two`];
  }
  if (nodes.reduce((sum, node) => sum + node.after.length, 0) > MOST_DEPENDENCIES) {
    return [`the plan has over ${MOST_DEPENDENCIES} dependencies; list only the direct ones`];
  }
  const faults: string[] = [];
  const seen = new Set<string>();
  for (const { id } of nodes) {
    // Ids name refs and folders, and many file systems ignore letter case.
    if (seen.has(id.toLowerCase())) faults.push(`the id "${id}" is used twice; give each item its own`);
    seen.add(id.toLowerCase());
  }
  const known = new Set(nodes.map((node) => node.id));
  for (const { id, after } of nodes) {
    for (const missing of after.filter((dependency) => !known.has(dependency))) {
      faults.push(`item ${id} comes after "${missing}", which is not the id of any item`);
    }
  }
  const cycle = faults.length === 0 ? findCycle(nodes) : null;
  return cycle ? [`the items form a cycle, ${cycle.join(' → ')}; remove one "after"`] : faults;
}

/** For each item, its weight plus that of the longest chain of items that wait for it. */
export function chainLengths(nodes: (GraphNode & { size: Size })[]): Map<string, number> {
  const lengths = new Map<string, number>();
  const behind = new Map<string, number>();
  for (const node of inOrder(nodes).reverse()) {
    const length = WEIGHT[node.size] + (behind.get(node.id) ?? 0);
    lengths.set(node.id, length);
    for (const id of node.after) behind.set(id, Math.max(behind.get(id) ?? 0, length));
  }
  return lengths;
}
