import { grouped } from '../../lists.ts';
import type { Claim, FunctionNode, Grammar, TestNode } from './grammar.ts';
import { type Break, isFalse, isNamedTest, Skip, skipByCall } from './grammar.ts';
import { isEmptyValue, type MutationSyntax } from './mutation.ts';
import { argumentsOf, calleeNames, fieldOf, findKinds, kindOf, type Node, partsOf, textOf } from './tree.ts';

const TEST_MACRO = /^(TEST(_[FP])?|TYPED_TEST(_P)?|BOOST_(AUTO|FIXTURE)_TEST_CASE|START_TEST|UTEST|Test)$/;
const TITLED_TEST_MACRO = /^((TEMPLATE_)?TEST_CASE(_METHOD|_FIXTURE)?|SCENARIO)$/;
const DISABLED = /\bDISABLED_|\[[.!]|::skip\((true)?\)|::disabled\(/;
const MACRO_MAY_FAIL = /assert|expect|check|require|fail|abort|exit|return|throw|\+\+/i;
const COUNTS_A_FAILURE = /^(\+\+)?\w*(fail|err|bad)\w*\s*(\+\+|[+|]=|= *(1|true)|$)/i;
const ASSERTS =
  /(^|_)(assert|expect)|^(CHECK|REQUIRE|VERIFY|BOOST_(CHECK|REQUIRE|TEST$)|TEST_CHECK|Q(VERIFY|COMPARE)$)/i;
const PLAIN_ASSERTS =
  /^(assert|CHECK|REQUIRE|(EXPECT|ASSERT|CHECK|REQUIRE|TEST_ASSERT)_(TRUE|FALSE|EQ|NE|STREQ|EQUAL\w*))$/;

const isFunction = (node: Node) => /^(function_definition|lambda_expression)$/.test(kindOf(node));
const signatureOf = (definition: Node | undefined) => textOf(fieldOf(definition, 'declarator'));

function skipOf(heading: string, body: Node): Skip {
  const isOff = (above: Node) =>
    kindOf(above) === 'preproc_if' && isFalse(fieldOf(above, 'condition') ?? above);
  if (body.ancestors().some(isOff) || DISABLED.test(heading)) return Skip.always;
  return skipByCall(body, (callee) => /^(GTEST_SKIP|SKIP|QSKIP|TEST_IGNORE\w*)$/.test(callee));
}

function frameworkTests(root: Node, defined: FunctionNode[]): TestNode[] {
  const byMacro = defined.flatMap(({ name: macro, node, body }) => {
    if (!TEST_MACRO.test(macro)) return [];
    const name = signatureOf(node).match(/\w+/g)?.slice(1).join(' > ').replaceAll('DISABLED_', '') ?? '';
    return { name, node, body, skip: skipOf(signatureOf(node), body) };
  });
  // To the parser, `TEST_CASE("title") { … }` is a call and then a block.
  const byTitle = findKinds(root, ['call_expression']).flatMap((call) => {
    const body = TITLED_TEST_MACRO.test(textOf(fieldOf(call, 'function'))) && call.parent()?.next();
    if (!body || kindOf(body) !== 'compound_statement') return [];
    const name = /"(.*?)"/.exec(call.text())?.[1] ?? '';
    return { name, node: body, body, skip: skipOf(call.text(), body) };
  });
  return [...byMacro, ...byTitle];
}

function plainTests(root: Node, defined: FunctionNode[], path: string): TestNode[] {
  const main = defined.find(({ name }) => name === 'main');
  const takesNothing = defined.filter(({ node }) => /\((void)?\)/.test(signatureOf(node)));
  const plain = takesNothing.filter(({ name }) => /^test(?![a-z])/.test(name));
  if (plain.length === 0) {
    const isProgram = /(^|\/)(test[^/]*|[^/]*[_-]tests?)\.\w+$/.test(path) && !/main\.\w+$/.test(path);
    return main && isProgram ? [{ ...main, skip: Skip.never }] : [];
  }
  // With no framework, a test runs only if something besides its definition names it.
  const mentions = grouped(findKinds(root, ['identifier']).map(textOf), String);
  const pastesNames = root.text().includes('##');
  return plain.map((test) => {
    const neverRuns = main && !pastesNames && mentions.get(test.name)?.length === 1;
    return { ...test, skip: neverRuns ? Skip.always : skipOf('', test.body) };
  });
}

/** A test program's verdict is what it returns. */
function verdict(statement: Node): Claim | null {
  const [value] = partsOf(statement);
  const isVerdict = /^(main|test|check|run)/.test(signatureOf(statement.ancestors().find(isFunction)));
  if (!value || !isVerdict || /^(0|EXIT_SUCCESS|true|NULL)$/.test(value.text())) return null;
  return /^(-?\d+|EXIT_FAILURE|false)$/.test(value.text()) ? 'failure' : [value];
}

const failsIf = (words: RegExp) => (node: Node) => (words.test(node.text()) ? 'failure' : null);

const STATEMENTS: Record<string, Grammar['claim']> = {
  static_assert_declaration: (node) => partsOf(node).slice(0, 1),
  throw_statement: () => 'failure',
  return_statement: verdict,
  update_expression: failsIf(COUNTS_A_FAILURE),
  assignment_expression: failsIf(COUNTS_A_FAILURE),
  preproc_arg: failsIf(MACRO_MAY_FAIL),
};

// The include guard is for a header, or a source file that tests include. The #ifdef is for -Wunused-macros.
const breakFile: Break = (text, id, armed) => `${text}
/* clang-format off */
#ifndef HANDOFF_CANARY_${id}
#define HANDOFF_CANARY_${id}
#ifdef HANDOFF_CANARY_${id}
#endif
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void handoff_canary_${id}(void) {
  if (${armed ? 'stderr' : '!stderr'}) { fputs("HANDOFF-" "CANARY-${id}\\n", stderr); exit(97); }
}
#endif
`;

const mutation: MutationSyntax = {
  probe: (path) =>
    `{ static int handoff_seen; if (!handoff_seen) { handoff_seen = 1; mkdir(${path}, 0777); } }`,
  // After the first include, because the macros that select a library's features come before it.
  finish: (source) =>
    !source.includes('handoff_seen')
      ? source
      : source.replace(/^(?:(?:(?!^# *if(?!ndef))[\s\S])*?^# *include.*\n)?/m, '$&#include <sys/stat.h>\n'),
  crash: '__builtin_trap();',
  otherValue({ type, value }) {
    if (value.startsWith('{')) return null;
    if (/^(bool|_Bool)$/.test(type)) return '!($)';
    if (
      /^((unsigned|signed|long|short|int|char|float|double) ?)+$|^(std::)?(s?size|u?int\d+|ptrdiff)_t$/.test(
        type,
      )
    )
      // A caller may ask of a status only whether it is negative, or only whether it is zero.
      return `(${type})(($) ${value === '0' ? '- 1' : /^(1|-\w+)$/.test(value) ? '* 0' : '+ 1'})`;
    if (isEmptyValue(value)) return null;
    if (/^(std::)?string$/.test(type)) return `std::string(std::string($).size(), '?')`;
    if (/^(std::)?vector<.*>$/.test(type)) return `${type}(${type}($).size())`;
    if (type === 'char*' && value.startsWith('"')) return '"?" $';
    return type.endsWith('*') ? '(0 > 1 ? ($) : 0)' : null;
  },
};

export const cpp: Grammar = {
  name: 'C',
  extension: /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/i,
  parser: () => 'cpp',
  isTestFile: (path) => /\.c\w*$/i.test(path) && (isNamedTest(path) || /\w(Tests?|Spec)\.c\w+$/.test(path)),
  break: breakFile,
  placeholders: { idle: /^(\(void\) ?\w+;$|(puts|printf)\()/, givesUp: /^throw\b|^(assert|panic)\(/ },
  suppressions: {
    kinds: ['preproc_call'],
    line: /NOLINT(?!END)|cppcheck-suppress|LCOV_EXCL_(LINE|START)|#\s*pragma warning\s*\(\s*suppress/,
    file: /#\s*pragma (?:\w+ diagnostic (?:ignored|warning)(.*)|\w+ system_header|warning\s*\(\s*disable\s*:(.*))|NOLINTBEGIN(.*)|cppcheck-suppress-file(.*)/,
    ends: /NOLINTEND|#\s*pragma .*\b(pop|default)\b/,
  },
  definition: /\b(?:define|void|int|bool|auto) +\*?(\w+)|^[ \t]*(?:static )?(\w+)\(.*\{$/gm,
  comments: ['comment'],
  mutation,
  call: 'call_expression',
  branches: ['if_statement', 'while_statement', 'preproc_if'],
  statements: Object.keys(STATEMENTS),
  functions: ['function_definition', 'preproc_function_def'],
  nameOf: (node) => /(\w+)\s*(\(|$)/.exec(signatureOf(node) || textOf(fieldOf(node, 'name')))?.[1],

  tests(root, functions, path) {
    const defined = functions.filter(({ node }) => kindOf(node) === 'function_definition');
    const declared = frameworkTests(root, defined);
    return declared.length > 0 ? declared : plainTests(root, defined, path);
  },

  claim(node) {
    const statement = STATEMENTS[kindOf(node)];
    if (statement) return statement(node);
    const name = calleeNames(node).at(-1) ?? '';
    if (/^(abort|FAIL\w*|ADD_FAILURE|TEST_FAIL\w*)$/.test(name)) return 'failure';
    if (name === 'exit') return /\((0|EXIT_SUCCESS)\)/.test(node.text()) ? null : 'failure';
    if (PLAIN_ASSERTS.test(name)) return argumentsOf(node).slice(0, 2);
    // A lower-case check_password() is more likely under test than an assertion.
    return ASSERTS.test(name) && !/^(check|require|verify)/.test(name) ? [node] : null;
  },
};
