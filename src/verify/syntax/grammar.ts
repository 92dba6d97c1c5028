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
};

/** The operands that a node asserts something of, or `failure` if it fails the test whenever it is reached. */
export type Claim = Node[] | 'failure';

/** What one language's tests look like. */
export type Grammar = {
  call: string;
  /** The kinds whose bodies may never run, or whose failures may be hidden. */
  branches: string[];
  /** The kinds, besides calls, that `claim` may recognise. */
  statements: string[];
  functions: string[];
  nameOf(definition: Node): string | undefined;
  tests(root: Node, functions: FunctionNode[], path: string): TestNode[];
  claim(node: Node): Claim | null;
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
  /^(if|try|switch|match|select|\w+_switch)_statement$|^(ternary|conditional|binary)_expression$/;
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
