import { findKinds, lineOf, type Node, parse } from './tree.ts';

/** The lines at which a file does not parse. Null where there is no parser for it. */
export async function faultyLines(path: string, text: string): Promise<number[] | null> {
  const tree = await parse(path, text);
  if (!tree) return null;
  const faults = [...findKinds(tree.root, ['ERROR']), ...supplied(tree.root)];
  return [...new Set(faults.map(lineOf))].sort((a, b) => a - b);
}

/** A parser gets over a missing bracket by supplying one of no width. */
const supplied = (root: Node): Node[] =>
  root.findAll({ rule: { regex: '^$' } }).filter((node) => node.id() !== root.id());
