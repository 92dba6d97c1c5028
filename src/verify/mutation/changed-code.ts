// Which code a change really changes: not comments or layout, and not code that only moved.

import { grouped } from '../../lists.ts';
import { changedFiles, patchOf } from '../../repo/diff.ts';
import type { Repository } from '../../repo/repository.ts';
import { type FileEdit, isGenerated, readEdits } from '../diff/edits.ts';
import { patchLines, wholeFileHunk } from '../diff/patch.ts';
import { isProgramCode } from '../project/code-files.ts';
import type { IsTest } from '../project/test-files.ts';
import { compareErased } from '../syntax/erasure.ts';
import { functionsIn, parse, type Tree } from '../syntax/languages.ts';
import { kindOf, lineOf, type Node, partsOf } from '../syntax/tree.ts';
import { isProse, isQuiet } from './operators/trivial.ts';

export type LineSpan = [first: number, last: number];
export const spanOf = (node: Node): LineSpan => {
  const { start, end } = node.range();
  return [lineOf(node), end.line + (end.column === 0 && end.line > start.line ? 0 : 1)];
};
export const isInSpan = (line: number, [first, last]: LineSpan): boolean => first <= line && line <= last;
export const linesIn = ([first, last]: LineSpan): number[] =>
  Array.from({ length: last - first + 1 }, (_, at) => first + at);
export const touches = (lines: number[], span: LineSpan): boolean =>
  lines.some((line) => isInSpan(line, span));

export type ChangedFile = {
  edit: FileEdit;
  /** Null where there is no parser for it. */
  tree: Tree | null;
  /** The new lines, less those that moved or were only laid out anew. */
  lines: number[];
  /** Every line at which the diff adds or removes something. */
  edited: number[];
  /** The functions that may now behave differently, even if they only lost lines. */
  functions: Node[];
  /** Whether more differs than comments, layout, types, imports and the places of definitions. */
  changesCode: boolean;
};

/** A function or a statement outside any function, that the diff touches. */
type Definition = { edit: FileEdit; node: Node; isFunction: boolean; span: LineSpan; shape: string };
export type Move = { from: Definition; to: Definition };

const LAYOUT = /comment$|^[,;]$|modifiers?$|^storage_class_specifier$/;
const WRAPPER = /^(export_statement|parenthesized_expression|generic_type)$/;

/** Equal for code that differs only in layout, comments, visibility and the nodes that `ignores` picks. */
function shapeOf(node: Node, ignores: (node: Node) => boolean): string {
  const kind = kindOf(node);
  if (LAYOUT.test(kind) || ignores(node)) return '';
  if (/string/.test(kind)) return node.text().replace(/^'(.*)'$/s, '"$1"');
  const isWrapper = WRAPPER.test(kind);
  const parts = isWrapper ? partsOf(node) : node.children();
  if (parts.length === 0) return `${node.text()} `;
  const inner = parts.map((part) => shapeOf(part, ignores)).join('');
  return isWrapper ? inner : `(${inner})`;
}

