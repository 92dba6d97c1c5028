// Lists the mutants of a changed file, and the statements whose running can be watched.

import { hashOf } from '../../home/hash.ts';
import { grouped } from '../../lists.ts';
import { truncated } from '../../text.ts';
import type { FileEdit } from '../diff/edits.ts';
import { functionsIn } from '../syntax/languages.ts';
import { C_WORDS, type MutationSyntax } from '../syntax/mutation.ts';
import { fieldOf, findKinds, kindOf, lineOf, type Node, partsOf } from '../syntax/tree.ts';
import { type ChangedFile, isInSpan, linesIn, spanOf, touches } from './changed-code.ts';
import type { Mutation } from './operators/conditions.ts';
import { alterationsOf } from './operators/operators.ts';
import { isFunction } from './operators/returns.ts';
import { isTrivial, prints } from './operators/trivial.ts';

export type MutatedFile = { path: string; mode: string; text: string; syntax: MutationSyntax };

/** A stretch of a file, as plain data. */
export type Site = {
  file: MutatedFile;
  start: number;
  end: number;
  line: number;
  /** Its line, for a reader. */
  original: string;
  /** Its function, or its statement outside any: a comment that repeats this, and where that goes. */
  owner: { at: number; comment: string };
};

/** `trivial`: no test need run it, unless it `isFirst` in a function that only prints. */
export type Statement = Site & { trivial: boolean; isFirst: boolean };
export type Mutant = Site & { template: string; mutated: string; rank: number };

/** Of one file. There is time for the mutants of far fewer, and listing them holds up the worker. */
const MOST_LINES = 1000;
const LONGEST_SHOWN = 160;
const oneLine = (text: string) => truncated(text.trim().replace(/\s*\n\s*/g, ' '), LONGEST_SHOWN);

const SIMPLE = /^(expression|return|throw|raise|break|continue|assignment|inc|dec|send|delete)_statement$/;
const HOLDS_STATEMENTS =
  /block$|body$|^(compound|case|if|for|for_in|enhanced_for|while)_statement$|^(else_clause|statement_list|switch_(case|default|block_statement_group))$|_case$/;

