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

const ASSERTS =
  /^_?(assert|expect)([A-Z_]|$)|^(raises|warns|deprecated_call|check_call|check_output|raise_for_status|fnmatch_lines)$/;
const ASSERTS_OF_TWO = /^self\.assert(\w*Equals?|Is|IsNot|In|NotIn|Less|Greater)$/;
const SKIPS = /^(pytest\.(skip|xfail)|self\.skipTest|(unittest\.)?SkipTest)$/;

/** What a decorator, or a mark in `pytestmark`, does to a test. */
function skipOfMark(mark: Node): Skip {
  const condition = argumentsOf(mark).find((argument) => kindOf(argument) !== 'keyword_argument');
  const name = calleeNames(mark).at(-1);
  if (name === 'skip' || name === 'expectedFailure') return Skip.always;
  if (name === 'skipif' || name === 'skipIf')
    return condition && kindOf(condition) !== 'string' ? skipIf(condition) : Skip.sometimes;
  if (name === 'skipUnless') return skipUnless(condition);
  if (name === 'xfail') return /strict\s*=\s*True/.test(mark.text()) ? Skip.sometimes : skipIf(condition);
  return Skip.never;
}

function decoratorsOf(definition: Node): Node[] {
  const parent = definition.parent();
  if (!parent || kindOf(parent) !== 'decorated_definition') return [];
  return partsOf(parent).flatMap((part) => (kindOf(part) === 'decorator' ? partsOf(part) : []));
}

function skipsByCall(node: Node, top: Node): Skip[] {
  if (!/skip|xfail/i.test(node.text())) return [];
  return findKinds(node, ['call']).flatMap((call) => {
    const callee = calleeNames(call).join('.');
    if (callee === 'pytest.importorskip') return [Skip.sometimes];
    return SKIPS.test(callee) ? [skipAt(call, top)] : [];
  });
}

/** What the statements of a module or a class do to every test in it. */
function skipOfScope(scope: Node): Skip {
  const skips = partsOf(scope).flatMap((statement) => {
    const text = statement.text();
    if (/^__test__\s*=\s*False/.test(text)) return [Skip.always];
    if (/^pytestmark\b/.test(text)) {
      const marks = fieldOf(partsOf(statement)[0], 'right');
      return (marks && kindOf(marks) === 'list' ? partsOf(marks) : marks ? [marks] : []).map(skipOfMark);
    }
    const isOwnScope = /_definition$/.test(kindOf(statement)) && !/^def (setUp|setup)/.test(text);
    return isOwnScope ? [] : skipsByCall(statement, scope);
  });
  return strongest(skips);
}

const holdsTests = (owner: Node) =>
  kindOf(owner) === 'class_definition' &&
  /Test|Mixin/.test(textOf(fieldOf(owner, 'name')) + textOf(fieldOf(owner, 'superclasses')));

