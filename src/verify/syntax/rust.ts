import {
  type Break,
  type FunctionNode,
  type Grammar,
  isNamedTest,
  Skip,
  strongest,
  type TestNode,
} from './grammar.ts';
import { isEmptyValue, type MutationSyntax } from './mutation.ts';
import { asTestFile, attributesOf, EXAMPLE, graft, TEST_ATTRIBUTE, testNodes } from './rust-inline-tests.ts';
import { argumentsOf, calleeNames, fieldOf, findKinds, kindOf, type Node, partsOf, textOf } from './tree.ts';

const NEVER_BUILT = /^cfg\((all\((test,)?)?(any\(\)|false|FALSE|never|ignore|not\(test\))/;

/** `is_send::<Error>();` is an assertion that the compiler checks. */
const CHECKS_A_TYPE = /^\s*\w+::<.*>\(\);$/m;

function skipOfAttribute(attribute: string): Skip {
  if (/^ignore\b|^cfg_attr\((test|all\(\)),ignore/.test(attribute) || NEVER_BUILT.test(attribute))
    return Skip.always;
  // A test that comes to expect a panic passes when its assertions fail.
  return /^cfg\((?!test\))|^cfg_attr\(.*\bignore\b|^should_panic/.test(attribute)
    ? Skip.sometimes
    : Skip.never;
}

/** The test that an item declares, with what its own attributes and those of its modules do to it. */
function testAt({ name, node, body }: FunctionNode): TestNode {
  const scopes = node.ancestors().filter((above) => /^(mod_item|source_file)$/.test(kindOf(above)));
  const attributes = [node, ...scopes].flatMap(attributesOf);
  const modules = scopes.flatMap((scope) => fieldOf(scope, 'name')?.text() ?? []).reverse();
  const isNested = node.ancestors().some((above) => kindOf(above) === 'function_item');
  const isExample = attributes.includes(EXAMPLE);
  return {
    name: isExample ? name : [...modules, name].join(' > '),
    node,
    body,
    skip: isNested && !isExample ? Skip.always : strongest(attributes.map(skipOfAttribute)),
    opaque:
      kindOf(node) !== 'function_item' ||
      CHECKS_A_TYPE.test(body.text()) ||
      attributes.some((one) => /^(should_panic|quickcheck|test_case.*=>)/.test(one)),
    isExample,
  };
}

/** Calls of a macro that writes tests, such as `proptest!` or one of the file's own. */
function testsByMacro(root: Node, functions: FunctionNode[]): FunctionNode[] {
  const writesTests = (node: Node) => /#\[(\w+::)*test\b/.test(node.text());
  const writers = functions.flatMap(({ name, node }) =>
    kindOf(node) === 'macro_definition' && writesTests(node) ? name : [],
  );
  return findKinds(root, ['macro_invocation']).flatMap((node) => {
    const macro = calleeNames(node).at(-1) ?? '';
    const isItem = !node.ancestors().some((above) => kindOf(above) === 'block');
    if (!isItem || !(writers.includes(macro) || /test|quickcheck/.test(macro) || writesTests(node)))
      return [];
    const name = /\bfn (\w+)/.exec(node.text())?.[1] ?? textOf(argumentsOf(node)[0]);
    return { name, node, body: node };
  });
}

/** `todo!()` anywhere, or a bare `unimplemented!()` as the whole body of anything but a trait's default method. */
function unwritten({ node, body }: FunctionNode): Node | undefined {
  const todo = findKinds(body, ['macro_invocation']).find((call) => calleeNames(call).at(-1) === 'todo');
  const [only, more] = partsOf(body);
  const isDefault = node.parent()?.parent()?.is('trait_item');
  const isForOnePlatform = attributesOf(node).some((attribute) => attribute.startsWith('cfg('));
  return (
    todo ??
    (!more &&
    !isDefault &&
    !isForOnePlatform &&
    /^unimplemented!\(("[^"]*\b(later|yet|todo)\b.*)?\)/is.test(textOf(only))
      ? only
      : undefined)
  );
}

/** A `const fn` is left alone: it may run in the compiler. */
const RUST_FUNCTION =
  /^([ \t]*)(#\[[^\]\n]*\] *)*(pub(\([^)]*\))? +)?((async|unsafe|extern( "\w+")?) +)*fn \w+\b([^{;[]|\[[^\]]*\])*\{(?!\s*#!)/gm;

const breakingAt =
  (functions: RegExp): Break =>
  (text, id, armed) => {
    const lines = [`if ${armed} {`, `    panic!("HANDOFF-CANARY-{}", ${id});`, '}'];
    const broken = text.replace(functions, `$&${lines.map((line) => `\n$1    ${line}`).join('')}`);
    return broken === text ? null : broken;
  };

/** An expression for another value than `v`, of the same type and length. */
function otherThanV(type: string): string | null {
  if (type === 'bool') return '!v';
  if (/^[iu](\d+|size)$/.test(type)) return 'v ^ 1';
  if (/^f\d+$/.test(type)) return 'v + 1.0';
  if (type === 'String') return '"?".repeat(v.len().max(1))';
  if (/^&('\w+ )?str$/.test(type)) return '{ let _ = v; "?" }';
  const [, holder, held = ''] = /^(?:\w+::)*(Option|Result|Vec)<([^,<]+|[^,]+>)(,.*)?>$/s.exec(type) ?? [];
  const inner = holder && otherThanV(held);
  if (!inner) return holder === 'Option' ? 'v.filter(|_| false)' : null;
  return holder === 'Vec' ? `v.into_iter().map(|v| ${inner}).collect::<Vec<_>>()` : `v.map(|v| ${inner})`;
}

const mutation: MutationSyntax = {
  probe: (path) =>
    `{ extern crate std; static ONCE: std::sync::Once = std::sync::Once::new(); ONCE.call_once(|| { let _ = std::fs::create_dir(${path}); }); }`,
  finish: (source) => `#![allow(unused)] ${source}`,
  crash: 'if true { panic!() }',
  withoutField: (_, field) => `({ let mut v = $; v.${field} = Default::default(); v })`,
  otherValue({ type, value }) {
    const other = isEmptyValue(value) && value.length > 2 ? null : otherThanV(type);
    // An empty list has no element to change.
    const isKept = /^(Err\(|\w+!\(.*\)$(?<!format!.*|vec!.*)|(Ok\()?(Vec::new\(\)|vec!\[\]|None))/s.test(
      value,
    );
    return other && !isKept ? `({ let v: ${type} = $; ${other} })` : null;
  },
};

export const rust: Grammar = {
  name: 'Rust',
  extension: /\.rs$/i,
  parser: () => 'rust',
  isTestFile: isNamedTest,
  inline: {
    nodes: testNodes,
    asTestFile,
    graft,
    breakTests: breakingAt(/^([ \t]*)#\[(\w+::)?test\b[^\]]*\]\s*(async +)?fn \w+[^{;]*\{/gm),
  },
  // Rust runs nothing when a module is loaded, so every function is broken.
  break: breakingAt(RUST_FUNCTION),
  placeholders: {
    idle: /^(let _ = \w+;$|e?print(ln)?!)/,
    givesUp: /^(panic!|bail!|(return )?Err\()/,
    idiom: { words: /todo!|unimplemented!/, in: unwritten },
  },
  suppressions: {
    kinds: ['attribute_item', 'inner_attribute_item'],
    line: /^#\[(cfg_attr\(.*)?(allow|expect|coverage)\(/s,
    file: /^#!\[(?:cfg_attr\(.*)?(?:allow|expect)\((.*)/s,
    reachesFile: (node) => node.parent()?.is('source_file') === true,
    demands: /^#!\[(?:deny|forbid|warn)\((.*)/s,
  },
  definition: /\b(?:fn|macro_rules!) +(\w+)/g,
  comments: ['line_comment', 'block_comment'],
  mutation,
  call: 'call_expression',
  branches: ['if_expression', 'while_expression'],
  statements: ['macro_invocation', 'try_expression', 'macro_rule'],
  functions: ['function_item', 'macro_definition'],
  nameOf: (node) => fieldOf(node, 'name')?.text(),

  tests(root, functions) {
    const marked = functions.filter(({ node }) => attributesOf(node).some((one) => TEST_ATTRIBUTE.test(one)));
    return [...marked, ...testsByMacro(root, functions)].map(testAt);
  },

  // `asTestFile` has turned the standard assertions into calls.
  claim(node) {
    if (kindOf(node) === 'macro_rule') return /assert|panic!/.test(node.text()) ? [node] : null;
    // A result that is unwrapped only to see that it is no error. One whose value is used is just set-up.
    const standsAlone = node.parent()?.is('expression_statement');
    if (kindOf(node) === 'try_expression') return standsAlone ? [node] : null;
    const name = calleeNames(node).at(-1) ?? '';
    if (/^(unwrap|expect)_err$/.test(name) || (standsAlone && /^(unwrap|expect)$/.test(name))) return [node];
    if (/^(panic|unreachable|bail)$/.test(name)) return 'failure';
    const [isPlain, ofTwo] =
      (kindOf(node) === 'call_expression' && /^(?:debug_|prop_)?assert(_eq|_ne)?$/.exec(name)) || [];
    if (isPlain && argumentsOf(node).length > 0) return argumentsOf(node).slice(0, ofTwo ? 2 : 1);
    return /(^|_)assert|^(expect_that|verify_that|ensure|compile_fail|pass)$/.test(name) ? [node] : null;
  },
};