function isWatchable(node: Node): boolean {
  const parent = node.parent();
  if (!parent) return false;
  const isPart = (name: string) => fieldOf(parent, name)?.id() === node.id();
  if (kindOf(parent) === 'match_arm') return isPart('value') && kindOf(node) !== 'block';
  if (!HOLDS_STATEMENTS.test(kindOf(parent)) || ['initializer', 'condition'].some(isPart)) return false;
  const isTail =
    kindOf(parent) === 'block' && /_(expression|literal)$|^(identifier|macro_invocation)$/.test(kindOf(node));
  return (
    (SIMPLE.test(kindOf(node)) || isTail) && !/^(super\b|\.\.\.|[ru]?("""|''')|['"]use )/.test(node.text())
  );
}

/** The nodes at or below `node` that reach into one of `lines`. Code that the parser did not understand is left out. */
function nodesOn(node: Node, lines: number[]): Node[] {
  const span = spanOf(node);
  const own = lines.filter((line) => isInSpan(line, span));
  if (
    own.length === 0 ||
    /^(ERROR|\w*comment|decorator|attribute_item|preproc_(def|function_def))$/.test(kindOf(node))
  )
    return [];
  return [node, ...node.namedChildren().flatMap((child) => nodesOn(child, own))];
}

/** The lines of a file that tests should pin. */
export type MutationTarget = Omit<ChangedFile, 'edit' | 'changesCode'> & {
  edit: Pick<FileEdit, 'path' | 'mode' | 'after'>;
};

export function candidatesIn({ edit, tree, edited, ...all }: MutationTarget) {
  if (!tree) return { mutants: [], statements: [], unread: 0 };
  const lines = all.lines.slice(0, MOST_LINES);
  const end = all.lines[MOST_LINES] ?? Infinity;
  const functions = all.functions.filter((node) => lineOf(node) < end);
  const { path, mode, after: text } = edit;
  const syntax = tree.grammar.mutation;
  const file = { path, mode, text, syntax };
  const names = new Map(functionsIn(tree).map(({ node, name }) => [node.id(), name]));
  const lineStart = (index: number) => text.lastIndexOf('\n', index - 1) + 1;
  const lineEnd = (index: number) => text.indexOf('\n', index) + 1 || text.length;

  const owners = new Map<number, Site['owner']>();
  const ownerOf = (node: Node) => {
    const above = [node, ...node.ancestors()];
    const whole = above.find((one) => names.has(one.id())) ?? above.at(-2) ?? node;
    const body = isFunction(whole) ? fieldOf(whole, 'body') : null;
    const first = (body && /block|compound|body/.test(kindOf(body)) ? partsOf(body)[0] : body) ?? whole;
    const at = first.range().start.index;
    const indent = text.slice(lineStart(at), at).replace(/\S/g, ' ');
    const owner = owners.get(whole.id()) ?? {
      at,
      comment: (syntax.words ?? C_WORDS).comment(whole.text(), indent),
    };
    owners.set(whole.id(), owner);
    return owner;
  };
  const siteOf = (node: Node): Site => {
    const [start, end] = [node.range().start.index, node.range().end.index];
    const original = oneLine(text.slice(lineStart(start), lineEnd(end)));
    return { file, start, end, line: lineOf(node), original, owner: ownerOf(node) };
  };
  const mutantOf = ({ node, template, shown, rank }: Mutation): Mutant => {
    const site = siteOf(node);
    const [before, after] = [
      text.slice(lineStart(site.start), site.start),
      text.slice(site.end, lineEnd(site.end)),
    ];
    const mutated = oneLine(before + filled(shown, node.text()) + after) || '<removed>';
    return { ...site, template, mutated, rank };
  };
  const mutantsOn = (wanted: number[]) =>
    nodesOn(tree.root, wanted)
      .flatMap((node) => {
        const name = names.get(node.ancestors().find(isFunction)?.id() ?? -1);
        const { index } = node.range().start;
        return alterationsOf(node, {
          syntax,
          file: path,
          name,
          line: text.slice(lineStart(index), lineEnd(index)),
        });
      })
      .filter(
        ({ node }) => touches(wanted, spanOf(node)) && !isTrivial(node) && !holdsCodeOutside(node, wanted),
      )
      .map(mutantOf);

  const mutants = mutantsOn(lines);
  // Where a function only lost lines, or its new lines offer no mutant, the next one after them stands in.
  for (const definition of functions) {
    const [first, last] = spanOf(definition);
    if (mutants.some(({ line }) => isInSpan(line, [first, last]))) continue;
    const from = [...lines, ...edited].find((line) => isInSpan(line, [first, last])) ?? first;
    const rest = mutantsOn(linesIn([from, last]));
    const next = rest.find(({ owner }) => owner === ownerOf(definition));
    if (next) mutants.push(next);
    const isOutput =
      !next &&
      lines.includes(first) &&
      !/log|debug|trace|warn|usage|main/i.test(names.get(definition.id()) ?? '');
    const [output] = isOutput ? findKinds(definition, ['expression_statement']).filter(prints) : [];
    const template = (syntax.words ?? C_WORDS).skipped.replace('$;', '$');
    if (output) mutants.push(mutantOf({ node: output, template, shown: '', rank: 1 }));
  }
  const statements = nodesOn(tree.root, lines)
    .filter(
      (node) => isWatchable(node) && node.ancestors().some(isFunction) && !holdsCodeOutside(node, lines),
    )
    .map((node): Statement => {
      const site = siteOf(node);
      return { ...site, trivial: isTrivial(node), isFirst: site.start === site.owner.at && prints(node) };
    });
  return { mutants, statements, unread: all.functions.length - functions.length };
}

/** Whether a node is an old one that only has the changed lines somewhere deep inside. */
const holdsCodeOutside = (node: Node, lines: number[]) =>
  !lines.includes(lineOf(node)) && spanOf(node)[1] - lineOf(node) > 5;

/** In a template, `$$` is a dollar sign. */
export const filled = (template: string, code: string): string =>
  template.replace(/\$\$?/g, (mark) => (mark === '$' ? code : '$'));

/**
 * Takes each function in turn, and within it each line in turn, the most telling mutants first. Ties are broken by a
 * hash of the mutant's text, so that the same code always gets the same mutants.
 */
export function inOrder(mutants: Mutant[], mostEach: number): Mutant[] {
  const seeded = mutants.map((mutant) => ({ mutant, seed: hashOf(`${mutant.file.path} ${mutant.mutated}`) }));
  seeded.sort((a, b) => a.mutant.rank - b.mutant.rank || (a.seed < b.seed ? -1 : 1));
  const inTurn = (lists: Iterable<Mutant[]>, weight: number) =>
    [...lists]
      .flatMap((list) => list.map((mutant, turn) => ({ mutant, turn: turn + mutant.rank * weight })))
      .sort((a, b) => a.turn - b.turn)
      .map(({ mutant }) => mutant);
  const byOwner = grouped(
    seeded.map(({ mutant }) => mutant),
    ({ owner }) => owner,
  );
  const ofOne = (own: Mutant[]) => inTurn(grouped(own, ({ line }) => line).values(), 0.4).slice(0, mostEach);
  return inTurn([...byOwner.values()].map(ofOne), 0);
}
