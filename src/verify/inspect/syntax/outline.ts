import { isExact, isTautology, muffledIn, normalised, subjectsOf } from './assertions.ts';
import { cpp } from './cpp.ts';
import { go } from './go.ts';
import { type Grammar, Skip, type TestNode } from './grammar.ts';
import { javascript } from './javascript.ts';
import { python } from './python.ts';
import { findKinds, kindOf, type Language, lineOf, type Node, namesOf, parse } from './tree.ts';

export const GRAMMARS: Record<Language, Grammar> = { javascript, python, go, cpp };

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
export type Call = Assertion & { name: string };

/** A test, a named function beside the tests, or the rest of a test file. Plain data: the tree can be freed. */
export type Unit = Pick<TestNode, 'name' | 'skip'> & {
  is: 'test' | 'helper' | 'rest';
  focused: boolean;
  opaque: boolean;
  lines: [first: number, last: number];
  body: string;
  values: string[];
  assertions: Assertion[];
  /** How many of its assertions cannot fail. They are not in `assertions`. */
  tautologies: number;
  calls: Call[];
};

export const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}_]+/gu) ?? [];

const linesOf = (node: Node): [number, number] => [lineOf(node), node.range().end.line + 1];

function readUnit(
  grammar: Grammar,
  is: Unit['is'],
  found: TestNode,
  taken: Set<number>,
  local: Set<string>,
): Unit {
  const { name, node, body, skip, focused = false, opaque = false } = found;
  const literalsIn = (nodes: Node[]) => nodes.flatMap((part) => findKinds(part, grammar.literals));
  const valuesOf = (literals: Node[]) => literals.flatMap((literal) => wordsOf(literal.text()));
  const describe = (claimed: Node, subjects: Node[], key: string, exact: boolean): Assertion => ({
    key: normalised(key),
    exact,
    words: subjects.flatMap((subject) => wordsOf(subject.text())),
    values: valuesOf(literalsIn(subjects)),
    lines: linesOf(claimed),
  });
  const unit: Unit = {
    is,
    name,
    skip,
    focused,
    opaque,
    lines: linesOf(node),
    body: normalised(body.text()),
    values: [],
    assertions: [],
    tautologies: 0,
    calls: [],
  };
  const isMuffled = muffledIn(body);
  const messages = new Set<number>();

  for (const part of findKinds(body, [...grammar.calls, ...grammar.statements])) {
    if (taken.has(part.id())) continue;
    const names = grammar.calls.includes(kindOf(part)) ? namesOf(part) : [];
    const callee = names.at(-1);
    // What this file defines is judged by its body, whatever it is called.
    const isLocal =
      callee !== undefined &&
      local.has(callee) &&
      names.every((link) => /^(self|this)$/.test(link) || link === callee);
    const claim = grammar.claim(part);
    if (claim && (isMuffled(part) || (!isLocal && isTautology(part, claim, body, name)))) {
      unit.tautologies++;
    } else if (claim && !isLocal) {
      const subjects = subjectsOf(part, claim, body);
      const guard = claim.is === 'failure' ? subjects[0] : undefined;
      const assertion = describe(part, subjects, (guard ?? part).text(), isExact(part, claim, subjects));
      if (guard) assertion.lines[0] = lineOf(guard);
      unit.assertions.push(assertion);
      const operands = new Set(literalsIn(subjects).map((literal) => literal.id()));
      for (const literal of literalsIn([part])) if (!operands.has(literal.id())) messages.add(literal.id());
    } else if (callee && !isMuffled(part)) {
      unit.calls.push({ ...describe(part, [part], part.text(), false), name: callee });
    }
  }
  const isDocstring = (literal: Node) =>
    literal.parent()?.parent()?.kind() === 'expression_statement' && kindOf(literal) === 'string_content';
  const title = new Set(wordsOf(name));
  if (is === 'test') {
    unit.values = valuesOf(
      literalsIn([node]).filter((literal) => !messages.has(literal.id()) && !isDocstring(literal)),
    ).filter((value) => !title.has(value));
  }
  return unit;
}

/** The units of a test file. Null if it cannot be parsed. */
export async function outline(path: string, text: string): Promise<Unit[] | null> {
  const tree = await parse(path, text);
  if (!tree) return null;
  const { root } = tree;
  const grammar = GRAMMARS[tree.language];
  const tests = grammar.tests(root, path);
  const testBodies = new Set(tests.map(({ body }) => body.id()));
  const helpers = grammar
    .functions(root)
    .filter(({ body }) => ![body, ...body.ancestors()].some((above) => testBodies.has(above.id())));
  const local = new Set(helpers.map(({ name }) => name));
  const taken = new Set<number>();
  const read = (is: Unit['is'], found: TestNode[]) => {
    const units = found.map((one) => readUnit(grammar, is, one, taken, local));
    for (const { body } of found) {
      for (const part of findKinds(body, [...grammar.calls, ...grammar.statements])) taken.add(part.id());
    }
    return units;
  };
  return [
    ...read('test', tests),
    ...read(
      'helper',
      helpers.map((helper) => ({ ...helper, skip: Skip.never })),
    ),
    ...read('rest', [{ name: '', node: root, body: root, skip: Skip.never }]),
  ];
}
