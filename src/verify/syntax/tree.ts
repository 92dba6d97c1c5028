import type { SgNode } from '@ast-grep/napi';

export type Node = SgNode;

export const kindOf = (node: Node): string => String(node.kind());
export const lineOf = (node: Node): number => node.range().start.line + 1;
export const fieldOf = (node: Node | null | undefined, name: string): Node | null =>
  node?.field(name) ?? null;
export const textOf = (node: Node | null | undefined): string => node?.text() ?? '';

/** `node` itself and its descendants, where they are of one of `kinds`. */
export function findKinds(node: Node, kinds: string[]): Node[] {
  return node.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } });
}

/** Named children, without comments. Go wraps a block's statements in a list, which is opened up. */
export function partsOf(node: Node | null | undefined): Node[] {
  const parts = node?.namedChildren().filter((child) => !kindOf(child).endsWith('comment')) ?? [];
  return parts.flatMap((part) => (kindOf(part) === 'statement_list' ? partsOf(part) : part));
}

/** A Rust macro has tokens for arguments. */
export const argumentsOf = (call: Node): Node[] =>
  partsOf(fieldOf(call, 'macro') ? partsOf(call).at(-1) : fieldOf(call, 'arguments'));

/** For each kind of link in a chain of calls: the field that leads on, and the one that names the link. */
const LINKS: Record<string, [next: string, name?: string]> = {
  call: ['function'],
  call_expression: ['function'],
  member_expression: ['object', 'property'],
  attribute: ['object', 'attribute'],
  selector_expression: ['operand', 'field'],
  field_expression: ['argument', 'field'],
  qualified_identifier: ['name'],
  template_function: ['name'],
  method_invocation: ['object', 'name'],
  field_access: ['object', 'field'],
  macro_invocation: ['macro'],
  scoped_identifier: ['path', 'name'],
  generic_function: ['function'],
};
const LONGEST_CHAIN = 40;

/** In JavaScript, `t['throws']` is `t.throws`. */
const linkOf = (node: Node): (typeof LINKS)[string] | undefined =>
  fieldOf(node, 'index')?.is('string') ? ['object', 'index'] : LINKS[kindOf(node)];

/** The names along a call: `expect(a).not.toBe(1)` gives expect, not, toBe. */
export function calleeNames(call: Node): string[] {
  const names: string[] = [];
  for (let node: Node | null = call; node && names.length < LONGEST_CHAIN; ) {
    const [next, name]: [string?, string?] = linkOf(node) ?? [];
    if (name) names.push(textOf(fieldOf(node, name)).replace(/<.*|["']/gs, ''));
    if (!next) names.push(node.isLeaf() ? node.text() : '');
    // Rust's field_expression has `value` where C's has `argument`.
    node = next ? (fieldOf(node, next) ?? fieldOf(node, 'value')) : null;
  }
  return names.reverse();
}

/** The ancestors of `node` below `top`, nearest first. */
export function pathUpTo(node: Node, top: Node): Node[] {
  const ancestors = node.ancestors();
  const end = ancestors.findIndex((ancestor) => ancestor.id() === top.id());
  return ancestors.slice(0, Math.max(end, 0));
}

const NAME =
  /identifier$|^(this|super|call|call_expression|new_expression|object_creation_expression|await|await_expression)$/;

/** Whether an expression is made of literals alone. */
export function isConstant(node: Node): boolean {
  const pending = [node];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (NAME.test(kindOf(next))) return false;
    for (const part of next.namedChildren()) pending.push(part);
  }
  return true;
}

/** An expression without the parentheses around it. */
export function unwrapped(node: Node): Node {
  const isWrapper = /^(parenthesized_expression|condition_clause)$/.test(kindOf(node));
  const inner = isWrapper ? partsOf(node).at(-1) : undefined;
  return inner ? unwrapped(inner) : node;
}
