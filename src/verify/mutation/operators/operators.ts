// The mutation operators. Those of effects, arithmetic and constants are defined here.
import { C_WORDS } from '../../syntax/mutation.ts';
import { argumentsOf, fieldOf, kindOf, type Node, partsOf, textOf } from '../../syntax/tree.ts';
import {
  binary,
  boundaries,
  conditions,
  firstLineOf,
  isLoop,
  type Mutation,
  type NodeContext,
  operands,
  steersLoop,
} from './conditions.ts';
import { results } from './return-values.ts';
import { isFunction } from './returns.ts';
import { isHousekeeping, isTuning, mayReturnAnything, setsCapacity } from './trivial.ts';

const SUMS: Record<string, string> = { '+': '-', '-': '+', '*': '/', '/': '*', '//': '*', '%': '*' };

function sums(node: Node, { line }: NodeContext): Mutation[] {
  const parts = binary(node);
  const other = SUMS[parts?.sign ?? ''];
  if (!parts || !other || steersLoop(node) || setsCapacity(line) || /["'`]/.test(node.text())) return [];
  if (/^[01]$/.test(parts.right.text()) && /[*/]/.test(other)) return [];
  return [{ node: parts.operator, template: other, shown: other, rank: 2 }];
}

const EFFECT =
  /^(await|call|method_invocation|(augmented_|compound_)?assignment|update_|(inc|dec)_statement)/;

const ASSIGNS = /^(assignment|inc|dec)_statement$/;

/** A statement that is there for its effect. */
function effects(node: Node, { syntax, name = '', file }: NodeContext): Mutation[] {
  const effect = node.is('expression_statement') ? partsOf(node)[0] : ASSIGNS.test(kindOf(node)) && node;
  if (!effect || !EFFECT.test(kindOf(effect)) || mayReturnAnything(name)) return [];
  const around = node.ancestors();
  if (!around.some(isFunction) || isHousekeeping(node, `${file} ${name}`)) return [];
  const isStep = /^(update|inc|dec)_/.test(kindOf(effect));
  const target = textOf(isStep ? partsOf(effect)[0] : fieldOf(effect, 'left'));
  // In Python, this declares the name. Without it the code only crashes.
  const declares = kindOf(effect) === 'assignment' && /^[\w, ]+$/.test(target) && !around.some(isBranching);
  const loops = around.filter(isLoop);
  if (declares || loops.some((loop) => firstLineOf(loop).match(/\w+/g)?.includes(target))) return [];
  const { skipped } = syntax.words ?? C_WORDS;
  const template = node.text().endsWith(';') ? skipped.replace('$;', '$') : skipped;
  // A list of one element does not tell a sum from its last term.
  const adds = effect.children().filter((child) => loops.length > 0 && child.text() === '+=');
  return [
    { node, template, shown: '', rank: 1 },
    ...adds.map((sign) => ({ node: sign, template: '=', shown: '=', rank: 3 })),
  ];
}

const isBranching = (node: Node) => /^(if|for|while)_statement$/.test(kindOf(node));

const TIDIES =
  /^(to(Lower|Upper)Case|to_(ascii_)?(lower|upper)case|lower|upper|casefold|trim|strip|filter|sort|sorted|reverse|rev|distinct|abs|replace|replaceAll)$/;

const TIDYING_FUNCTION =
  /^(sorted|reversed|([Mm]ath\.|std::)?(f?[aA]bs|round)|strings\.(ToLower|ToUpper|TrimSpace))\(/;

/** A call that gives the type that it takes, so that plain inputs do not need it. */
function steps(node: Node): Mutation[] {
  const [given] =
    TIDYING_FUNCTION.test(node.text()) && /^(call|method_invocation)/.test(kindOf(node))
      ? argumentsOf(node)
      : [];
  const isOwn = node.text().indexOf('(') + node.range().start.index + 1 === given?.range().start.index;
  if (given && isOwn && !/generator/.test(kindOf(given))) return [replacedBy(node, given)];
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
  return [replacedBy(node, receiver)];
}

function replacedBy(node: Node, part: Node): Mutation {
  const kept = part.text().replaceAll('$', '$$$$');
  return { node, template: `(${kept})`, shown: kept, rank: 3 };
}

const NAMES_A_VALUE =
  /declarator|^(assignment|pair|const_item|static_item|expression_list|literal_element|\w*field_definition)$/;

/** A parameter's default, or a literal outside any function that is given a name or is listed in a table. */
function constants(node: Node, { line }: NodeContext): Mutation[] {
  const text = node.text();
  const holder = kindOf(node.parent() ?? node);
  const isDefault = /^(\w*default_parameter|(object_)?assignment_pattern|required_parameter)$/.test(holder);
  const isNamed = NAMES_A_VALUE.test(holder) && !node.ancestors().some(isFunction);
  if (!(isDefault || isNamed) || node.next()?.text() === ':' || isTuning(line)) return [];
  const other = /^(true|false|True|False)$/.test(text)
    ? { true: 'false', false: 'true', True: 'False', False: 'True' }[text]
    : /^\d+(\.\d+)?$/.test(text) && text.replace(/^\d+/, (whole) => `${BigInt(whole) + 1n}`);
  if (other) return [{ node, template: other, shown: other, rank: 2 }];
  const word = /^(["'])[^\\"'$]+\1$/.test(text) && `${text[0]}?${text.slice(2)}`;
  return word && word !== text
    ? [{ node, template: word, shown: word, rank: isDefault ? 2 : LAST_RESORT }]
    : [];
}

/** Such a mutant is often trivial, so it is tried only in a change that offers no other. */
export const LAST_RESORT = 9;

const OPERATORS = [results, effects, conditions, operands, boundaries, sums, steps, constants];

export const alterationsOf = (node: Node, place: NodeContext): Mutation[] =>
  OPERATORS.flatMap((operator) => operator(node, place));
