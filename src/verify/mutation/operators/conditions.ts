// Mutants of conditions. Each operator looks at one node, and knows it by what the grammars have in common.
import { C_WORDS, type MutationSyntax } from '../../syntax/mutation.ts';
import { fieldOf, kindOf, type Node, partsOf, textOf, unwrapped } from '../../syntax/tree.ts';
import { setsCapacity } from './trivial.ts';

/**
 * `template` replaces the node, with `$` for its text, and `shown` says the same to a reader.
 * A lower `rank` is likelier to get past a weak test, and less likely to be equivalent.
 */
export type Mutation = { node: Node; template: string; shown: string; rank: number };

/** `name`: of the function that the node is directly in, if it has one. */
export type NodeContext = { syntax: MutationSyntax; file: string; name: string | undefined; line: string };

const [TRUE, FALSE] = ['0 < 1', '0 > 1'];
const ORDERS: Record<string, string> = { '<': '<=', '<=': '<', '>': '>=', '>=': '>' };
const LOGIC = /^(&&|\|\||\?\?|and|or)$/;
/** A default that `false` would stand in for. */
const EMPTY = /^(\{\}|\[\]|\(\)|''|""|0|null|None|undefined|[fF]alse)$/;
const TESTS = /^([<>]=?|[=!]==?|instanceof|in|not in|is|is not)$/;

export function binary(node: Node) {
  if (!/^(binary_(expression|operator)|(boolean|comparison)_operator)$/.test(kindOf(node))) return null;
  const [left, operator, right] = node
    .children()
    .filter((child) => !/comment|continuation/.test(kindOf(child)));
  return left && operator && right ? { left, operator, right, sign: operator.text() } : null;
}

/** Whether an expression gives true or false, as far as its form shows. */
export function isBooleanExpression(node: Node): boolean {
  const parts = binary(unwrapped(node));
  if (!parts) return /^(!|not )/.test(node.text());
  return TESTS.test(parts.sign) || (LOGIC.test(parts.sign) && isBooleanExpression(parts.right));
}

/** The original stays in the code, so that none of its names becomes unused, which some compilers refuse. */
export function forced(node: Node, { syntax }: NodeContext, value: boolean, rank: number): Mutation {
  const { and, or } = syntax.words ?? C_WORDS;
  const template = value ? `(${TRUE} ${or} ($))` : `(${FALSE} ${and} ($))`;
  return { node, template, shown: String(value), rank };
}

export const isLoop = (node: Node) => /^(while|do|for|loop)_(statement|expression)$/.test(kindOf(node));

/** A mutant in a loop's header would mostly hang, which takes long and says little. */
export function steersLoop(node: Node): boolean {
  const path = [node, ...node.ancestors()];
  const at = path.findIndex(isLoop);
  return (
    at > 0 &&
    fieldOf(path[at], 'body')?.id() !== path[at - 1]?.id() &&
    !/\bfor\b.*\b(in|of)\b/.test(firstLineOf(path[at]))
  );
}

export const firstLineOf = (node: Node | undefined) => textOf(node).split('\n', 1).join();

const THROWS = /^[{\s]*(throw|raise|panic|bail|return (.*, )?(errors\.|fmt\.Errorf|Err))/;

export function conditions(node: Node, place: NodeContext): Mutation[] {
  const kind = kindOf(node);
  const isChoice = /^(ternary|conditional)_expression$/.test(kind);
  if (!isChoice && !/^(if_(statement|expression|clause)|elif_clause)$/.test(kind)) return [];
  const whole = fieldOf(node, 'condition') ?? partsOf(node)[isChoice ? 1 : 0];
  const condition = whole && unwrapped(whole);
  if (!condition || /^(let_|declaration)/.test(kindOf(condition)) || /^err [!=]= nil$/.test(condition.text()))
    return [];
  if (isChoice || kind === 'if_clause')
    return [true, false].map((value) => forced(condition, place, value, 2));
  const { not } = place.syntax.words ?? C_WORDS;
  const inverted = { node: condition, template: `${not}($)`, shown: `${not}($)`, rank: 5 };
  // Leaving out any other early exit is often harmless, since it may only be a short cut.
  return THROWS.test(textOf(fieldOf(node, 'consequence')))
    ? [forced(condition, place, false, 3)]
    : [inverted];
}

/** `a && b` with `b` never deciding. */
export function operands(node: Node, place: NodeContext): Mutation[] {
  const parts = binary(node);
  if (!parts || !LOGIC.test(parts.sign) || EMPTY.test(parts.right.text()) || steersLoop(node)) return [];
  const sides = [parts.left, parts.right];
  // The left side is often a guard that the right one makes redundant, unless the two are the ends of a range.
  const isRange = sides.every((side) => ORDERS[binary(unwrapped(side))?.sign ?? '']);
  const isAnd = /&&|and/.test(parts.sign);
  return sides.slice(isRange ? 0 : 1).map((side) => forced(side, place, isAnd, 2));
}

/** At the boundary of a minimum, a maximum or a clamp, both branches give the same. */
function isClamp(test: Node, sides: Node[]): boolean {
  const branch = test.ancestors().find((above) => /^(if|elif|ternary|conditional)_/.test(kindOf(above)));
  const taken = textOf(fieldOf(branch, 'consequence') ?? partsOf(branch)[0]);
  const values = taken.split(/\breturn\b|[=,;{}\n]/).map((value) => value.trim().replace(/^-/, ''));
  return sides.some((side) => values.includes(side.text())) || /swap|\b(\w+), (\w+) = \2, \1/.test(taken);
}

export function boundaries(node: Node, { name, line }: NodeContext): Mutation[] {
  const parts = binary(node);
  const other = ORDERS[parts?.sign ?? ''];
  if (!parts || !other || steersLoop(node) || setsCapacity(line)) return [];
  const { left, operator, right } = parts;
  const around = node.ancestors();
  const branch = around.find((above) => /^(if|elif)_/.test(kindOf(above)));
  const refuses = THROWS.test(textOf(fieldOf(branch, 'consequence')));
  // What is done for none or one is mostly what the general case would do.
  const isBaseCase = !refuses && !!branch && /^[012](\.0)?$/.test(right.text());
  const orders = /compare|cmp|less|sort|search|merge|heap/i.test(name ?? '');
  if (isBaseCase || orders || isClamp(node, [left, right])) return [];
  return [{ node: operator, template: other, shown: other, rank: 3 }];
}
