import {
  type Claim,
  type FunctionNode,
  type Grammar,
  Skip,
  skipAt,
  skipIf,
  skipUnless,
  strongest,
  type TestNode,
} from './grammar.ts';
import { argumentsOf, fieldOf, findKinds, kindOf, type Node, namesOf, partsOf, textOf } from './tree.ts';

const MODIFIERS =
  '(\\.(only|skip|todo|fixme|fails|failing|skipIf|runIf|each|for|concurrent|sequential|serial|parallel))*';
const TEST = new RegExp(`^([xf]?it|x?test|x?specify|(t|tap|QUnit|Deno)\\.test)${MODIFIERS}$`);
const SUITE = new RegExp(`^([xf]?describe|x?context|suite|test\\.describe)${MODIFIERS}$`);
const ASSERTS = /^(assert|expect|should)([A-Z_]|$)|^(get|find)(All)?By[A-Z]|^exec(File)?Sync$|^waitFor/;
const TAP_ASSERTS =
  /^(ok|notOk|is|not|true|false|truthy|falsy|same|notSame|like|has|error|ifError|plan|type|regex|rejects|resolves|snapshot|(not)?[tT]hrows\w*|doesNot\w+|match\w*|\w*[eE]quals?|strictSame)$/;
const IMPORTED_ASSERTS =
  /^(ok|throws|rejects|doesNot(Throw|Reject|Match)|ifError|(not)?(deep)?(strict)?equal)$/i;
const FUNCTIONS = ['function_declaration', 'function_expression', 'arrow_function', 'method_definition'];

const isFunction = (node: Node) => FUNCTIONS.includes(kindOf(node));
const isCallee = (node: Node) => fieldOf(node.parent(), 'function')?.id() === node.id();

