import type { MutationSyntax } from './mutation.ts';
import { fieldOf, findKinds, isConstant, kindOf, type Node, pathUpTo, textOf } from './tree.ts';

export const Skip = { never: 0, sometimes: 1, always: 2 } as const;
export type Skip = (typeof Skip)[keyof typeof Skip];

export type FunctionNode = { name: string; node: Node; body: Node };

/** Its `node` takes in its decorators or its table, where it has any. */
export type TestNode = FunctionNode & {
  skip: Skip;
  focused?: boolean;
  /** Its body is made elsewhere, so nothing can be said of what it asserts. */
  opaque?: boolean;
  /** It is documentation first, so a new one need not run or assert. */
  isExample?: boolean;
};

/** The operands that a node asserts something of, or `failure` if it fails the test whenever it is reached. */
export type Claim = Node[] | 'failure';

/**
 * Breaks a file for a canary, so that it still compiles and lints, and fails only when it runs. Returns null if the file
 * has nothing to run. With `armed` off, the edit has the same shape and does no harm. The edit follows the file's style,
 * because a gate such as `xo && ava` must get past its linter.
 */
export type Break = (text: string, id: number, armed: boolean) => string | null;

/** What a function that was left unwritten looks like. */
type Placeholders = {
  /** A statement that does no work, such as a print. */
  idle: RegExp;
  /** A statement that fails. It is a placeholder if it is the whole body, and says "not implemented" or the like. */
  givesUp: RegExp;
  /** The language's own idiom for missing code. `words` is a quick test for the lines that may hold it. */
  idiom?: { words: RegExp; in(found: FunctionNode): Node | undefined };
};

/** How code silences a linter, a type checker or coverage. The groups of `file` and `demands` list the rules, if any. */
export type Suppressions = {
  /** The kinds, besides comments, that may do so. */
  kinds?: string[];
  line: RegExp;
  /** Silences the rest of the file, unless a later node matches `ends`, or `reachesFile` says no. */
  file: RegExp;
  ends?: RegExp;
  reachesFile?(node: Node): boolean;
  /** Holds the file to stricter rules. */
  demands?: RegExp;
};

/** For a language whose types have no effect at run time. */
export type Types = {
  files: RegExp;
  /** Those that hold nothing but types. */
  declarations: RegExp;
  /** What is left of a node once its types are gone: some of its parts, or undefined for all of them. */
  erase(node: Node): Node[] | undefined;
  /** A last line that a type checker refuses, and that runs without harm. */
  mistake(text: string): string;
};

/** For a language that keeps tests inside its source files. */
export type InlineTests = {
  /** The nodes that are test code. */
  nodes(root: Node): Node[];
  /** The tests alone, as plain functions and calls, on their original lines. */
  asTestFile(root: Node, isTestFile: boolean): string;
  /** The text of `code` with the tests of `tests` in place of its own. It also loads any of `newFiles` that `tests` does. */
  graft(code: Node, tests: Node, newFiles: string[]): string;
  breakTests: Break;
};

/** All that the engine knows of one language. */
export type Grammar = {
  name: string;
  extension: RegExp;
  /** Matches the `#!` line of a script. */
  interpreter?: RegExp;
  /** The name under which parsers.ts registers the parser for a file. */
  parser(path: string): string;
  /** Its own names for test files, beyond `x.test.*`, `x_test.*` and folders of tests. */
  isTestFile?(path: string): boolean;
  inline?: InlineTests;
  break: Break;
  placeholders: Placeholders;
  suppressions: Suppressions;
  types?: Types;
  /** A line that defines a function, with the name as its one group that matches. */
  definition: RegExp;
  comments: string[];
  call: string;
  /** The kinds whose bodies may never run, or whose failures may be hidden. */
  branches: string[];
  /** The kinds, besides calls, that `claim` may recognise. */
  statements: string[];
  functions: string[];
  nameOf(definition: Node): string | undefined;
  tests(root: Node, functions: FunctionNode[], path: string): TestNode[];
  claim(node: Node): Claim | null;
  mutation: MutationSyntax;
};

export function strongest(skips: Skip[]): Skip {
  return [Skip.always, Skip.sometimes].find((skip) => skips.includes(skip)) ?? Skip.never;
}

const FALSE = /^[(\s]*(false|False|0|null|None|undefined)[)\s]*$/;
export const isFalse = (node: Node): boolean => FALSE.test(node.text());

export function skipIf(condition: Node | null | undefined): Skip {
  if (!condition) return Skip.always;
  if (isFalse(condition)) return Skip.never;
  return isConstant(condition) ? Skip.always : Skip.sometimes;
}

export function skipUnless(condition: Node | undefined): Skip {
  return condition && isFalse(condition) ? Skip.always : Skip.sometimes;
}

const BRANCH =
  /^(if|try|switch|match|select|\w+_switch)_statement$|^(ternary|conditional|binary|if|match|switch)_expression$/;
export const isBranch = (node: Node): boolean => BRANCH.test(kindOf(node));

/** How surely a call such as `t.Skip()` is reached. */
export function skipAt(call: Node, body: Node): Skip {
  const decides = (branch: Node) => {
    const condition = fieldOf(branch, 'condition') ?? fieldOf(branch, 'left');
    return !condition || !(isConstant(condition) || condition.id() === call.id());
  };
  const guards = (node: Node) => (isBranch(node) && decides(node)) || /^preproc_if(def)?$/.test(kindOf(node));
  return pathUpTo(call, body).some(guards) ? Skip.sometimes : Skip.always;
}

/** How surely `body` makes a call whose callee `skips` recognises. */
export function skipByCall(body: Node, skips: (callee: string) => boolean): Skip {
  const calls = findKinds(body, ['call_expression']);
  const skipping = calls.filter((call) => skips(textOf(fieldOf(call, 'function'))));
  return strongest(skipping.map((call) => skipAt(call, body)));
}

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
export const quoteOf = (text: string) => (count(text, /'/g) > count(text, /"/g) ? "'" : '"');

/** Puts a statement at the end, or before the first line that may end the program. */
export function insertStatement(text: string, statement: string, gap: string, exits?: RegExp): string {
  const at = exits?.exec(text)?.index ?? text.length;
  const [before, after] = [text.slice(0, at).trimEnd(), text.slice(at).trimEnd()];
  return `${[before, statement, after].filter(Boolean).join(gap)}\n`;
}

/** `tests.py`, `test_cart.c`, `cart-tests.js`. */
export const isNamedTest = (path: string): boolean =>
  /(?<!(^|\/)run)[._-]tests\.\w+$|(^|\/)(tests?|test[_-][^/]*)\.\w+$/i.test(path);
