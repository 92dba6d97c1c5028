// JUnit 3, 4 and 5, and TestNG, with AssertJ, Truth, Hamcrest and Mockito.
import {
  type Break,
  type FunctionNode,
  type Grammar,
  Skip,
  skipAt,
  skipIf,
  skipUnless,
  strongest,
} from './grammar.ts';
import { isEmptyValue, type MutationSyntax } from './mutation.ts';
import { argumentsOf, calleeNames, fieldOf, findKinds, kindOf, type Node, partsOf, textOf } from './tree.ts';

const TEST = /^(\w*Test|TestFactory|TestTemplate|Theory|Property)$/;
const NOT_A_TEST = /^(Before|After|DataProvider|Factory)/;
const ASSERTS = /^(assert|verify|expect)([A-Z_]|$)|^(then|should|andExpect\w*|untilAsserted|checkThat)$/;
const ASSERTS_OF_ONE = /^assert(True|False|(Not)?Null)$/;
const ASSERTS_OF_TWO = /^assert(Not|Array|Iterable)?(Equals|Same)$/;

const modifiersOf = (node: Node) => partsOf(node).find((part) => kindOf(part) === 'modifiers');
const annotationsOf = (node: Node) =>
  partsOf(modifiersOf(node)).map((annotation) => ({
    name: textOf(fieldOf(annotation, 'name')).replace(/.*\./, ''),
    given: textOf(fieldOf(annotation, 'arguments')),
  }));
type Annotation = ReturnType<typeof annotationsOf>[number];

/** The keywords among a declaration's modifiers. */
const keywordsOf = (node: Node) => modifiersOf(node)?.children().map(kindOf) ?? [];
const classesAround = (node: Node) =>
  node.ancestors().filter((above) => /^(class|interface)_declaration$/.test(kindOf(above)));

function skipOfAnnotation({ name, given }: Annotation): Skip {
  if (/^(Disabled|Ignore)$/.test(name)) return Skip.always;
  if (name === 'Test' && /\b(enabled\s*=\s*false|invocationCount\s*=\s*0)/.test(given)) return Skip.always;
  // A test that comes to expect an exception passes when its code throws before the assertions.
  const mayFail = name === 'Test' && /\b(expected\w*|successPercentage)\s*=/.test(given);
  return mayFail || /^(Disabled|Enabled)[A-Z]/.test(name) ? Skip.sometimes : Skip.never;
}

