// The arithmetic of Language Agent Tree Search (arXiv 2310.04406). The root is the first node.

export type SearchNode = {
  parent: number | null;
  /** Of this node alone, from 0 to 1. */
  score: number;
  /** Of this node and all below it. */
  visits: number;
  total: number;
};

export const ROOT: SearchNode = { parent: null, score: 0, visits: 0, total: 0 };

/** The paper's weight of exploring against exploiting. */
const EXPLORATION = 1;

export const childrenOf = (nodes: SearchNode[], parent: number): number[] =>
  nodes.flatMap((node, index) => (node.parent === parent ? [index] : []));

function pathToRoot(nodes: SearchNode[], index: number | null): number[] {
  return index === null ? [] : [index, ...pathToRoot(nodes, nodes[index]?.parent ?? null)];
}

/** Adds a leaf, and backs its score up to the root. */
export function grow<N extends SearchNode>(nodes: N[], leaf: N): N[] {
  const grown = [...nodes, leaf];
  const path = pathToRoot(grown, nodes.length);
  return grown.map((node, index) =>
    path.includes(index) ? { ...node, visits: node.visits + 1, total: node.total + leaf.score } : node,
  );
}

/** The node to expand: down from `from` by UCT, to the first that has fewer than `width` children. */
export function select(nodes: SearchNode[], width: number, from = 0): number {
  const children = childrenOf(nodes, from);
  if (children.length < width) return from;
  const bound = (index: number) => {
    const { visits, total } = nodes[index] ?? ROOT;
    return total / visits + EXPLORATION * Math.sqrt(Math.log(nodes[from]?.visits ?? 1) / visits);
  };
  const best = children.reduce((leader, child) => (bound(child) > bound(leader) ? child : leader));
  return select(nodes, width, best);
}
