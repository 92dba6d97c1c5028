// The ladder's optional last rung. Each node is a failed attempt's snapshot. An attempt from one is an ordinary pass,
// so it is budgeted, resumed, reviewed and verified like any other, and the first that lands is the winner.

import type { Item, Loop, Search } from '../schema/loop.ts';
import { itemOf, updateTrail } from '../state/items.ts';
import { childrenOf, grow, ROOT, select } from './search-tree.ts';

/** The root, and the work that was stuck. */
const GIVEN_NODES = 2;

/** A merge cannot start afresh, since its work holds the owner's commits. */
export function maySearch({ terms }: Loop, { kind, origin, trail }: Item): boolean {
  return (
    terms.search !== undefined && trail.search === undefined && kind !== 'study' && origin.is !== 'merge'
  );
}

/** The gates count twice as much as the reviewer. */
function scoreOf({ terms }: Loop, { failures, reviewed }: Item['trail']): number {
  const gates = failures?.at(-1)?.passing ?? 0;
  return terms.review ? (2 * gates + Number(reviewed ?? false)) / 3 : gates;
}

/** Puts the attempt that has just failed in the tree. The first one plants it, under a root with no work at all. */
export function recordAttempt(loop: Loop, id: string): Loop {
  const { trail } = itemOf(loop, id);
  const { nodes, expanding }: Search = trail.search ?? { nodes: [ROOT], expanding: 0 };
  const { work, note, failures } = trail;
  const score = scoreOf(loop, trail);
  const leaf = { ...ROOT, parent: expanding, score, work, note, failure: failures?.at(-1) };
  return updateTrail(loop, id, { search: { nodes: grow(nodes, leaf), expanding } });
}

export const attemptsMade = ({ nodes }: Search): number => nodes.length - GIVEN_NODES;

/** Sets the item up for its next attempt: a node's snapshot, its failure, and what its other children came to. */
export function branch(loop: Loop, id: string): Loop {
  const { search, failures } = itemOf(loop, id).trail;
  if (!search) return loop;
  const width = loop.terms.search?.width ?? 1;
  // The newest node's failure has been reflected on since it was recorded.
  const nodes = search.nodes.map((node) =>
    node === search.nodes.at(-1) ? { ...node, failure: failures?.at(-1) } : node,
  );
  const isExpanded = childrenOf(nodes, search.expanding).length >= width;
  const expanding = isExpanded ? select(nodes, width) : search.expanding;
  const told = [...childrenOf(nodes, expanding), expanding].flatMap((index) => nodes[index]?.failure ?? []);
  const next = takeUp(loop, id, nodes[expanding]);
  return updateTrail(next, id, { search: { nodes, expanding }, failures: told });
}

/** The item keeps the best work that was found, for the owner to see and for any retry to start from. */
export function endSearch(loop: Loop, id: string, { nodes }: Search): Loop {
  const best = nodes.reduce((leader, node) => (node.score >= leader.score ? node : leader));
  return updateTrail(takeUp(loop, id, best), id, {
    search: null,
    failures: best.failure ? [best.failure] : [],
  });
}

function takeUp(loop: Loop, id: string, node: Search['nodes'][number] | undefined): Loop {
  const unestablished = { proof: undefined, reviewed: undefined, objection: undefined, idled: false };
  return updateTrail(loop, id, { work: node?.work, note: node?.note, ...unestablished });
}
