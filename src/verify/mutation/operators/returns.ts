// Finds the values that a function gives back, with their declared types.
import { fieldOf, kindOf, type Node, partsOf, textOf } from '../../syntax/tree.ts';

/** `type` is empty where none is declared. */
export type ReturnedValue = { node: Node; type: string };

const FUNCTION =
  /^((generator_)?function(_(declaration|definition|expression|item))?|(method|constructor)_(definition|declaration)|arrow_function|func_literal|lambda(_expression)?|closure_expression)$/;
export const isFunction = (node: Node): boolean => node.isNamed() && FUNCTION.test(kindOf(node));

const isReturn = (node: Node) =>
  /^(return_(statement|expression)|yield(_expression)?)$/.test(kindOf(node)) &&
  !/^yield( from|\s*\*)/.test(node.text());

function declaredTypes(definition: Node): string[] {
  const declared =
    fieldOf(definition, 'result') ?? fieldOf(definition, 'return_type') ?? fieldOf(definition, 'type');
  const kind = declared && kindOf(declared);
  // These languages do not hold the code to them.
  if (kind === 'type' || kind === 'type_annotation') return [];
  if (kind === 'parameter_list') return partsOf(declared).map((one) => textOf(fieldOf(one, 'type')));
  return [textOf(declared) + (/^[*&]+/.exec(textOf(fieldOf(definition, 'declarator'))) ?? '')];
}

/** The expressions whose value is that of `node`, where blocks and branches have values. */
function tailsOf(node: Node | null | undefined): Node[] {
  if (!node || node.text().endsWith(';') || isReturn(node)) return [];
  const kind = kindOf(node);
  if (/^(block|else_clause|expression_statement|unsafe_block)$/.test(kind))
    return tailsOf(partsOf(node).at(-1));
  if (kind === 'if_expression')
    return ['consequence', 'alternative'].flatMap((name) => tailsOf(fieldOf(node, name)));
  if (kind === 'match_expression')
    return partsOf(fieldOf(node, 'body')).flatMap((arm) => tailsOf(fieldOf(arm, 'value')));
  return /_(statement|block|body)$|^loop_/.test(kind) ? [] : [node];
}

/** `return next()` in a function that otherwise ends with no value is only a way to leave it. */
function onlyLeaves(value: Node, definition: Node): boolean {
  const last = partsOf(fieldOf(definition, 'body')).at(-1);
  return /^(call|await)/.test(kindOf(value)) && !!last && kindOf(last) === 'expression_statement';
}

/** The results that `node` gives, if it is a `return` or a function's body. */
export function returnedValues(node: Node): ReturnedValue[] {
  const parent = node.parent();
  const isBody = !!parent && isFunction(parent) && fieldOf(parent, 'body')?.id() === node.id();
  const definition = isBody || isReturn(node) ? node.ancestors().find(isFunction) : undefined;
  if (!definition) return [];
  const types = declaredTypes(definition);
  const [type = ''] = types;
  if (isBody) {
    const hasTail = kindOf(node) !== 'block' || (kindOf(definition) === 'function_item' && type !== '');
    return hasTail ? tailsOf(node).map((tail) => ({ node: tail, type })) : [];
  }
  const [value] = partsOf(node);
  if (!value || (!type && onlyLeaves(value, definition))) return [];
  if (kindOf(value) !== 'expression_list' || !type) return [{ node: value, type }];
  const receiver = textOf(fieldOf(partsOf(fieldOf(definition, 'receiver'))[0], 'name'));
  if (value.text() === receiver && type.startsWith('*')) return [];
  const values = partsOf(value);
  // Beside an error or a `false`, the other values mean nothing.
  const hasFailed =
    /^(error|bool)$/.test(types.at(-1) ?? '') && !/^(nil|true|err|ok)$/.test(textOf(values.at(-1)));
  const all =
    values.length === types.length ? values.map((one, at) => ({ node: one, type: types[at] ?? '' })) : [];
  return hasFailed ? all.slice(-1) : all;
}
