import type { SgNode } from '@ast-grep/napi';
import { parsers } from '../../parsers.ts';

export type Node = SgNode;
export type Language = 'javascript' | 'python' | 'go' | 'cpp';
export type Tree = { language: Language; root: Node };

/** Longer files are generated or minified, and their trees would take hundreds of megabytes. */
const LONGEST_SOURCE = 500_000;

const PARSERS: [RegExp, Language, parser: string][] = [
  [/\.[cm]?ts$/i, 'javascript', 'TypeScript'],
  [/\.([cm]?js|[jt]sx)$/i, 'javascript', 'Tsx'],
  [/\.py$/i, 'python', 'python'],
  [/\.go$/i, 'go', 'go'],
  [/\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/i, 'cpp', 'cpp'],
];

const parserFor = (path: string) => PARSERS.find(([extension]) => extension.test(path));
export const languageOf = (path: string): Language | null => parserFor(path)?.[1] ?? null;

/** Null for a language that has no parser here, and for a file too long to parse. */
export async function parse(path: string, text: string): Promise<Tree | null> {
  const [, language, parser] = parserFor(path) ?? [];
  if (!language || !parser || text.length > LONGEST_SOURCE) return null;
  return { language, root: (await parsers().parseAsync(parser, text)).root() };
}

/** The lines at which a file does not parse. Null where there is no parser for it. */
export async function faultyLines(path: string, text: string): Promise<number[] | null> {
  const root = (await parse(path, text))?.root;
  if (!root) return null;
  // The parser recovers from a missing bracket by inserting a node of zero width.
  const supplied = root.findAll({ rule: { regex: '^$' } }).filter((node) => node.id() !== root.id());
  return [...new Set([...findKinds(root, ['ERROR']), ...supplied].map(lineOf))].sort((a, b) => a - b);
}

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
  const parts = node?.namedChildren().filter((child) => !child.is('comment')) ?? [];
  return parts.flatMap((part) => (kindOf(part) === 'statement_list' ? partsOf(part) : part));
}

export const argumentsOf = (call: Node): Node[] => partsOf(fieldOf(call, 'arguments'));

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
};
const LONGEST_CHAIN = 40;

/** In JavaScript, `t['throws']` is `t.throws`. */
const linkOf = (node: Node): (typeof LINKS)[string] | undefined =>
  fieldOf(node, 'index')?.is('string') ? ['object', 'index'] : LINKS[kindOf(node)];

/** The names along a call: `expect(a).not.toBe(1)` gives expect, not, toBe. */
export function namesOf(call: Node): string[] {
  const names: string[] = [];
  for (let node: Node | null = call; node && names.length < LONGEST_CHAIN; ) {
    const [next, name]: [string?, string?] = linkOf(node) ?? [];
    if (name) names.push(textOf(fieldOf(node, name)).replace(/<.*|["']/gs, ''));
    if (!next) names.push(node.isLeaf() ? node.text() : '');
    node = next ? fieldOf(node, next) : null;
  }
  return names.reverse();
}

/** The ancestors of `node` below `top`, nearest first. */
export function pathUpTo(node: Node, top: Node): Node[] {
  const ancestors = node.ancestors();
  const end = ancestors.findIndex((ancestor) => ancestor.id() === top.id());
  return ancestors.slice(0, Math.max(end, 0));
}

const NAME = /identifier$|^(this|super|call|call_expression|new_expression|await|await_expression)$/;

/** Whether an expression is made of literals alone. */
export function isConstant(node: Node): boolean {
  const pending = [node];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (NAME.test(kindOf(next))) return false;
    for (const part of next.namedChildren()) pending.push(part);
  }
  return true;
}
