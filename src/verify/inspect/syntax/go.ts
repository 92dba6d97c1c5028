import {
  type Claim,
  type FunctionNode,
  type Grammar,
  Skip,
  skipAt,
  strongest,
  type TestNode,
} from './grammar.ts';
import { argumentsOf, fieldOf, findKinds, type Node, namesOf, textOf } from './tree.ts';

const TESTER = /^(t|tt|tb|b|f|c|t\d|\w+\.T\(\))$/;
const SUITE_ASSERTS =
  /^(Not)?(Equal\w*|Nil|Empty|Contains|Zero|Panics)$|^(No)?Error(Is|As|Contains)?$|^(True|False|Len)$/;

function functions(root: Node): FunctionNode[] {
  return findKinds(root, ['function_declaration', 'method_declaration', 'func_literal']).flatMap((node) => {
    const name = fieldOf(node, 'name') ?? fieldOf(node.parent()?.parent(), 'left');
    const body = fieldOf(node, 'body');
    return name && body ? [{ name: name.text(), node, body }] : [];
  });
}

function tests(root: Node, path: string): TestNode[] {
  if (!path.endsWith('_test.go') || /(^|\/)[_.]/.test(path)) return [];
  const constraint = /^\/\/ ?(?:go:|\+)build (.*)/m.exec(root.text())?.[1]?.trim();
  const built = !constraint
    ? Skip.never
    : /^(ignore|never|skip)$/.test(constraint)
      ? Skip.always
      : Skip.sometimes;
  return functions(root)
    .filter(({ name, node }) => {
      // The go tool runs an example only if it states its output, and then that is its assertion.
      if (name.startsWith('Example')) return /\/\/\s*(unordered )?output:/i.test(node.text());
      return /^(Test|Fuzz)(?![a-z])/.test(name) && !/testing\.M\b/.test(textOf(fieldOf(node, 'parameters')));
    })
    .map(({ name, node, body }) => {
      const skips = findKinds(body, ['call_expression']).filter((call) =>
        TESTER.test(/^(.*)\.Skip(f|Now)?$/.exec(textOf(fieldOf(call, 'function')))?.[1] ?? ''),
      );
      const skip = strongest([built, ...skips.map((call) => skipAt(call, body))]);
      return { name, node, body, skip, opaque: !name.startsWith('Test') || name === 'TestHelperProcess' };
    });
}

function claim(node: Node): Claim | null {
  const names = namesOf(node);
  const [receiver = ''] = names;
  const method = names.at(-1) ?? '';
  const given = argumentsOf(node);
  const fails =
    /^(Fatalf?|Fail|FailNow)$/.test(method) ||
    (/^Errorf?$/.test(method) && TESTER.test(receiver) && given.length > 0);
  if (fails || names.join('.') === 'panic') return { is: 'failure' };
  const operands = given.filter((argument) => !/^(t|tt|tb|\w+\.T\(\))$/.test(argument.text()));
  const isLibrary = /^(assert|require|is)$/.test(receiver) && method !== 'New';
  if (isLibrary || (/^(s|suite)$/.test(receiver) && SUITE_ASSERTS.test(method))) {
    return { is: 'assertion', operands: operands.slice(0, /^(True|False|assert)$/.test(method) ? 1 : 2) };
  }
  // Whatever is handed the test can fail it.
  const asserts =
    operands.length < given.length ||
    names.some((name) => /^(assert|expect|Assert|Expect|Require)/.test(name));
  return asserts ? { is: 'assertion', operands: [node] } : null;
}

export const go: Grammar = {
  calls: ['call_expression'],
  branches: ['if_statement'],
  statements: [],
  tests,
  functions,
  claim,
};