function skipsWithin(body: Node): Skip[] {
  if (!/assum|abort|Skip|Aborted/.test(body.text())) return [];
  return findKinds(body, ['method_invocation', 'throw_statement']).flatMap((node) => {
    const name = calleeNames(node).at(-1) ?? '';
    const throwsSkip = /^throw new [\w.]*(Skip|TestAborted|AssumptionViolated)Exception/.test(node.text());
    if (throwsSkip || /^(Assumptions\.)?abort\(/.test(node.text())) return skipAt(node, body);
    if (!/^assum(e[A-Z]|ingThat)/.test(name)) return [];
    const condition = argumentsOf(node).find((argument) => kindOf(argument) !== 'string_literal');
    return name === 'assumeFalse'
      ? skipIf(condition)
      : name === 'assumeTrue'
        ? skipUnless(condition)
        : Skip.sometimes;
  });
}

/** By its own annotation, by TestNG's on its class, or by its name, as in JUnit 3. */
function isTest({ name, node }: FunctionNode, owner: Node, root: Node): boolean {
  const annotations = annotationsOf(node);
  if (annotations.some(({ name }) => NOT_A_TEST.test(name))) return false;
  if (annotations.some(({ name }) => TEST.test(name))) return true;
  if (!keywordsOf(node).includes('public') || textOf(fieldOf(node, 'type')) !== 'void') return false;
  if (annotationsOf(owner).some(({ name }) => name === 'Test')) return true;
  const isJUnit3 = fieldOf(owner, 'superclass') && !/\borg\.(junit|testng)\./.test(root.text());
  return name.startsWith('test') && !!isJUnit3;
}

/** JUnit 5 passes over these in silence. */
function isHidden(method: Node, owners: Node[], root: Node): boolean {
  if (keywordsOf(method).includes('private')) return true;
  const isBareInner = (owner: Node) =>
    !keywordsOf(owner).some((word) => /static|abstract/.test(word)) && annotationsOf(owner).length === 0;
  const isStatic = keywordsOf(method).includes('static');
  return (isStatic || owners.slice(0, -1).some(isBareInner)) && root.text().includes('org.junit.jupiter');
}

/** The JDK's optional operations, which a class may refuse for good. */
const OPTIONAL =
  /^(add|remove|retain|set|put|clear|replace|compute|merge|sort|offer|poll|push|pop|mark|reset|clone)([A-Z]|$)/;
const UNSUPPORTED =
  /^throw new [\w.]*UnsupportedOperationException\((|".*\b(yet|todo|unimplemented method)\b.*")\);$/is;

/** A body that only throws UnsupportedOperationException, where nothing says that this is meant to last. */
function unsupported({ name, node, body }: FunctionNode): Node | undefined {
  const [only, more] = partsOf(body);
  const message = UNSUPPORTED.exec(textOf(only))?.[1];
  if (more || message === undefined || kindOf(node) !== 'method_declaration') return undefined;
  const marks = [...annotationsOf(node).map(({ name }) => name), ...keywordsOf(node)];
  const isOptional = marks.includes('Override') && OPTIONAL.test(name);
  const comment = node.prev()?.is('block_comment') ? textOf(node.prev()) : '';
  const isExplained = /unsupported|not supported|immutable|read-only/i.test(comment);
  const isMeant = isOptional || isExplained || marks.includes('Deprecated') || marks.includes('default');
  return message || !isMeant ? only : undefined;
}

const JAVA_TYPE = /^(?:[\w@-]+ +)*?(class|enum|record|@?interface) +\w+/gm;

const breakFile: Break = (text, id, armed) => {
  const kind = [...text.matchAll(JAVA_TYPE)].at(-1)?.[1];
  if (!kind || kind.endsWith('interface')) return null;
  const indent = /^(\t| {2,4})(?=[\w@])/m.exec(text)?.[1] ?? '  ';
  const failure = `${indent}${indent}throw new IllegalStateException("HANDOFF-" + "CANARY-${id}");`;
  const lines = ['static {', `${indent}if (${armed}) {`, failure, `${indent}}`, '}'];
  const block = lines.map((line) => `${indent}${line}\n`).join('');
  const end = text.lastIndexOf('}');
  return `${text.slice(0, end).trimEnd()}${kind === 'enum' ? '\n;' : ''}\n\n${block}${text.slice(end)}`;
};

const mutation: MutationSyntax = {
  probe: (path) =>
    `if (System.getProperties().putIfAbsent(${path}, "") == null) new java.io.File(${path}).mkdir();`,
  crash: 'if (true) throw new Error();',
  otherValue({ type, value }) {
    if (/^(null|this)$/.test(value)) return null;
    if (/^boolean$/i.test(type)) return '!($)';
    if (/^(int|integer|long|double|float)$/i.test(type)) return '($) + 1';
    if (type === 'String') return 'String.valueOf((Object) ($)).replaceAll("(?s).|^$$", "?")';
    if (/^Big(Decimal|Integer)$/.test(type)) return `($).add(${type}.ONE)`;
    if (/^\w+\[\]$/.test(type)) return `new ${type.slice(0, -1)}Math.max(1, ($).length)]`;
    if (/^(List|Collection)</.test(type))
      return 'java.util.Collections.nCopies(Math.max(1, ($).size()), null)';
    return /^[A-Z]/.test(type) && !isEmptyValue(value) ? '(0 > 1 ? ($) : null)' : null;
  },
};

export const java: Grammar = {
  name: 'Java',
  extension: /\.java$/i,
  parser: () => 'java',
  isTestFile: (path) => /(\wTests?|\wSpec|[a-z]IT)\.java$/.test(path) && !/(^|\/)src\/main\//.test(path),
  break: breakFile,
  placeholders: {
    idle: /^System\.(out|err)\.print/,
    givesUp: /^throw\b/,
    idiom: { words: /UnsupportedOperationException/, in: unsupported },
  },
  suppressions: {
    kinds: ['annotation'],
    line: /^@(\w+\.)*Suppress(FB)?Warnings|\/\/\s*(NOPMD|NOSONAR|noinspection)/,
    // A missing serialVersionUID can be excused only on its class.
    file: /^@(?:\w+\.)*SuppressWarnings\((?!"serial"\))(.*)|CHECKSTYLE[:.] ?OFF:?(.*)/s,
    ends: /CHECKSTYLE[:.] ?ON/,
    reachesFile: (node) =>
      !node.is('annotation') || node.parent()?.parent()?.parent()?.is('program') === true,
  },
  definition: /[\w>\]] (\w+)\(/g,
  comments: ['line_comment', 'block_comment'],
  mutation,
  call: 'method_invocation',
  branches: ['if_statement', 'while_statement', 'try_statement'],
  statements: ['assert_statement', 'throw_statement'],
  functions: ['method_declaration', 'constructor_declaration'],
  nameOf: (node) => fieldOf(node, 'name')?.text(),

  tests(root, functions) {
    const setUps = functions.filter(({ node }) =>
      annotationsOf(node).some(({ name }) => /^Before/.test(name)),
    );
    return functions.flatMap((found) => {
      const { node, body } = found;
      const owners = classesAround(node);
      if (!owners[0] || !isTest(found, owners[0], root)) return [];
      const annotations = [node, ...owners].flatMap(annotationsOf);
      const inScope = setUps.filter((setUp) =>
        owners.some((owner) => owner.id() === classesAround(setUp.node)[0]?.id()),
      );
      const skips = [
        ...annotations.map(skipOfAnnotation),
        ...[found, ...inScope].flatMap(({ body }) => skipsWithin(body)),
      ];
      return {
        name: [...owners.map((owner) => textOf(fieldOf(owner, 'name'))).reverse(), found.name].join(' > '),
        node,
        body,
        skip: isHidden(node, owners, root) ? Skip.always : strongest(skips),
        opaque: annotations.some(
          ({ name, given }) => /^(TestFactory|Property)$/.test(name) || /\bexpected\w*\s*=/.test(given),
        ),
      };
    });
  },

  claim(node) {
    if (kindOf(node) === 'assert_statement') return partsOf(node).slice(0, 1);
    if (kindOf(node) === 'throw_statement')
      return /Skip|Aborted|Assumption/.test(node.text()) ? null : 'failure';
    // A chain of calls is judged once, at its last link.
    if (fieldOf(node.parent(), 'object')?.id() === node.id()) return null;
    const names = calleeNames(node);
    const name = names.at(-1) ?? '';
    const given = argumentsOf(node);
    if (/^((\w+\.)*Assert(ions)?\.)?fail$/.test(names.join('.'))) return 'failure';
    // JUnit 4 takes a message first, and JUnit 5 and TestNG take it last.
    const operands = (count: number) =>
      (given.length > count && /^"/.test(textOf(given[0])) && !/^("|\(\) ->)/.test(textOf(given[count]))
        ? given.slice(1)
        : given
      ).slice(0, count);
    if (ASSERTS_OF_ONE.test(name)) return operands(1);
    if (ASSERTS_OF_TWO.test(name)) return operands(2);
    // AssertJ's `assertThat(x)` checks nothing until a method is called on it.
    if (name === 'assertThat' && given.length === 1) return null;
    const subject = fieldOf(node, 'object');
    if (subject && names.at(-2) === 'assertThat') return [...argumentsOf(subject), ...given];
    return names.some((link) => ASSERTS.test(link)) && !names.includes('when') ? [node] : null;
  },
};
