import { type Claim, isBranch, isFalse } from './grammar.ts';
import {
  fieldOf,
  findKinds,
  isConstant,
  kindOf,
  type Node,
  partsOf,
  pathUpTo,
  textOf,
  unwrapped,
} from './tree.ts';

/** The same for two spellings that a formatter could turn into each other. */
export function normalised(code: string): string {
  const compact = code.replace(/[\s;]+/g, '');
  return compact.replace(/['`]/g, '"').replace(/,(?=[)\]}])/g, '');
}

/** What decides whether a claim holds: an assertion's operands, or the condition that guards a failure. */
export function subjectsOf(node: Node, claim: Claim, body: Node): Node[] {
  if (claim !== 'failure') return claim.map(unwrapped);
  const guard = pathUpTo(node, body).find((above) =>
    /^(if_statement|if_expression|elif_clause)$/.test(kindOf(above)),
  );
  const condition = fieldOf(guard, 'condition');
  return condition ? [unwrapped(condition)] : [];
}

function sidesOf(subjects: Node[]): Node[] {
  const [only, other] = subjects;
  if (!only || other) return subjects;
  return /^(binary_expression|comparison_operator)$/.test(kindOf(only)) ? partsOf(only) : [];
}

/** Comparing two calls is a real test of a cache, a singleton or a seeded generator. */
const ABOUT_SAMENESS =
  /determin|same|stable|idempot|cach|memo|singleton|reproduc|consisten|reflexiv|itself|twice|equal|repeat|pure|seed/i;

const OR_TRUE = /(\|\||\bor) *(true|1)$|^(true|1) *(\|\||or\b)/i;

/** Whether the outcome is the same whatever the code under test does. */
export function isTautology(node: Node, claim: Claim, body: Node, testName: string): boolean {
  const subjects = subjectsOf(node, claim, body);
  const [first] = subjects;
  if (!first) return false;
  const [left, right] = sidesOf(subjects);
  const mirrors = !!left && !!right && normalised(left.text()) === normalised(right.text());
  const isNegated = /\bnot|Not|_NE\b/.test(node.text()) || (claim !== 'failure' && /!=/.test(first.text()));
  if (subjects.every(isConstant)) {
    // `assert(false)` in a branch is a way to fail.
    const mayFail =
      subjects.some(isFalse) || /^(!|0 *&&|false *&&)/.test(first.text()) || subjects.length > 1;
    const isGuarded = pathUpTo(node, body).some(
      (above) => isBranch(above) || /function|lambda_expression|closure|catch/.test(kindOf(above)),
    );
    return claim === 'failure' || mirrors || !mayFail || !isGuarded;
  }
  if (mirrors) return !isNegated && !ABOUT_SAMENESS.test(testName);
  if (claim === 'failure') return /&& *(false|0)$|^(false|0) *&&/.test(first.text());
  const isTuple = kindOf(node) === 'assert_statement' && kindOf(first) === 'tuple';
  return subjects.length === 1 && (isTuple || OR_TRUE.test(first.text()));
}

const CATCHES_ALL =
  /^(catch(?!\s*\([\w\s.|]+ \w+\))|catch\s*\(.*\b(Throwable|Error|Assertion\w*Error)\b|except\s*:|except.*\b(Assertion|Base)?(Exception|AssertionError)\b)/;
const DOES_NOTHING =
  /^(pass|return;?$|continue|print|System\.(out|err)|\w+\.printStackTrace|console\.|\.\.\.)/;

function hidesFailures(handler: Node): boolean {
  if (!/^(catch|except)_clause$/.test(kindOf(handler)) || !CATCHES_ALL.test(handler.text())) return false;
  return partsOf(partsOf(handler).at(-1)).every((statement) => DOES_NOTHING.test(statement.text()));
}

const SURE_RETURN = /^return\b|^if \(?(true|True|1)\)?[\s:{]*return\b( Ok\(\(\)\))?[\s;}]*$/;

/** Matches the nodes that cannot fail `body`: after a `return`, under `if (false)`, or in a `try` that hides failures. */
export function cannotFailIn(body: Node, branches: string[]): (node: Node) => boolean {
  const statements = partsOf(body);
  const exit = statements.findIndex((statement) => SURE_RETURN.test(statement.text()));
  // A function that is declared after the `return` is hoisted.
  const isHoisted = (statement: Node) => kindOf(statement) === 'function_declaration';
  const unreached = exit < 0 ? [] : statements.slice(exit + 1).filter((statement) => !isHoisted(statement));
  const bypassed = findKinds(body, branches).flatMap((branch) => {
    const condition = fieldOf(branch, 'condition');
    if (!(condition ? isFalse(condition) : partsOf(branch).some(hidesFailures))) return [];
    return partsOf(branch).filter((part) => !/else|elif|catch|except|finally/.test(kindOf(part)));
  });
  const ranges = [...unreached, ...bypassed].map((node) => node.range());
  return (node) => {
    const at = ranges.length > 0 ? node.range().start.index : 0;
    return ranges.some(({ start, end }) => start.index <= at && at < end.index);
  };
}

const EQUALITY =
  /equal|\btoBe\(|\beql?\b|_(STR)?EQ\b|snapshot|\bt\.(is|same)\(|\bassert(Is|Same)\(|containsExactly|\.expect\(|_THROW_MSG/i;
const INEQUALITY = /\bnot\b|not_?(deep|strict)*equal|(greater|less)\w*equal|OrEqual|\btypeof\b|\banything\(/i;
const DIFFERS = /!==?(?!=| *(nil|NULL|null|None)\b)|(!|not )[\w.]*(equal|eq)|(cmp|diff)\w*\(/i;

/** Whether it pins a value, where a looser one would accept many. */
export function isExact(node: Node, claim: Claim, subjects: Node[]): boolean {
  const code = (text: string) => text.replace(/"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g, '""');
  const subject = code(textOf(subjects[0]));
  if (claim === 'failure') return DIFFERS.test(subject) && !subject.includes('&&');
  if (subjects.some((operand) => /^(true|false)$/i.test(operand.text()))) return false;
  if (subjects.length === 1 && /==|!\w*cmp\(/.test(subject)) return !/\|\||\bor\b|\btypeof\b/.test(subject);
  const whole = code(node.text());
  return EQUALITY.test(whole) && !INEQUALITY.test(whole);
}
