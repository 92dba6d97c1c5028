import {
  type Claim,
  type FunctionNode,
  type Grammar,
  isFalse,
  Skip,
  skipAt,
  strongest,
  type TestNode,
} from './grammar.ts';
import { argumentsOf, fieldOf, findKinds, kindOf, type Node, namesOf, partsOf, textOf } from './tree.ts';

const TEST_MACRO = /^(TEST(_[FP])?|TYPED_TEST(_P)?|BOOST_(AUTO|FIXTURE)_TEST_CASE|START_TEST|UTEST|Test)$/;
const TITLED_TEST_MACRO = /^((TEMPLATE_)?TEST_CASE(_METHOD|_FIXTURE)?|SCENARIO)$/;
const ASSERTS =
  /(^|_)(assert|expect)|^(CHECK|REQUIRE|VERIFY|BOOST_(CHECK|REQUIRE|TEST$)|TEST_CHECK|Q(VERIFY|COMPARE)$)/i;
const PLAIN_ASSERTS =
  /^(assert|CHECK|REQUIRE|(EXPECT|ASSERT|CHECK|REQUIRE|TEST_ASSERT)_(TRUE|FALSE|EQ|NE|STREQ|EQUAL\w*))$/;

function functions(root: Node): FunctionNode[] {
  return findKinds(root, ['function_definition', 'preproc_function_def']).flatMap((node) => {
    const declarator = fieldOf(node, 'declarator') ?? fieldOf(node, 'name');
    const name = /(\w+)\s*(\(|$)/.exec(textOf(declarator))?.[1];
    const body = fieldOf(node, 'body') ?? fieldOf(node, 'value');
    return name && body ? [{ name, node, body }] : [];
  });
}

function skipOf(heading: string, body: Node): Skip {
  const isOff = body
    .ancestors()
    .some((above) => kindOf(above) === 'preproc_if' && isFalse(fieldOf(above, 'condition') ?? above));
  if (isOff || /\bDISABLED_|\[[.!]|::skip\((true)?\)|::disabled\(/.test(heading)) return Skip.always;
  const skips = findKinds(body, ['call_expression']).filter((call) =>
    /^(GTEST_SKIP|SKIP|QSKIP|TEST_IGNORE\w*)$/.test(textOf(fieldOf(call, 'function'))),
  );
  return strongest(skips.map((call) => skipAt(call, body)));
}

function tests(root: Node, path: string): TestNode[] {
  const defined = functions(root).filter(({ node }) => kindOf(node) === 'function_definition');
  const byMacro = defined
    .filter(({ name }) => TEST_MACRO.test(name))
    .map(({ node, body }) => {
      const heading = textOf(fieldOf(node, 'declarator'));
      const name = heading.match(/\w+/g)?.slice(1).join(' > ').replaceAll('DISABLED_', '') ?? '';
      return { name, node, body, skip: skipOf(heading, body) };
    });
  // To the parser, `TEST_CASE("title") { … }` is a call and then a block.
  const byTitle = findKinds(root, ['call_expression']).flatMap((call) => {
    const body = TITLED_TEST_MACRO.test(textOf(fieldOf(call, 'function'))) && call.parent()?.next();
    if (!body || kindOf(body) !== 'compound_statement') return [];
    return {
      name: /"(.*?)"/.exec(call.text())?.[1] ?? '',
      node: body,
      body,
      skip: skipOf(call.text(), body),
    };
  });
  if (byMacro.length + byTitle.length > 0) return [...byMacro, ...byTitle];

  const main = defined.find(({ name }) => name === 'main');
  const plain = defined.filter(
    ({ name, node }) =>
      /^test(?![a-z])/.test(name) && /\((void)?\)/.test(textOf(fieldOf(node, 'declarator'))),
  );
  if (plain.length === 0) {
    const isProgram =
      main && /(^|\/)(test[^/]*|[^/]*[_-]tests?)\.\w+$/.test(path) && !/main\.\w+$/.test(path);
    return isProgram ? [{ ...main, skip: Skip.never }] : [];
  }
  // With no framework, a test runs only if something besides its definition names it.
  const mentions = new Map<string, number>();
  for (const name of findKinds(root, ['identifier']).map(textOf))
    mentions.set(name, (mentions.get(name) ?? 0) + 1);
  const pastesNames = root.text().includes('##');
  return plain.map((test) => {
    const neverRuns = main && !pastesNames && mentions.get(test.name) === 1;
    return { ...test, skip: neverRuns ? Skip.always : skipOf('', test.body) };
  });
}

function claim(node: Node): Claim | null {
  switch (kindOf(node)) {
    case 'static_assert_declaration':
      return { is: 'assertion', operands: partsOf(node).slice(0, 1) };
    case 'throw_statement':
      return { is: 'failure' };
    case 'preproc_arg':
      return /assert|expect|check|require|fail|abort|exit|return|throw|\+\+/i.test(node.text())
        ? { is: 'failure' }
        : null;
    case 'update_expression':
    case 'assignment_expression':
      return /^(\+\+)?\w*(fail|err|bad)\w*\s*(\+\+|[+|]=|= *(1|true)|$)/i.test(node.text())
        ? { is: 'failure' }
        : null;
    case 'return_statement': {
      // A test program's verdict is what it returns.
      const [value] = partsOf(node);
      const owner = node
        .ancestors()
        .find((above) => /^(function_definition|lambda_expression)$/.test(kindOf(above)));
      const isVerdict = /^(main|test|check|run)/.test(textOf(fieldOf(owner, 'declarator')));
      if (!value || !isVerdict || /^(0|EXIT_SUCCESS|true|NULL)$/.test(value.text())) return null;
      return /^(-?\d+|EXIT_FAILURE|false)$/.test(value.text())
        ? { is: 'failure' }
        : { is: 'assertion', operands: [value] };
    }
  }
  const name = namesOf(node).at(-1) ?? '';
  if (/^(abort|FAIL\w*|ADD_FAILURE|TEST_FAIL\w*)$/.test(name)) return { is: 'failure' };
  if (name === 'exit') return /\((0|EXIT_SUCCESS)\)/.test(node.text()) ? null : { is: 'failure' };
  if (PLAIN_ASSERTS.test(name)) return { is: 'assertion', operands: argumentsOf(node).slice(0, 2) };
  // A lower-case check_password() is more likely under test than an assertion.
  return ASSERTS.test(name) && !/^(check|require|verify)/.test(name)
    ? { is: 'assertion', operands: [node] }
    : null;
}

export const cpp: Grammar = {
  calls: ['call_expression'],
  branches: ['if_statement', 'while_statement', 'preproc_if'],
  statements: [
    'static_assert_declaration',
    'throw_statement',
    'return_statement',
    'update_expression',
    'assignment_expression',
    'preproc_arg',
  ],
  tests,
  functions,
  claim,
};
