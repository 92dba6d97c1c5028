// Reads a test file as its tests and helpers, each with what it asserts and calls.
import { setImmediate } from 'node:timers/promises';
import { without } from '../../lists.ts';
import { cannotFailIn, isExact, isTautology, normalised, subjectsOf } from './assertions.ts';
import { type Grammar, Skip, type TestNode } from './grammar.ts';
import { functionsIn, parse } from './languages.ts';
import { argumentsOf, calleeNames, findKinds, kindOf, lineOf, type Node } from './tree.ts';

export type Assertion = {
  /** Equal for the same assertion, however it is laid out. */
  key: string;
  exact: boolean;
  /** The words of its operands, and those among them that stand in literals. */
  words: string[];
  values: string[];
  lines: [first: number, last: number];
};

/** A call whose callee may turn out to be a helper that asserts. */
export type CallSite = Assertion & {
  name: string;
  /** Names that it is given, any of which it may call: `cases.forEach(check)`. */
  handed: string[];
  /** Whether it is made for its effect, as a check is, and not for its value. */
  standsAlone: boolean;
};

/** A test, a named function beside the tests, or the rest of a test file. Plain data: the tree can be freed. */
export type TestUnit = Omit<TestNode, 'node' | 'body'> & {
  is: 'test' | 'helper' | 'rest';
  lines: [first: number, last: number];
  body: string;
  values: string[];
  assertions: Assertion[];
  /** How many of its assertions cannot fail. They are not in `assertions`. */
  tautologies: number;
  calls: CallSite[];
};

export const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}_]+/gu) ?? [];

const linesOf = (node: Node): [number, number] => [lineOf(node), node.range().end.line + 1];

/** A unit with its position and marks, but with its contents not yet read. */
function blankUnit(is: TestUnit['is'], { node, body, ...marks }: TestNode): TestUnit {
  const contents = { values: [], assertions: [], tautologies: 0, calls: [] };
  return { is, ...marks, lines: linesOf(node), body: normalised(body.text()), ...contents };
}

const HOLDS_A_STATEMENT =
  /^(expression_statement|return_statement|arrow_function|await|block$|try_expression|lambda_expression)/;
const COMMENT_OR_LITERAL =
  /(?<!\S)(?:\/\/|#).*|("""[\s\S]*?"""|`[^`]*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b\d\w*)/g;

/** The words of the strings and numbers in a piece of code: the data by which a test is known after a rewrite. */
const valuesOf = (code: string) =>
  [...code.matchAll(COMMENT_OR_LITERAL)].flatMap(([, literal = '']) => wordsOf(literal));

/** `local` names the functions that the file defines. */
type Source = { grammar: Grammar; local: Set<string> };

/** `parts` are the calls and statements of the unit. */
async function readUnit({ grammar, local }: Source, is: TestUnit['is'], found: TestNode, parts: Node[]) {
  const { name, node, body } = found;
  const describe = (claimed: Node, subjects: Node[], key: string, exact: boolean): Assertion => ({
    key: normalised(key),
    exact,
    words: subjects.flatMap((subject) => wordsOf(subject.text())),
    values: subjects.flatMap((subject) => valuesOf(subject.text())),
    lines: linesOf(claimed),
  });
  const unit = blankUnit(is, found);
  const cannotFail = cannotFailIn(body, grammar.branches);
  const messages: string[][] = [];

  for (const [index, part] of parts.entries()) {
    // Yield, so that the worker can send heartbeats and the parser can free its nodes.
    if (index % 500 === 0) await setImmediate();
    const names = [grammar.call, 'macro_invocation'].includes(kindOf(part)) ? calleeNames(part) : [];
    const callee = names.at(-1);
    // What this file defines is judged by its body, whatever it is called.
    const isLocal =
      local.has(callee ?? '') && names.every((link) => /^(self|this)$/.test(link) || link === callee);
    const claim = isLocal ? null : grammar.claim(part);
    if (claim && (cannotFail(part) || isTautology(part, claim, body, name))) {
      unit.tautologies++;
    } else if (claim) {
      const subjects = subjectsOf(part, claim, body);
      const guard = claim === 'failure' ? subjects[0] : undefined;
      const assertion = describe(part, subjects, (guard ?? part).text(), isExact(part, claim, subjects));
      if (guard) assertion.lines[0] = lineOf(guard);
      unit.assertions.push(assertion);
      messages.push(without(valuesOf(part.text()), assertion.values));
    } else if (callee && !cannotFail(part)) {
      const given = argumentsOf(part).filter(
        (one) => !/function|lambda|func_literal|closure/.test(kindOf(one)),
      );
      unit.calls.push({
        ...describe(part, given, `${callee}(${given.map((one) => one.text())})`, false),
        name: callee,
        handed: given.flatMap((one) => (kindOf(one) === 'identifier' ? one.text() : [])),
        standsAlone: HOLDS_A_STATEMENT.test(kindOf(part.parent() ?? part)),
      });
    }
  }
  if (is !== 'test') return unit;
  const docstring = /^r?"""[\s\S]*?"""/.exec(body.text())?.[0] ?? '';
  const prose = [...wordsOf(name), ...wordsOf(docstring), ...messages.flat()];
  return { ...unit, values: without(valuesOf(node.text()), prose) };
}

/** Equal only for the very same test. */
const signatureOf = ({ name, skip, node }: TestNode) => `${name}\0${skip}\0${node.text()}`;

/** Null if the file cannot be parsed. Of a source file, only the inline tests are read. */
export async function parseTestUnits(path: string, text: string, isTestFile = true) {
  const whole = await parse(path, text);
  const inline = whole?.grammar.inline;
  const tree = inline ? await parse(path, inline.asTestFile(whole.root, isTestFile)) : whole;
  if (!tree) return null;
  const { root, grammar } = tree;
  const functions = functionsIn(tree);
  const tests = grammar.tests(root, functions, path);
  const testBodies = new Set(tests.map(({ body }) => body.id()));
  const isInTest = (body: Node) => [body, ...body.ancestors()].some((above) => testBodies.has(above.id()));
  const helpers = functions
    .filter(({ body }) => !isInTest(body))
    .map((one) => ({ ...one, skip: Skip.never }));
  const local = new Set(helpers.map(({ name }) => name));
  const rest = { name: '', node: root, body: root, skip: Skip.never };
  const groups = { test: tests, helper: helpers, rest: [rest] };

  /** Tests with one of the `untouched` signatures, usually most of them, are left blank. */
  const units = async (untouched: Set<string>) => {
    const taken = new Set<number>();
    const partsOf = ({ body }: TestNode) =>
      findKinds(body, [grammar.call, ...grammar.statements]).filter((part) => !taken.has(part.id()));
    const read: TestUnit[] = [];
    for (const is of ['test', 'helper', 'rest'] as const) {
      // Nested helpers share their parts, so find the whole group's parts before marking any as taken.
      for (const { found, parts } of groups[is].map((found) => ({ found, parts: partsOf(found) }))) {
        for (const part of parts) taken.add(part.id());
        const isBlank = is === 'test' && untouched.has(signatureOf(found));
        read.push(isBlank ? blankUnit(is, found) : await readUnit({ grammar, local }, is, found, parts));
      }
    }
    return read;
  };
  return { signatures: tests.map(signatureOf), units };
}
