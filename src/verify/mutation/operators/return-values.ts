// Mutants of what a function gives back.
import { isEmptyValue } from '../../syntax/mutation.ts';
import { fieldOf, isConstant, kindOf, type Node, partsOf } from '../../syntax/tree.ts';
import { forced, isBooleanExpression, type Mutation, type NodeContext } from './conditions.ts';
import { isFunction, type ReturnedValue, returnedValues } from './returns.ts';
import { mayReturnAnything } from './trivial.ts';

const ASKS = /^_*(is|has|can|should|contains)([A-Z_]|$)/;

function otherResult({ node, type }: ReturnedValue, place: NodeContext): Mutation[] {
  const { syntax, file, name } = place;
  const isTruth =
    /^(bool(ean)?|_Bool)$/.test(type) ||
    (/^(int)?$/.test(type) && (isBooleanExpression(node) || ASKS.test(name ?? '')));
  if (isTruth && !isConstant(node)) return [true, false].map((value) => forced(node, place, value, 0));
  // What a callback returns may matter only by its order or its truth, and a comparison only by its sign.
  if (!name || /^main$|sort_?key/i.test(name) || /^\*?(this|self)$/.test(node.text())) return [];
  if (/^(compare|cmp)|(compare|cmp)$/i.test(name) && /^(int)?$/.test(type)) {
    const shown = node.text() === '0' ? '1' : '0';
    return [{ node, template: `(0 * ($) + ${shown})`, shown, rank: 0 }];
  }
  const cleared = namedFieldsOf(node).flatMap((field) => {
    const template = syntax.withoutField?.(type, field);
    return template ? { node, template, shown: `<the same, with no ${field}>`, rank: 0 } : [];
  });
  if (cleared.length > 1) return cleared;
  const other = (value: Node, rank: number, declared = ''): Mutation[] => {
    const template = syntax.otherValue({ type: declared, value: value.text(), file });
    const key = kindOf(value) === 'shorthand_property_identifier' ? '$: ' : '';
    return template ? [{ node: value, template: key + template, shown: `${key}<another value>`, rank }] : [];
  };
  // A test may check one field of a result, or one word of a text, and not the others.
  const fields = type ? [] : fieldsOf(node);
  const words = type || !/string/.test(kindOf(node)) ? [] : partsOf(node).flatMap(insertedBy);
  return [
    ...(fields.length > 1 ? fields.flatMap((field) => other(field, 0)) : other(node, 0, type)),
    ...(words.length > 1
      ? words.map((word) => ({ node: word, template: '987', shown: '987', rank: 2 }))
      : []),
  ];
}

function fieldsOf(value: Node): Node[] {
  const [inner] = kindOf(value) === 'parenthesized_expression' ? partsOf(value) : [];
  if (inner) return fieldsOf(inner);
  const parts = /^(object|dictionary|tuple|expression_list)$/.test(kindOf(value)) ? partsOf(value) : [];
  const values = parts.map((part) => fieldOf(part, 'value') ?? part);
  return values.filter(
    (one) => !isFunction(one) && !/spread|splat/.test(kindOf(one)) && !isEmptyValue(one.text()),
  );
}

/** The fields of a struct literal that are given something that varies. */
function namedFieldsOf(value: Node): string[] {
  const literal = fieldOf(value, 'operand') ?? value;
  const fields = /^(composite_literal|struct_expression)$/.test(kindOf(literal))
    ? partsOf(fieldOf(literal, 'body'))
    : [];
  return fields.flatMap((field) => {
    const given = partsOf(field).at(-1);
    const varies = given && !isConstant(given) && !/\(\)$|^(None|make\(.*)$/.test(given.text());
    return (
      (varies &&
        /^(keyed_element|(shorthand_)?field_initializer)$/.test(kindOf(field)) &&
        /^\w+/.exec(field.text())?.[0]) ||
      []
    );
  });
}

const insertedBy = (part: Node) =>
  /^(template_substitution|interpolation)$/.test(kindOf(part)) ? partsOf(part).slice(0, 1) : [];

export function results(node: Node, place: NodeContext): Mutation[] {
  return mayReturnAnything(place.name ?? '')
    ? []
    : returnedValues(node).flatMap((one) => otherResult(one, place));
}
