// The optional tree search, tried before an item parks. Each node is a failed attempt. An attempt from a node is an
// ordinary pass, so it is budgeted, resumed, reviewed and verified like any other, and the first to land wins.
import type { Item, Loop, Search } from '../schema/loop.ts';
import { itemOf, updateHistory, updateItem, updateRetries } from '../state/items.ts';
import { KINDS } from '../state/kinds.ts';
import { childrenOf, grow, ROOT, select } from './search-tree.ts';

/** The root, and the work that was stuck. */
const GIVEN_NODES = 2;

/** A merge cannot start from nothing, since its work holds the owner's commits. */
export function maySearch({ config }: Loop, { kind, origin, retries }: Item): boolean {
  return config.search !== undefined && !retries.searched && KINDS[kind].lands && origin.is !== 'merge';
}

/** The gates count twice as much as the reviewer. */
function scoreOf({ config }: Loop, { latest, history }: Item): number {
  const gates = history.failures?.at(-1)?.passing ?? 0;
  return config.review ? (2 * gates + Number(latest.reviewed ?? false)) / 3 : gates;
}

/** Adds the attempt that has just failed to the tree. The first one starts the tree, under a root with no work. */
export function recordAttempt(loop: Loop, id: string): Loop {
  const item = itemOf(loop, id);
  const { nodes, expanding }: Search = item.history.search ?? { nodes: [ROOT], expanding: 0 };
  const { work, note } = item.latest;
  const failure = item.history.failures?.at(-1);
  const leaf = { ...ROOT, parent: expanding, score: scoreOf(loop, item), work, note, failure };
  return updateHistory(loop, id, { search: { nodes: grow(nodes, leaf), expanding } });
}

export const attemptsMade = ({ nodes }: Search): number => nodes.length - GIVEN_NODES;

/** In a search, gives the item a node's work to start from, with the failures of that node and of its children. */
export function prepareAttempt(loop: Loop, id: string): Loop {
  const { search, failures } = itemOf(loop, id).history;
  if (!search) return loop;
  const width = loop.config.search?.width ?? 1;
  // The newest node's failure has gained a reflection since it was recorded.
  const nodes = search.nodes.map((node) =>
    node === search.nodes.at(-1) ? { ...node, failure: failures?.at(-1) } : node,
  );
  const isExpanded = childrenOf(nodes, search.expanding).length >= width;
  const expanding = isExpanded ? select(nodes, width) : search.expanding;
  const told = [...childrenOf(nodes, expanding), expanding].flatMap((index) => nodes[index]?.failure ?? []);
  return updateHistory(startFrom(loop, id, nodes[expanding]), id, {
    search: { nodes, expanding },
    failures: told,
  });
}

/** The item keeps the best work that was found, for the owner to see and for any retry to start from. */
export function endSearch(loop: Loop, id: string, { nodes }: Search): Loop {
  const best = nodes.reduce((leader, node) => (node.score >= leader.score ? node : leader));
  const ended = updateRetries(startFrom(loop, id, best), id, { searched: true });
  return updateHistory(ended, id, { search: undefined, failures: best.failure ? [best.failure] : [] });
}

const startFrom = (loop: Loop, id: string, node: Search['nodes'][number] | undefined): Loop =>
  updateItem(loop, id, () => ({ latest: { work: node?.work, note: node?.note, failed: true } }));