/** What a move has to update: it names code, and holds none. */
const WIRING =
  /^(import\b|from \S+ import\b|export (type )?[{*]|export default \w+;?$|package |using |(pub(\S*) )?(use |mod \w+;)|#\s*(include|pragma)|__all__\b|['"]use strict|(module\.)?exports(\.\w+)? = [\w\s{},:.]+;?$|(const|let|var) [^=]+= require\([^)]*\)[.\w]*;?$|(export )?(declare|interface|type \w+(<.*>)? =))/;
/** The project's own version number, which each release changes and no test needs to pin. */
const VERSION =
  /^((export|const|let|var|pub|public|static|final|String|#\s*define) +)*(((module\.)?exports\.)?_*version_*(: [&\w' ]+)?( string)? *= *['"]v?\d+\.\d+\.\d+[\w.+-]*['"]|\w*VERSION_(MAJOR|MINOR|PATCH) +\d+);?\s*$/i;
const LINT_LEVEL = /^#!?\[(allow|expect|warn|deny|forbid)\(/;
/** Its members are definitions of their own, so that a method can move to another class. */
const CONTAINER =
  /^(preproc_if\w*|namespace_definition|linkage_specification|(field_)?declaration_list|class_(declaration|definition|specifier|body)|(impl|mod)_item|block)$/;
const isContainer = (node: Node) =>
  CONTAINER.test(kindOf(node)) || /^export (default )?class /.test(node.text());

const isPrototype = (node: Node) => kindOf(node) === 'declaration' && /^[^={]*\)[\w\s]*;$/.test(node.text());

function topLevel(node: Node): Node[] {
  const parts = partsOf(node).filter(
    (part) => !/identifier$|modifiers?$|^access_specifier$/.test(kindOf(part)),
  );
  return parts.flatMap((part) => (isContainer(part) ? topLevel(part) : part));
}

const isIncludeGuard = (node: Node) => /^#\s*define \w+_H\w*\s*$/.test(node.text());

function definitionsIn(edit: FileEdit, tree: Tree | null, lines: number[]): Definition[] {
  if (!tree) return [];
  const functions = functionsIn(tree);
  const forTests = tree.grammar.inline?.nodes(tree.root).map(spanOf) ?? [];
  const isCode = (node: Node) =>
    !(
      isProse(node) ||
      [WIRING, VERSION, LINT_LEVEL].some((pattern) => pattern.test(node.text())) ||
      isPrototype(node) ||
      isIncludeGuard(node)
    );
  const named = new Set(functions.map(({ node }) => node.id()));
  const others = topLevel(tree.root).filter((node) => !named.has(node.id()) && isCode(node));
  return [...others, ...functions.map(({ node }) => node)]
    .filter((node) => touches(lines, spanOf(node)) && !forTests.some((span) => isInSpan(lineOf(node), span)))
    .map((node) => {
      const shape = shapeOf(node, isProse);
      return { edit, node, isFunction: named.has(node.id()), span: spanOf(node), shape };
    });
}

/** Pairs each new definition with an old one that has the same key, in the same file if there is one. */
function paired(before: Definition[], after: Definition[], keyOf: (one: Definition) => string): Move[] {
  const old: Map<string, Definition[]> = grouped(before, keyOf);
  const keys = new Map(after.map((one) => [one, keyOf(one)]));
  return [true, false].flatMap((sameFile) =>
    [...keys].flatMap(([to, key]) => {
      const alike = old.get(key) ?? [];
      const at = alike.findIndex(({ edit }) => !sameFile || edit === to.edit);
      const [from] = at < 0 ? [] : alike.splice(at, 1);
      if (from) keys.delete(to);
      return from ? { from, to } : [];
    }),
  );
}

export type SourceChange = { repo: Repository; base: string; commit: string; isTest: IsTest };

export async function readChangedCode({ repo, base, commit, isTest }: SourceChange) {
  const changes = (await changedFiles(repo, base, commit)).filter(
    ({ path, mode, oldMode, blob, oldBlob }) =>
      blob !== oldBlob && isProgramCode({ path, mode: mode || oldMode }, isTest),
  );
  const paths = changes.flatMap(({ path, oldPath }) => [path, oldPath]);
  const patch = [...patchLines(await patchOf(repo, base, commit, { paths }))];
  const byBlobs = grouped(patch, ({ blobs }) => blobs);
  const read = [];
  for await (const edit of readEdits(repo, changes)) {
    if (isGenerated(edit)) continue;
    const shown = [...byBlobs.values()].find(([line]) => line.isOf(edit)) ?? [];
    // Git shows no hunk of a file that it takes for binary, and a very long patch is cut.
    const own = shown.some(({ sign }) => sign) ? shown : [...patchLines(wholeFileHunk(edit))];
    const [oldTree, tree] = [await parse(edit.oldPath, edit.before), await parse(edit.path, edit.after)];
    const inHunks = (unless: string) => own.filter(({ sign }) => sign && sign !== unless);
    const wasThere = new Set(own.flatMap((one) => (one.sign === '-' ? `${one.hunk} ${one.code}` : [])));
    const added = own.filter(({ sign, hunk, code }) => sign === '+' && !wasThere.has(`${hunk} ${code}`));
    const before = definitionsIn(
      edit,
      oldTree,
      inHunks('+').map(({ oldLine }) => oldLine),
    );
    const after = definitionsIn(
      edit,
      tree,
      inHunks('-').map(({ line }) => line),
    );
    const plus = own.flatMap(({ sign, line }) => (sign === '+' ? line : []));
    const edited = own.flatMap(({ sign, line }) => (sign === '+' || sign === '-' ? line : []));
    const onlyTypes = (await compareErased(edit)) !== null;
    read.push({ edit, tree, onlyTypes, before, after, plus, edited, added: added.map(({ line }) => line) });
  }

  const [before, after] = [read.flatMap((one) => one.before), read.flatMap((one) => one.after)];
  const same = paired(before, after, ({ shape }) => shape);
  const kept = new Set(same.flatMap(({ from, to }) => [from, to]));
  const rest = (all: Definition[]) => all.filter((one) => !kept.has(one));
  const alike = paired(rest(before), rest(after), ({ node }) => shapeOf(node, isQuiet));
  const harmless = new Set([...same, ...alike].map(({ to }) => to));

  const files = read.map(({ edit, tree, added, edited, ...own }): ChangedFile => {
    const settled = own.after.filter((one) => harmless.has(one));
    const changed = own.after.filter((one) => !harmless.has(one));
    const isIn = (some: Definition[], line: number) => some.some(({ span }) => isInSpan(line, span));
    return {
      edit,
      tree,
      edited,
      lines: added.filter((line) => isIn(changed, line) && !isIn(settled, line)),
      functions: changed.flatMap(({ node, isFunction }) => (isFunction ? node : [])),
      changesCode: tree
        ? !own.onlyTypes && rest([...own.before, ...own.after]).length > 0
        : hasCodeLines(edit),
    };
  });
  const plusIn = new Map(read.map(({ edit, plus }) => [edit, new Set(plus)]));
  const isNew = ({ edit, span }: Definition) => plusIn.get(edit)?.has(span[0]);
  const moves = same.filter(({ from, to }) => from.edit !== to.edit || (isNew(to) && !staysPut(from, to)));
  return { files, moves: moves.filter((move) => !moves.some((other) => contains(other.to, move.to))) };
}

const hasCodeLines = ({ added, removed }: FileEdit) =>
  [...added, ...removed].some(({ text }) => !/^\s*(#|\/\/|$)/.test(text));

/** A definition that was laid out anew, or that lines above it pushed down, has not moved. */
const staysPut = (from: Definition, to: Definition) =>
  from.node.text().replace(/^\s+/gm, '') !== to.node.text().replace(/^\s+/gm, '') ||
  from.span[0] === to.span[0];

function contains(outer: Definition, inner: Definition): boolean {
  const [a, b] = [outer.node.range(), inner.node.range()];
  return (
    outer !== inner &&
    outer.edit === inner.edit &&
    a.start.index <= b.start.index &&
    b.end.index <= a.end.index
  );
}
