import {
  type Break,
  type Grammar,
  insertStatement,
  isNamedTest,
  quoteOf,
  Skip,
  skipAt,
  skipIf,
  skipUnless,
  strongest,
} from './grammar.ts';
import type { MutationSyntax } from './mutation.ts';
import { argumentsOf, calleeNames, fieldOf, findKinds, kindOf, type Node, partsOf, textOf } from './tree.ts';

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
export const keyOf = (pair: Node): string => textOf(fieldOf(pair, 'key') ?? pair).replace(/["']/g, '');
const isCallee = (node: Node) => fieldOf(node.parent(), 'function')?.id() === node.id();

/** The test or suite that a call declares, with its own marks: `it.skip`, `xit`, `it.skipIf(…)`, `{ skip: … }`. */
function declaredBy(call: Node) {
  const names = calleeNames(call);
  const callee = names.join('.');
  const given = argumentsOf(call);
  const [title] = given;
  const isTest = TEST.test(callee);
  if (!title || isCallee(call) || !(isTest || SUITE.test(callee))) return [];
  const isTitled = /string/.test(kindOf(title));
  if (!given.some(isFunction) && !(isTitled && /^(x?it|test)\b/.test(callee))) return [];

  const options = given.flatMap((argument) => (kindOf(argument) === 'object' ? partsOf(argument) : []));
  const option = (name: string) => {
    const pair = options.find((pair) => keyOf(pair) === name);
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
    call,
    isTest,
    title: isFunction(title) ? '' : isTitled ? title.text().slice(1, -1) : title.text(),
    skip: strongest([...marks, option('skip'), option('todo')]),
    focused: names.some((name) => /^(only|fit|fdescribe)$/.test(name)) || option('only') === Skip.always,
  };
}

const contextOf = (callback: Node): string =>
  textOf(partsOf(fieldOf(callback, 'parameters'))[0] ?? fieldOf(callback, 'parameter')).replace(/:.*/s, '');

/** Whether `name` is what a `test(…)` around `node` hands to its callback, as tape and tap do. */
function isContext(name: string, node: Node): boolean {
  const callbacks = node.ancestors().filter((above) => isFunction(above) && contextOf(above) === name);
  const calls = callbacks.flatMap((callback) => callback.parent()?.parent() ?? []);
  return calls.some((call) => calleeNames(call).at(-1) === 'test');
}

function skipsWithin(callback: Node | undefined): Skip[] {
  if (!callback || !/skip|todo|fixme/.test(callback.text())) return [];
  const receivers = ['this', 'test', contextOf(callback)];
  return findKinds(callback, ['call_expression']).flatMap((call) => {
    const [receiver = '', method = '', more] = calleeNames(call);
    if (!receivers.includes(receiver) || !/^(skip|todo|fixme)$/.test(method) || more) return [];
    return skipIf(argumentsOf(call)[0]) === Skip.always ? skipAt(call, callback) : Skip.sometimes;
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

const RUNS_IN_JS = /^(?!import\s+[^'"]|export type\b|(export\s+)?(type|interface|declare)\s)[\w(@;]/m;

const breakFile: Break = (text, id, armed) => {
  if (!RUNS_IN_JS.test(text)) return null;
  const quote = quoteOf(text.match(/(from |require\()['"]/g)?.join('') ?? text);
  const message = `${quote}handoff-canary-${id}${quote}.toUpperCase()`;
  const statement = `${armed ? 'throw new Error' : 'String'}(${message})${/;$/m.test(text) ? ';' : ''}`;
  return insertStatement(text, statement, '\n\n', /^process\.exit\(/m);
};

/** Keeps a value's type, length and keys, so that a test of only those does not notice. Nothing has no other value. */
const otherValue = (any: string, depth: number) =>
  `(function other(v${any}, depth${any})${any} {
    const inner = (part${any}) => other(part, depth + 1);
    if (v === undefined && depth === 0) throw new Error();
    if (typeof v === 'boolean') return !v;
    if (typeof v === 'number') return v + 1 > v ? v + 1 : 0;
    if (typeof v === 'string') return v.replace(/[^]/g, (c) => (c === 'x' ? 'y' : 'x')) || 'x';
    if (!v || typeof v !== 'object' || depth > 3) return 1;
    if (typeof v.then === 'function') return v.then((value${any}) => other(value, depth));
    if (Array.isArray(v)) return v.length ? v.map(inner) : [1];
    if (v instanceof Date) return new Date(+v + 4e10);
    if (v instanceof Set) return new Set(inner(Array.from(v)));
    if (v instanceof Map) return new Map(inner(Array.from(v)));
    const copy = Object.create(Object.getPrototypeOf(v));
    for (const key of Object.keys(v)) copy[key] = inner(v[key]);
    return Object.keys(v).length ? copy : { other: 1 };
  })(($), ${depth})`;

const anyIn = (file: string) => (/\.[cm]?tsx?$/.test(file) ? ': any' : '');

const mutation: MutationSyntax = {
  // `getBuiltinModule` needs no import, and no test mocks it.
  probe: (path, _id, file) =>
    `try { const all${anyIn(file)} = Function('return this')(), key = Symbol.for(${path}); if (!all[key]) { all[key] = 1; all.process.getBuiltinModule('fs').mkdirSync(${path}); } } catch (_) {}`,
  crash: 'if (Date) throw new Error();',
  otherValue: ({ value, file }) => otherValue(anyIn(file), Number(value === 'undefined')),
};

const ONLY_TYPES =
  /_annotation$|^(type_(arguments|parameters|alias_declaration)|(interface|ambient)_declaration|\w+_signature|implements_clause|override_modifier|abstract)$/;

/** Whether a name is used outside imports and types. The compiler drops the import of any other. */
function isValue(name: string, root: Node): boolean {
  const uses = root.findAll({
    rule: {
      regex: `^${name.replaceAll('$', '\\$')}$`,
      any: ['identifier', 'shorthand_property_identifier'].map((kind) => ({ kind })),
    },
  });
  return uses.some(
    (use) => !use.ancestors().some((above) => above.is('import_statement') || ONLY_TYPES.test(kindOf(above))),
  );
}

function erase(node: Node): Node[] | undefined {
  const kind = kindOf(node);
  // A decorator may read the types of its class at run time.
  if (/class(_declaration)?$|^export_statement$/.test(kind) && findKinds(node, ['decorator']).length > 0)
    return node.findAll({ rule: { not: { has: { regex: '' } } } });
  if (
    ONLY_TYPES.test(kind) ||
    (/^(import|export)_(statement|specifier)$/.test(kind) && /^((import|export) )?type\s/.test(node.text()))
  )
    return [];
  if (/^(as|satisfies|non_null)_expression$/.test(kind)) return partsOf(node).slice(0, 1);
  if (kind === 'export_statement')
    return ONLY_TYPES.test(kindOf(fieldOf(node, 'declaration') ?? node)) ? [] : undefined;
  if (kind === 'import_statement') {
    const [root = node] = node.ancestors().slice(-1);
    const names = findKinds(node, ['identifier']);
    const used = names.filter((name) => isValue(textOf(fieldOf(name.parent(), 'alias') ?? name), root));
    return names.length === 0
      ? undefined
      : used.length === 0
        ? []
        : [...used, fieldOf(node, 'source') ?? node];
  }
  // On a constructor's parameter, a modifier makes a field.
  const isModifier =
    /^(accessibility_modifier|readonly)$/.test(kind) && !/parameter/.test(kindOf(node.parent() ?? node));
  return isModifier || (kind === '?' && !node.parent()?.is('ternary_expression')) ? [] : undefined;
}

export const javascript: Grammar = {
  name: 'JavaScript',
  extension: /\.[cm]?[jt]sx?$/i,
  interpreter: /\b(node|bun|deno|tsx)\b/,
  parser: (path) => (/\.[cm]?ts$/i.test(path) ? 'TypeScript' : 'Tsx'),
  isTestFile: isNamedTest,
  break: breakFile,
  placeholders: { idle: /^console\.\w+\(/, givesUp: /^throw\b|^assert\(|^return\b.*\breject\(/s },
  suppressions: {
    line: /(\/\/|\/\*+)\s*((es|ox|ts)lint[-:]disable|biome-ignore(?!-end)|deno-lint-ignore|@ts-(ignore|expect-error)|(istanbul|[cv]8|node:coverage) ignore (?!stop)|NOSONAR)/,
    file: /^\/\*\s*(?:es|ox)lint-disable(?!-)(.*)|^\/\*\s*eslint\s+([^*]*(?:off|\b0)\b)|^\/[/*]+\s*(@ts-nocheck)|^\/[/*]+\s*(?:biome-ignore-(?:all|start)|deno-lint-ignore-file)(.*)|^\/[/*]+\s*(istanbul|[cv]8|node:coverage) (?:ignore (?:file|start)|disable)/s,
    ends: /lint-enable|biome-ignore-end|ignore stop|coverage enable/,
    demands: /^\/\/\s*(@ts-check)/,
  },
  types: {
    files: /\.[cm]?tsx?$/,
    declarations: /\.d\.[cm]?ts$/,
    erase,
    mistake: (text) => `export type HandoffCanary<T extends string = 1> = T${/;$/m.test(text) ? ';' : ''}`,
  },
  definition:
    /\b(?:function|const|let|var) +\*?(\w+)|\b(\w+) ?[:=] ?(?:async|function|\()|^[ \t]*(?:async |static )*(\w+)\(.*\{$/gm,
  comments: ['comment'],
  mutation,
  call: 'call_expression',
  branches: ['if_statement', 'while_statement', 'try_statement'],
  statements: ['throw_statement', 'member_expression'],
  functions: FUNCTIONS,

  nameOf(node) {
    const holder = node.parent();
    const name =
      fieldOf(node, 'name') ?? fieldOf(holder, 'name') ?? fieldOf(holder, 'key') ?? fieldOf(holder, 'left');
    return name?.text().replace(/.*\./s, '');
  },

  tests(root) {
    const declarations = findKinds(root, ['call_expression']).flatMap(declaredBy);
    const byId = new Map(declarations.map((declared) => [declared.call.id(), declared]));
    const around = (call: Node) => call.ancestors().flatMap((node) => byId.get(node.id()) ?? []);
    const tests = declarations.filter(({ isTest }) => isTest);
    const parents = new Set(tests.flatMap(({ call }) => around(call)));
    return tests.flatMap((test) => {
      if (parents.has(test)) return [];
      const given = argumentsOf(test.call);
      const callback = given.find(isFunction);
      const pending = !callback && given.length === 1 ? Skip.always : Skip.never;
      const nest = [test, ...around(test.call)].reverse();
      return {
        name: nest.map(({ title }) => title).join(' > '),
        node: test.call,
        body: fieldOf(callback, 'body') ?? test.call,
        skip: strongest([pending, ...nest.map(({ skip }) => skip), ...skipsWithin(callback)]),
        focused: nest.some(({ focused }) => focused),
        // The type checker judges these.
        opaque: !callback || /@ts-expect-error|\bsatisfies [A-Z]/.test(callback.text()),
      };
    });
  },

  claim(node) {
    if (kindOf(node) === 'throw_statement') return 'failure';
    const parent = node.parent();
    if (isCallee(node) || fieldOf(parent, 'object')?.id() === node.id()) return null;
    const isStatement = parent?.is('expression_statement');
    if (kindOf(node) !== 'call_expression' && !isStatement) return null;
    const names = calleeNames(node);
    const callee = names.join('.');
    const operands = operandsOf(node);
    if (/^((assert|expect|t)\.)?(fail|unreachable)$/.test(callee)) return 'failure';
    const hasError = operands.some((operand) => operand.text() !== '0');
    if (/^(done|reject|process\.exit)$/.test(callee)) return hasError ? 'failure' : null;
    if (/^(expect\.(assertions|hasAssertions)|t\.plan)$/.test(callee)) return [node];
    if (callee === 'expect' && operands.length === 1 && isStatement) return null;
    if (/^expect\.(any|anything|\w+Containing|\w+Matching|extend)$/.test(callee)) return null;
    const [receiver = '', method = ''] = names;
    const isTap =
      TAP_ASSERTS.test(method) && (/^(t|tt|st|tap|test)$/.test(receiver) || isContext(receiver, node));
    const isImported = IMPORTED_ASSERTS.test(callee);
    // Any function that is passed the callback can fail the test through it.
    const getsCallback =
      !/^set(Timeout|Immediate)$/.test(callee) && operands.some((one) => /^(done|t)$/.test(one.text()));
    if (!(isTap || isImported || getsCallback || names.some((name) => ASSERTS.test(name)))) return null;
    const isPlain = /^(assert|expect|t)$/.test(receiver) || names.includes('should') || isImported;
    if (!isPlain || /^(expectTypeOf|expectType|assertType)$/.test(receiver)) return [node];
    return operands.slice(0, /^(assert|(assert\.|t\.)?ok)$/.test(callee) ? 1 : 2);
  },
};
