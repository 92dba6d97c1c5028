// The ways in which code is made wrong. Each looks at one node, and knows it by what the grammars have in common.
import type { MutationSyntax } from '../syntax/mutation.ts';
import { C_WORDS } from '../syntax/mutation.ts';
import { fieldOf, kindOf, type Node, partsOf, textOf } from '../syntax/tree.ts';
import { isFunction, type Result, resultsOf } from './results.ts';
import { isHousekeeping, isTuning, mayReturnAnything } from './trivial.ts';

/**
 * `template` replaces the node, with `$` for its text, and `shown` says the same to a reader.
 * A lower `rank` is likelier to get past a weak test, and less likely to be equivalent.
 */
export type Alteration = { node: Node; template: string; shown: string; rank: number };

/** `name`: of the function that the node is directly in, if it has one. */
export type Place = { syntax: MutationSyntax; file: string; name: string | undefined; line: string };

const [TRUE, FALSE] = ['0 < 1', '0 > 1'];
const ORDERS: Record<string, string> = { '<': '<=', '<=': '<', '>': '>=', '>=': '>' };
const SUMS: Record<string, string> = { '+': '-', '-': '+', '*': '/', '/': '*', '//': '*', '%': '*' };
const LOGIC = /^(&&|\|\||and|or)$/;
const TESTS = /^([<>]=?|[=!]==?|instanceof|in|not in|is|is not)$/;

function unwrapped(node: Node): Node {
  const isWrapper = /^(parenthesized_expression|condition_clause)$/.test(kindOf(node));
  const inner = isWrapper ? partsOf(node).at(-1) : undefined;
  return inner ? unwrapped(inner) : node;
}

function binary(node: Node) {
  if (!/^(binary_(expression|operator)|(boolean|comparison)_operator)$/.test(kindOf(node))) return null;
  const [left, operator, right] = node
    .children()
    .filter((child) => !/comment|continuation/.test(kindOf(child)));
  return left && operator && right ? { left, operator, right, sign: operator.text() } : null;
}

/** Whether an expression gives true or false, as far as its form shows. */
function isTest(node: Node): boolean {
  const parts = binary(unwrapped(node));
  if (!parts) return /^(!|not )/.test(node.text());
  return TESTS.test(parts.sign) || (LOGIC.test(parts.sign) && isTest(parts.right));
}

/** The original stays in the code, so that none of its names becomes unused, which some compilers refuse. */
function forced(node: Node, { syntax }: Place, value: boolean, rank: number): Alteration {
  const { and, or } = syntax.words ?? C_WORDS;
  const template = value ? `(${TRUE} ${or} ($))` : `(${FALSE} ${and} ($))`;
  return { node, template, shown: String(value), rank };
}

const isLoop = (node: Node) => /^(while|do|for|loop)_(statement|expression)$/.test(kindOf(node));

/** A mutant in a loop's header would mostly hang, which takes long and says little. */
function steersLoop(node: Node): boolean {
  const path = [node, ...node.ancestors()];
  const at = path.findIndex(isLoop);
  return (
    at > 0 &&
    fieldOf(path[at], 'body')?.id() !== path[at - 1]?.id() &&
    !/\bfor\b.*\b(in|of)\b/.test(headOf(path[at]))
  );
}

const headOf = (node: Node | undefined) => textOf(node).split('\n', 1).join();