const breakFile: Break = (text, id, armed) => {
  const quote = quoteOf(text.replaceAll('"""', ''));
  const statement = `${armed ? 'raise ' : ''}RuntimeError(${quote}handoff-canary-${id}${quote}.upper())`;
  return insertStatement(
    text,
    statement,
    '\n\n\n',
    /^(if __name__\b|(sys\.)?exit\(|raise SystemExit|main\(\))/m,
  );
};

/** Keeps a value's type, length and keys, so that a test of only those does not notice. None has no other value. */
const OTHER_VALUE = `(lambda f, v: 1 / 0 if v is None else f(f, v))(lambda f, v: {
  'bool': lambda: not v,
  'int': lambda: v + 1,
  'Decimal': lambda: v + 1,
  'float': lambda: v + 1 if v + 1 > v else 0.0,
  'str': lambda: ''.join('y' if c == 'x' else 'x' for c in v) or 'x',
  'bytes': lambda: v.__class__(c ^ 1 for c in v) or b'x',
  'list': lambda: [f(f, x) for x in v] or [1],
  'tuple': lambda: (*[f(f, x) for x in v],) or (1,),
  'set': lambda: {f(f, x) for x in v} or {1},
  'dict': lambda: {k: f(f, x) for k, x in v.items()} or {1: 1},
}.get(v.__class__.__name__, lambda: ...)(), ($))`.replaceAll('\n', '');

const mutation: MutationSyntax = {
  probe: (path) =>
    `${path} in __import__('sys').__dict__ or __import__('sys').__dict__.setdefault(${path}, __import__('_io').FileIO(${path}, 'a').close());`,
  crash: '1 / 0;',
  otherValue: ({ value }) =>
    value === 'None' ? '($ or 1)' : value === 'NotImplemented' ? null : OTHER_VALUE,
  words: {
    not: 'not ',
    and: 'and',
    or: 'or',
    skipped: 'pass',
    after: (statement) => `${statement} $`,
    comment: (text, indent) => `${text.replace(/^/gm, '# ')}\n${indent}`,
  },
};

const ONLY_TYPES =
  /^(from (typing(_extensions)?|collections\.abc) import|import typing\b|from __future__ import annotations$|if (\w+\.)?TYPE_CHECKING:(?![\s\S]*^else)|@(\w+\.)?overload\b|type \w+.* =|\w+ = (\w+\.)?(TypeVar|ParamSpec)\(|\w+: (\w+\.)?TypeAlias\b)/m;
const IGNORES_TYPES =
  /^((static|class|abstract)method|(cached_)?property|setter|wraps|override|final|(lru_)?cache|(async)?contextmanager)$/;

/** The annotations of a class's fields stay, as do those under an unknown decorator: libraries read them at run time. */
function erase(node: Node): Node[] | undefined {
  const kind = kindOf(node);
  if (/_statement$|^decorated_definition$/.test(kind) && ONLY_TYPES.exec(node.text())?.index === 0) return [];
  if (kind === 'call' && /^((typing|t)\.)?cast$/.test(calleeNames(node).join('.')))
    return argumentsOf(node).slice(1);
  if (!/^(function_definition|assignment|typed_(default_)?parameter)$/.test(kind)) return undefined;
  const owner = [node, ...node.ancestors()].find((above) =>
    /^(class|function)_definition$/.test(kindOf(above)),
  );
  const isRead =
    owner &&
    (owner.is('class_definition') ||
      decoratorsOf(owner).some((one) => !IGNORES_TYPES.test(calleeNames(one).at(-1) ?? '')));
  const isType = (part: Node) =>
    /^(type|type_parameter|->)$/.test(kindOf(part)) || (part.is(':') && kind !== 'function_definition');
  return isRead ? undefined : node.children().filter((part) => !isType(part));
}

export const python: Grammar = {
  name: 'Python',
  extension: /\.py$/i,
  interpreter: /\bpython/,
  parser: () => 'python',
  isTestFile: (path) => isNamedTest(path) || /(^|\/)conftest\.py$/.test(path),
  break: breakFile,
  placeholders: { idle: /^(pass$|\.\.\.$|r?"""|r?'''|_ = \w+$|print\()/, givesUp: /^raise\b|^assert\(/ },
  suppressions: {
    line: /#\s*(noqa\b|nosec\b|(type|pyright|ty): *ignore|pylint: *disable|pragma: *no (cover|branch)|NOSONAR)/i,
    file: /#\s*(?:(?:ruff|flake8): *noqa:?(.*)|mypy: *(.*(?:ignore|disable|allow|no-|false).*)|pyright: *(basic|.*= *(?:false|none|warning).*)|pylint: *(?:skip-file|disable *=(.*))|(type): *ignore)/i,
    ends: /pylint: *enable/,
    // These two reach the whole file only from a line of their own: pylint's at the margin, and mypy's above all code.
    reachesFile: (node) =>
      /type: *ignore/.test(node.text())
        ? node.parent()?.is('module') === true && node.prevAll().every((above) => above.is('comment'))
        : !/pylint/.test(node.text()) || node.range().start.column === 0,
    demands: /#\s*pyright: *(strict)/,
  },
  types: { files: /\.pyi?$/, declarations: /\.pyi$/, erase, mistake: () => '\n\nHANDOFF_CANARY: str = 1' },
  definition: /\bdef +(\w+)/g,
  comments: ['comment'],
  mutation,
  call: 'call',
  branches: ['if_statement', 'while_statement', 'try_statement'],
  statements: ['assert_statement', 'raise_statement'],
  functions: ['function_definition'],
  nameOf: (node) => fieldOf(node, 'name')?.text(),

  tests(root, functions, path) {
    const isCollected = /(^|\/)(test[^/]*|[^/]*_tests?)\.py$/.test(path);
    const scopes = new Map<number, Skip>();
    const skipOf = (scope: Node) => {
      const skip = scopes.get(scope.id()) ?? skipOfScope(fieldOf(scope, 'body') ?? scope);
      scopes.set(scope.id(), skip);
      return skip;
    };
    return functions.flatMap(({ name, node, body }) => {
      const owners = node.ancestors().filter((above) => /^(class|function)_definition$/.test(kindOf(above)));
      const marks = [node, ...owners].flatMap(decoratorsOf);
      const isFixture = marks.some((mark) => calleeNames(mark).includes('fixture'));
      const isTest = name.startsWith('test') && !isFixture && owners.every(holdsTests);
      if (!isTest || !(isCollected || owners.length > 0)) return [];
      const skips = [...marks.map(skipOfMark), ...[root, ...owners].map(skipOf), ...skipsByCall(body, body)];
      return {
        name: [...owners.map((owner) => textOf(fieldOf(owner, 'name'))).reverse(), name].join(' > '),
        node: (decoratorsOf(node).length > 0 && node.parent()) || node,
        body,
        skip: strongest(skips),
      };
    });
  },

  claim(node) {
    if (kindOf(node) === 'assert_statement') return partsOf(node).slice(0, 1);
    if (kindOf(node) === 'raise_statement') return /Skip/.test(node.text()) ? null : 'failure';
    const names = calleeNames(node);
    const callee = names.join('.');
    if (/^(pytest|self)\.fail$|^sys\.exit$/.test(callee))
      return /exit\(0?\)/.test(node.text()) ? null : 'failure';
    if (/^self\.assert(True|False|Is(Not)?None)$/.test(callee)) return argumentsOf(node).slice(0, 1);
    if (ASSERTS_OF_TWO.test(callee)) return argumentsOf(node).slice(0, 2);
    const asserts =
      names.some((name) => ASSERTS.test(name)) ||
      /^(benchmark|verify|snapshot\.\w+|\w+_regression\.check)$/.test(callee) ||
      argumentsOf(node).some((argument) => /^check\s*=\s*True$/.test(argument.text()));
    return asserts ? [node] : null;
  },
};