/** A test's or a suite's own marks: `it.skip`, `xit`, `it.skipIf(…)`, `{ skip: … }`. */
function marksOf(call: Node): { skip: Skip; focused: boolean } {
  const names = namesOf(call);
  const options = argumentsOf(call).flatMap((argument) =>
    kindOf(argument) === 'object' ? partsOf(argument) : [],
  );
  const option = (name: string) => {
    const pair = options.find((pair) => textOf(fieldOf(pair, 'key') ?? pair).replace(/['"]/g, '') === name);
    return pair ? skipIf(fieldOf(pair, 'value') ?? pair) : Skip.never;
  };
  const [condition] = partsOf(fieldOf(fieldOf(call, 'function'), 'arguments'));
  const marks = names.map((name) => {
    if (name === 'skipIf') return skipIf(condition);
    if (name === 'runIf') return skipUnless(condition);
    if (/^fail/.test(name)) return Skip.sometimes;
    return /^(x|skip$|todo$|fixme$)/.test(name) ? Skip.always : Skip.never;
  });
  return {
    skip: strongest([...marks, option('skip'), option('todo')]),
    focused: names.some((name) => /^(only|fit|fdescribe)$/.test(name)) || option('only') === Skip.always,
  };
}

function skipsWithin(callback: Node): Skip[] {
  const receivers = [
    'this',
    'test',
    textOf(partsOf(fieldOf(callback, 'parameters'))[0] ?? fieldOf(callback, 'parameter')).replace(/:.*/s, ''),
  ];
  if (!/skip|todo|fixme/.test(callback.text())) return [];
  return findKinds(callback, ['call_expression'])
    .filter((call) => {
      const [receiver = '', method = '', more] = namesOf(call);
      return receivers.includes(receiver) && /^(skip|todo|fixme)$/.test(method) && !more;
    })
    .map((call) => (skipIf(argumentsOf(call)[0]) === Skip.always ? skipAt(call, callback) : Skip.sometimes));
}

function tests(root: Node): TestNode[] {
  const declared = new Map<
    number,
    { call: Node; title: string; isTest: boolean; skip: Skip; focused: boolean }
  >();
  for (const call of findKinds(root, ['call_expression'])) {
    const callee = namesOf(call).join('.');
    const [title, ...rest] = argumentsOf(call);
    const isTest = TEST.test(callee);
    if (!title || isCallee(call) || !(isTest || SUITE.test(callee))) continue;
    const isTitled = /string/.test(kindOf(title));
    if (![title, ...rest].some(isFunction) && !(isTitled && /^(x?it|test)\b/.test(callee))) continue;
    const name = isFunction(title) ? '' : isTitled ? title.text().slice(1, -1) : title.text();
    declared.set(call.id(), { call, title: name, isTest, ...marksOf(call) });
  }
  const nested = [...declared.values()]
    .filter(({ isTest }) => isTest)
    .map((test) => ({ test, above: test.call.ancestors().flatMap((node) => declared.get(node.id()) ?? []) }));
  const parents = new Set(nested.flatMap(({ above }) => above));
  return nested
    .filter(({ test }) => !parents.has(test))
    .map(({ test, above }) => {
      const given = argumentsOf(test.call);
      const callback = given.find(isFunction);
      const pending = !callback && given.length === 1 ? Skip.always : Skip.never;
      const all = [test, ...above];
      return {
        name: all
          .map(({ title }) => title)
          .reverse()
          .join(' > '),
        node: test.call,
        body: fieldOf(callback, 'body') ?? test.call,
        skip: strongest([
          pending,
          ...all.map(({ skip }) => skip),
          ...(callback ? skipsWithin(callback) : []),
        ]),
        focused: all.some(({ focused }) => focused),
        opaque: !callback,
      };
    });
}

function functions(root: Node): FunctionNode[] {
  return findKinds(root, FUNCTIONS).flatMap((node) => {
    const holder = node.parent();
    const name =
      fieldOf(node, 'name') ?? fieldOf(holder, 'name') ?? fieldOf(holder, 'key') ?? fieldOf(holder, 'left');
    const body = fieldOf(node, 'body');
    return name && body ? [{ name: name.text().replace(/.*\./s, ''), node, body }] : [];
  });
}

/** The arguments of every call in a chain, and the subject of `subject.should`. */
function operandsOf(chain: Node): Node[] {
  const operands: Node[] = [];
  for (let link: Node | null = chain; link; link = fieldOf(link, 'function') ?? fieldOf(link, 'object')) {
    const subject = textOf(fieldOf(link, 'property')) === 'should' && fieldOf(link, 'object');
    if (subject) return [subject, ...operands];
    operands.unshift(...argumentsOf(link));
  }
  return operands;
}

function claim(node: Node): Claim | null {
  if (kindOf(node) === 'throw_statement') return { is: 'failure' };
  const parent = node.parent();
  if (isCallee(node) || fieldOf(parent, 'object')?.id() === node.id()) return null;
  const isCall = kindOf(node) === 'call_expression';
  const isStatement = parent !== null && kindOf(parent) === 'expression_statement';
  if (!isCall && !isStatement) return null;
  const names = namesOf(node);
  const callee = names.join('.');
  const operands = operandsOf(node);
  if (/^((assert|expect|t)\.)?(fail|unreachable)$/.test(callee)) return { is: 'failure' };
  if (/^(done|reject|process\.exit)$/.test(callee)) {
    return operands.some((operand) => operand.text() !== '0') ? { is: 'failure' } : null;
  }
  if (/^(expect\.(assertions|hasAssertions)|t\.plan)$/.test(callee))
    return { is: 'assertion', operands: [node] };
  if (callee === 'expect' && operands.length === 1 && isStatement) return null;
  if (/^expect\.(any|anything|\w+Containing|\w+Matching|extend)$/.test(callee)) return null;
  const [receiver = '', method = ''] = names;
  const asserts =
    names.some((name) => ASSERTS.test(name)) ||
    (/^(t|tt|st|tap|test)$/.test(receiver) && TAP_ASSERTS.test(method)) ||
    IMPORTED_ASSERTS.test(callee) ||
    // Whatever is handed the callback can fail the test through it.
    (!/^set(Timeout|Immediate)$/.test(callee) &&
      operands.some((operand) => /^(done|t)$/.test(operand.text())));
  if (!asserts) return null;
  if (/^(expectTypeOf|expectType|assertType)$/.test(receiver)) return { is: 'assertion', operands: [node] };
  const isOpaque =
    !/^(assert|expect|t)$/.test(receiver) && !names.includes('should') && !IMPORTED_ASSERTS.test(callee);
  if (isOpaque) return { is: 'assertion', operands: [node] };
  return {
    is: 'assertion',
    operands: operands.slice(0, /^(assert|(assert\.|t\.)?ok)$/.test(callee) ? 1 : 2),
  };
}

export const javascript: Grammar = {
  calls: ['call_expression'],
  branches: ['if_statement', 'while_statement', 'try_statement'],
  statements: ['throw_statement', 'member_expression'],
  tests,
  functions,
  claim,
};