const THROWS = /^[{\s]*(throw|raise|panic|bail|return (.*, )?(errors\.|fmt\.Errorf|Err))/;

function conditions(node: Node, place: Place): Alteration[] {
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
function operands(node: Node, place: Place): Alteration[] {
  const parts = binary(node);
  if (!parts || !LOGIC.test(parts.sign) || steersLoop(node)) return [];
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

function boundaries(node: Node, { name, line }: Place): Alteration[] {
  const parts = binary(node);
  const other = ORDERS[parts?.sign ?? ''];
  if (!parts || !other || steersLoop(node) || isTuning(line)) return [];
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

function sums(node: Node, { line }: Place): Alteration[] {
  const parts = binary(node);
  const other = SUMS[parts?.sign ?? ''];
  if (!parts || !other || steersLoop(node) || isTuning(line) || /["'`]/.test(node.text())) return [];
  if (/^[01]$/.test(parts.right.text()) && /[*/]/.test(other)) return [];
  return [{ node: parts.operator, template: other, shown: other, rank: 2 }];
}

const EFFECT =
  /^(await|call|method_invocation|(augmented_|compound_)?assignment|update_|(inc|dec)_statement)/;

/** A statement that is there for its effect. */
function effects(node: Node, { syntax, name }: Place): Alteration[] {
  const isWrapped = kindOf(node) === 'expression_statement';
  const [effect] = isWrapped
    ? partsOf(node)
    : /^(assignment|inc|dec)_statement$/.test(kindOf(node))
      ? [node]
      : [];
  const around = node.ancestors();
  if (!effect || !EFFECT.test(kindOf(effect)) || !around.some(isFunction) || isHousekeeping(node)) return [];
  const target = textOf(
    fieldOf(effect, 'left') ?? (/update|inc|dec/.test(kindOf(effect)) ? partsOf(effect)[0] : null),
  );
  // In Python, this declares the name. Without it the code only crashes.
  const declares = kindOf(effect) === 'assignment' && /^[\w, ]+$/.test(target) && !around.some(isBranching);
  const counts =
    target && around.some((above) => isLoop(above) && headOf(above).match(/\w+/g)?.includes(target));
  if (declares || counts || mayReturnAnything(name ?? '')) return [];
  const { skipped } = syntax.words ?? C_WORDS;
  return [
    { node, template: node.text().endsWith(';') ? skipped.replace('$;', '$') : skipped, shown: '', rank: 1 },
  ];
}

const isBranching = (node: Node) => /^(if|for|while)_statement$/.test(kindOf(node));

const TIDIES =
  /^(to(Lower|Upper)Case|to_(ascii_)?(lower|upper)case|lower|upper|casefold|trim|strip|filter|sort|sorted|reverse|rev|distinct|abs|replace|replaceAll)$/;

/** A step in a chain of calls that gives the type that it takes, so that plain inputs do not need it. */
function steps(node: Node): Alteration[] {
  const callee =
    kindOf(node) === 'method_invocation' ? node : /^call/.test(kindOf(node)) && fieldOf(node, 'function');
  const [receiver, method] = callee ? partsOf(callee) : [];
  if (!receiver || !TIDIES.test(textOf(method)) || /^([A-Z]\w*|os|np|math|_)$/.test(receiver.text()))
    return [];
  const holder = node.ancestors().find((above) => /statement|declaration|block/.test(kindOf(above)));
  const isRedundant =
    /trim|strip/.test(textOf(method)) &&
    /replace|split|sub\(|parse|int\(|float\(|Number/.test(textOf(holder));
  if (isRedundant || node.parent()?.is('expression_statement')) return [];
  const kept = receiver.text().replaceAll('$', '$$$$');
  return [{ node, template: kept, shown: kept, rank: 3 }];
}

function otherResult({ node, type }: Result, place: Place): Alteration[] {
  const { syntax, file, name } = place;
  if (isTest(node) && /^(|bool(ean)?|_Bool|int)$/.test(type))
    return [true, false].map((value) => forced(node, place, value, 0));
  // What a callback or a comparison returns may matter only by its sign, its order or its truth.
  if (!name || /compare|cmp|sort|^main$/i.test(name) || /^(this|self|\*this)$/.test(node.text())) return [];
  const template = syntax.otherValue({ type, value: node.text(), file });
  return template ? [{ node, template, shown: '<another value>', rank: 0 }] : [];
}

function results(node: Node, place: Place): Alteration[] {
  return mayReturnAnything(place.name ?? '') ? [] : resultsOf(node).flatMap((one) => otherResult(one, place));
}

/** A number or a truth value that is given a name, or is listed in a table. */
function constants(node: Node, { line }: Place): Alteration[] {
  const text = node.text();
  const holder = kindOf(node.parent() ?? node);
  if (
    !/declarator|^(assignment|pair|const_item|static_item|expression_list|literal_element|\w*field_definition)$/.test(
      holder,
    )
  )
    return [];
  if (node.next()?.text() === ':' || isTuning(line) || node.ancestors().some(isFunction)) return [];
  const flipped = { true: 'false', false: 'true', True: 'False', False: 'True' }[text];
  const other = /^\d+(\.\d+)?$/.test(text)
    ? text.replace(/^\d+/, (whole) => `${BigInt(whole) + 1n}`)
    : flipped;
  return typeof other === 'string' ? [{ node, template: other, shown: other, rank: 2 }] : [];
}

const OPERATORS = [results, effects, conditions, operands, boundaries, sums, steps, constants];

export const alterationsOf = (node: Node, place: Place): Alteration[] =>
  OPERATORS.flatMap((operator) => operator(node, place));
