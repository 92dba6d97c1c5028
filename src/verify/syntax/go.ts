import {
  type Break,
  type FunctionNode,
  type Grammar,
  insertStatement,
  Skip,
  skipByCall,
  strongest,
} from './grammar.ts';
import { isEmptyValue, type MutationSyntax } from './mutation.ts';
import { argumentsOf, calleeNames, fieldOf, type Node, textOf } from './tree.ts';

const TESTER = /^(t|tt|tb|b|f|c|t\d|\w+\.T\(\))$/;
const SUITE_ASSERTS =
  /^(Not)?(Equal\w*|Nil|Empty|Contains|Zero|Panics)$|^(No)?Error(Is|As|Contains)?$|^(True|False|Len)$/;

const isSkip = (callee: string) => TESTER.test(/^(.*)\.Skip(f|Now)?$/.exec(callee)?.[1] ?? '');

function skipByConstraint(root: Node): Skip {
  const constraint = /^\/\/ ?(?:go:|\+)build (.*)/m.exec(root.text())?.[1]?.trim();
  if (!constraint) return Skip.never;
  return /^(ignore|never|skip)$/.test(constraint) ? Skip.always : Skip.sometimes;
}

function isRun({ name, node }: FunctionNode): boolean {
  // The go tool runs an example only if it states its output, and then that is its assertion.
  if (name.startsWith('Example')) return /\/\/\s*(unordered )?output:/i.test(node.text());
  return /^(Test|Fuzz)(?![a-z])/.test(name) && !/testing\.M\b/.test(textOf(fieldOf(node, 'parameters')));
}

const breakFile: Break = (text, id, armed) =>
  insertStatement(
    text,
    `func init() {\n\t${armed ? 'panic' : '_ = len'}("HANDOFF-" + "CANARY-${id}")\n}`,
    '\n\n',
  );

const mutation: MutationSyntax = {
  probe: (path, id) => `handoffOnce${id}.Do(func() { handoffOS.Mkdir(${path}, 0777) });`,
  finish(source) {
    const names = source.match(/handoffOnce\d+/g);
    const imports = '$&; import (handoffOS "os"; handoffSync "sync")';
    return names ? `${source.replace(/^package \w+/m, imports)}\nvar ${names} handoffSync.Once\n` : source;
  },
  crash: 'if true { panic(0) };',
  withoutField: (type, field) =>
    /^\*?\w+$/.test(type) && !/^(error|any)$|er$/.test(type)
      ? `func(v ${type}) ${type} { v.${field} = new(${type.replace('*', '')}).${field}; return v }($)`
      : null,
  otherValue({ type, value }) {
    const via = (body: string) => `func(v ${type}) (other ${type}) { ${body} }($)`;
    if (type === 'bool') return '!($)';
    if (/^(u?int\d*|float\d+|byte|rune|time\.Duration)$/.test(type)) return via('return v + 1');
    if (type === 'string')
      return via(`for _, c := range v { other += string(c ^ 1) }; if v == "" { return "x" }; return`);
    if (type.startsWith('[]'))
      return via(`if len(v) == 0 { return make(${type}, 1) }; return make(${type}, len(v))`);
    // Handing on another call's error is not worth a test of its own.
    if (type === 'error' && !/^(errors\.New|fmt\.Errorf|&|(\w+\.)?[eE]rr[A-Z])/.test(value)) return null;
    // A constant may be its type's zero value, and so may a new struct.
    if (/^([\w.]*[A-Z]\w*|&[\w.]+\{\})$/.test(value) && type !== 'error') return null;
    if (type.startsWith('*')) return via(`return new(${type.slice(1)})`);
    return isEmptyValue(value) ? null : via('return');
  },
};

export const go: Grammar = {
  name: 'Go',
  extension: /\.go$/i,
  parser: () => 'go',
  break: breakFile,
  placeholders: {
    idle: /^(_ = \w+$|(print|fmt\.Print\w*)\()/,
    givesUp: /^(panic|log\.Fatal\w*)\(|^return\b.*\b(errors\.New|Errorf)\(/s,
  },
  suppressions: {
    line: /\/\/\s*(nolint\b|lint:ignore|#nosec|revive:disable)/,
    file: /^\/\/\s*(?:nolint\b:?(\S*)|lint:file-ignore (\S*))/,
    reachesFile: (node) =>
      node.text().includes('file-ignore') || node.nextAll().some((below) => below.is('package_clause')),
  },
  definition: /\bfunc(?: \([^)\n]*\))? +(\w+)|\b(\w+) :?= func\b/g,
  comments: ['comment'],
  mutation,
  call: 'call_expression',
  branches: ['if_statement'],
  statements: [],
  functions: ['function_declaration', 'method_declaration', 'func_literal'],
  nameOf: (node) => (fieldOf(node, 'name') ?? fieldOf(node.parent()?.parent(), 'left'))?.text(),

  tests(root, functions, path) {
    if (!path.endsWith('_test.go') || /(^|\/)[_.]/.test(path)) return [];
    const built = skipByConstraint(root);
    return functions.filter(isRun).map(({ name, node, body }) => {
      const skip = strongest([built, skipByCall(body, isSkip)]);
      return { name, node, body, skip, opaque: !name.startsWith('Test') || name === 'TestHelperProcess' };
    });
  },

  claim(node) {
    const names = calleeNames(node);
    const [receiver = ''] = names;
    const method = names.at(-1) ?? '';
    const given = argumentsOf(node);
    const reports = /^Errorf?$/.test(method) && TESTER.test(receiver) && given.length > 0;
    if (reports || /^(Fatalf?|Fail|FailNow)$/.test(method) || names.join('.') === 'panic') return 'failure';
    const operands = given.filter((argument) => !/^(t|tt|tb|\w+\.T\(\))$/.test(argument.text()));
    const isLibrary = /^(assert|require|is)$/.test(receiver) && method !== 'New';
    const isSuite = /^(s|suite)$/.test(receiver) && SUITE_ASSERTS.test(method);
    if (isLibrary || isSuite) return operands.slice(0, /^(True|False|assert)$/.test(method) ? 1 : 2);
    // Any function that is passed `t` can fail the test.
    if (operands.length < given.length) return [node];
    return names.some((name) => /^(assert|expect|Assert|Expect|Require)/.test(name)) ? [node] : null;
  },
};
